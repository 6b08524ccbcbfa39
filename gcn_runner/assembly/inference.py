"""A checkpoint's answers on a graph."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gcn_runner.assembly.code import load_code
from gcn_runner.assembly.models import SHIPPED, Blueprint, backend_of, build
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Inference:
    """The mean over the runs, each run's test accuracy if the graph is its own, and the first's embeddings."""

    probabilities: np.ndarray
    runs: list[dict[str, Any]]
    embeddings: np.ndarray | None


def module_for(checkpoint: Checkpoint, settings: Settings) -> Callable[..., Any] | None:
    """The torch module that a checkpoint needs, if any. Only the settings may name code that is not ours."""
    saved, named = checkpoint.design.module, (settings.model.model_extra or {}).get("module")
    if saved is None or saved in SHIPPED:
        return load_code("model.module", saved, ()).object if saved else None
    if not isinstance(named, str):
        raise UserError(
            f"This run trained the module {saved}, and a run's folder never chooses what code runs.\n"
            f"Name the model again, as in --config-dir DIR model={checkpoint.design.name}, or model.module=file.py:Net."
        )
    code = load_code("model.module", named, settings.config_dirs)
    if code.hash != checkpoint.index.code_hash:
        log.warning("%s is not the code that was trained, so its answers may differ.", named)
    return code.object


def infer(checkpoint: Checkpoint, graph: Graph, settings: Settings, module: Callable[..., Any] | None) -> Inference:
    import torch

    from gcn_runner.ops.layout import seed_bytes

    classes, same_inputs = len(checkpoint.classes), graph.input_hash == checkpoint.index.graph.input_hash
    blueprint, saved = Blueprint(checkpoint.design, checkpoint.filter, module), checkpoint.index.lambda_max
    model, bound = build(
        blueprint, graph, classes, backend_of(settings), settings.cache_dir, saved if same_inputs else None
    )
    if bound and bound.filter.lambda_max is None and not same_inputs:
        log.info(
            "The filter is scaled by this graph's own λmax, %.5f. In training it was %.5f.", bound.lambda_max, saved
        )
    backend = model.backend
    backend.require_memory(
        seed_bytes(backend, model.footprint) / 2, "Predicting on this graph", "Use a part of the graph."
    )
    view, total = model.view(np.arange(graph.nodes)), np.zeros((graph.nodes, classes))
    runs, embeddings = [], None
    with torch.no_grad(), backend.ops() as ops:
        for run, arrays in checkpoint.runs():
            expected = model.initial(np.array([run["seed"]]))  # a module may draw more than its weights from the seed
            _require_same_shapes({name: tuple(w.shape[1:]) for name, w in expected.items()}, arrays)
            weights = {name: torch.tensor(values[None]).to(expected[name]) for name, values in arrays.items()}
            logits = model.forward(ops, weights, view)[0].cpu()
            total += logits.double().softmax(1).numpy()
            test = checkpoint.test_nodes(run["split"]) if checkpoint.is_own(graph) else None
            right = None if test is None else float((logits.numpy()[test].argmax(1) == graph.labels[test]).mean())
            runs.append(run | {"test_acc": right})
            if settings.embeddings and embeddings is None:
                embeddings = model.embed(ops, weights, view)[0].cpu().numpy().copy()
    return Inference(total / len(runs), runs, embeddings)


def _require_same_shapes(expected: dict[str, tuple[int, ...]], arrays: dict[str, np.ndarray]) -> None:
    saved = {name: values.shape for name, values in arrays.items()}
    if odd := sorted(name for name in {*expected, *saved} if expected.get(name) != saved.get(name)):
        raise UserError(
            f"The saved weights do not fit the model: {odd[0]} is {saved.get(odd[0], 'absent')} in the run, and "
            f"{expected.get(odd[0], 'absent')} in the model.\nName the model as it was trained."
        )
