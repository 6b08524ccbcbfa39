"""`task=predict`: a saved run's answers for every node of its own graph, or of another."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.assembly.inference import infer, module_for
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.errors import UserError
from gcn_runner.files import write_json
from gcn_runner.reports.table import write_node_values
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.results.formats import FORMAT
from gcn_runner.results.statistics import spread_text, summarise
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job

log = logging.getLogger(__name__)


def prepare(settings: Settings) -> Job:
    if settings.source is None:
        raise UserError("task=predict needs source=, the folder of a run.")
    checkpoint = Checkpoint.open(settings.source)
    module = module_for(checkpoint, settings)
    for key in {"model", "model.module"} & set(settings.given) if module is None else ():
        log.warning("%s has no effect: the model is the saved one.", key)
    graph = inputs.graph_of(settings, inputs.dataset_after(checkpoint.dataset, settings), checkpoint.treatment)
    log.info("%s", inputs.facts_line(graph))
    checkpoint.require_fit(graph)
    if not inputs.names_a_dataset(settings) and not checkpoint.is_own(graph):
        log.warning("The data has changed since training, so the run's test score does not apply.")
    return Job(f"{graph.name} {checkpoint.design.name}", None, partial(_run, checkpoint, graph, settings, module))


def _run(
    checkpoint: Checkpoint, graph: Graph, settings: Settings, module: Callable[..., Any] | None, folder: Path
) -> str:
    inference, classes = infer(checkpoint, graph, settings, module), checkpoint.classes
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
    result = {"format": FORMAT, "dataset": graph.name, "model": checkpoint.design.name, "nodes": graph.nodes}
    result |= {"test_acc": test_acc, "labelled_acc": labelled_acc, "runs": inference.runs}
    write_json(folder / "prediction.json", result)
    return "\n".join(lines)
