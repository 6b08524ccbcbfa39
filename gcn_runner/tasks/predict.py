"""`task=predict`: a saved run's answers for every node of its own graph, or of another."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.errors import UserError
from gcn_runner.files import write_json
from gcn_runner.machine import require_memory
from gcn_runner.reports.table import write_node_values
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.formats import FORMAT
from gcn_runner.results.statistics import spread_text, summarise
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Inference:
    """The mean over the runs, each run's test accuracy if the graph is its own, and the first's embeddings."""

    probabilities: np.ndarray
    runs: list[dict[str, Any]]
    embeddings: np.ndarray | None


def prepare(settings: Settings) -> Job:
    if settings.source is None:
        raise UserError("task=predict needs source=, the folder of a run.")
    checkpoint = Checkpoint.open(settings.source)
    if idle := [key for key in settings.given if key.partition(".")[0] in ("model", "K", "train", "split")]:
        log.warning("%s has no effect: the model is the saved one.", idle[0])
    graph = inputs.graph_of(settings, inputs.dataset_after(checkpoint.dataset, settings), checkpoint.treatment)
    log.info("%s", inputs.facts_line(graph))
    checkpoint.require_fit(graph)
    if not inputs.names_a_dataset(settings) and not checkpoint.is_own(graph):
        log.warning("The data has changed since training, so the run's test score does not apply.")
    return Job(inputs.title(graph, checkpoint.model), None, partial(_run, checkpoint, graph, settings))


def infer(checkpoint: Checkpoint, graph: Graph, settings: Settings) -> Inference:
    import torch

    from gcn_runner.training.chunks import seed_bytes

    network = inputs.network_of(checkpoint.model, checkpoint.filter, graph, len(checkpoint.classes), settings)
    require_memory(seed_bytes(network) / 2, "Predicting on this graph", "Use a part of the graph.")
    view, total = network.view(np.arange(graph.nodes)), np.zeros((graph.nodes, len(checkpoint.classes)))
    runs, embeddings = [], None
    with torch.no_grad(), network.backend.ops() as ops:
        for run, saved in checkpoint.runs():
            weights = {name: network.backend.tensor(values[None]) for name, values in saved.items()}
            logits = network.forward(ops, weights, view)[0].cpu()
            total += logits.double().softmax(1).numpy()
            test = checkpoint.test_nodes(run["split"]) if checkpoint.is_own(graph) else None
            right = None if test is None else float((logits.numpy()[test].argmax(1) == graph.labels[test]).mean())
            runs.append(run | {"test_acc": right})
            if settings.embeddings and embeddings is None:
                embeddings = network.forward(ops, weights, view, embed=True)[0].cpu().numpy().copy()
    return Inference(total / len(runs), runs, embeddings)


def _run(checkpoint: Checkpoint, graph: Graph, settings: Settings, folder: Path) -> str:
    inference, classes = infer(checkpoint, graph, settings), checkpoint.classes
    guesses = np.array(classes, object)[inference.probabilities.argmax(axis=1)]
    names = {
        "id": [str(node) for node in range(graph.nodes)] if graph.ids is None else graph.ids,
        "label": guesses,
    }
    write_node_values(folder / "predictions.csv", names, [f"p_{name}" for name in classes], inference.probabilities)
    lines = [f"Predicted {graph.nodes:,} nodes with the mean of {len(inference.runs)} run(s): predictions.csv"]
    if (hidden := inference.embeddings) is not None:
        from gcn_runner.reports.plots.embeddings import plot_embeddings

        write_node_values(folder / "embeddings.csv", names, [f"h{i}" for i in range(hidden.shape[1])], hidden)
        plot_embeddings(folder / "embeddings.png", hidden, inference.probabilities.argmax(axis=1), classes)
        lines.append(f"Embeddings of seed {inference.runs[0]['seed']}: embeddings.csv, embeddings.png")

    test_acc, known, labelled_acc = summarise(inference.runs, "test_acc"), graph.labels != UNLABELLED, None
    if test_acc["mean"] is not None:
        lines.append(f"Test accuracy {spread_text(test_acc)}")
    elif known.any():
        labelled_acc = float((guesses[known] == np.array(graph.classes, object)[graph.labels[known]]).mean())
        lines.append(f"{labelled_acc:.1%} of the {known.sum():,} labels match, counting any that were trained on.")
    result = {"format": FORMAT, "dataset": graph.name, "model": checkpoint.model.name, "nodes": graph.nodes}
    result |= {"test_acc": test_acc, "labelled_acc": labelled_acc, "runs": inference.runs}
    write_json(folder / "prediction.json", result)
    return "\n".join(lines)
