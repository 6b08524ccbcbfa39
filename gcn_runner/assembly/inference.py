"""A checkpoint's answers on a graph."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gcn_runner.assembly.code import load_code
from gcn_runner.assembly.fitting import announce_fit, checked_error
from gcn_runner.assembly.models import SHIPPED, Blueprint, backend_of, build
from gcn_runner.errors import UserError
from gcn_runner.results.checkpoint import Checkpoint, TrainedRun
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.target import Calibration, Scores, Target, calibrated

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.model import Model, Weights
    from gcn_runner.propagation.interface import Propagator

log = logging.getLogger(__name__)

Module = Callable[..., Any]


class Retest(NamedTuple):
    """One run's scores on its test items. It has none on a graph that it was not trained on."""

    seed: int
    split: int
    scores: Scores


@dataclass(frozen=True, eq=False)
class Inference:
    """
    Attributes:
        predictions: `[nodes, outputs]`, the mean over the runs.
        outputs: The calibrated outputs that those predictions stand for.
        embeddings: The first run's, if the settings ask for them.
    """

    predictions: np.ndarray
    outputs: np.ndarray
    runs: list[Retest]
    embeddings: np.ndarray | None


def module_for(checkpoint: Checkpoint, settings: Settings) -> Module | None:
    """The torch module that a checkpoint needs, if any. Only the settings may name code that is not ours."""
    trained = checkpoint.design.module
    if trained is None:
        return None
    if trained in SHIPPED:
        return load_code("model.module", trained, ()).object
    named = (settings.model.model_extra or {}).get("module")
    if not isinstance(named, str):
        raise UserError(
            f"This run trained the module {trained}, and a run's folder never chooses what code runs.\n"
            f"Name the model again, as in --config-dir DIR model={checkpoint.design.name}, or model.module=file.py:Net."
        )
    code = load_code("model.module", named, settings.config_dirs)
    if code.hash != checkpoint.index.code_hash:
        log.warning("%s is not the code that was trained, so its answers may differ.", named)
    return code.object


def infer(checkpoint: Checkpoint, target: Target, settings: Settings, module: Module | None) -> Inference:
    import torch

    items = np.arange(len(target.labels))
    total = np.zeros((len(items), target.outputs))
    calibrations = []
    retests = []
    embeddings = None
    for split, runs in groupby(checkpoint.trained_runs(), partial(_split_of_model, checkpoint)):
        model = _model(checkpoint, target, settings, module, split)
        view = model.view(items)
        with torch.no_grad(), model.backend.ops() as ops:
            for run in runs:
                weights = _weights(model, run)
                outputs = model.forward(ops, weights, view)[0].cpu().numpy()
                total += target.predictions(outputs, run.calibration)
                retests.append(_retest(checkpoint, target, run, outputs))
                if run.calibration:
                    calibrations.append(run.calibration)
                if settings.embeddings and embeddings is None:
                    embeddings = model.embed(ops, weights, view)[0].cpu().numpy().copy()
    predictions = total / len(retests)
    return Inference(predictions, target.outputs_of(predictions, _mean(calibrations)), retests, embeddings)


def _split_of_model(checkpoint: Checkpoint, run: TrainedRun) -> int:
    """All runs share the first split's model, unless each split has a graph of its own."""
    return run.split if checkpoint.holds_its_graph else 0


def first_runs_outputs(
    checkpoint: Checkpoint, target: Target, settings: Settings, module: Module | None, items: np.ndarray
) -> np.ndarray:
    """`[items, outputs]`, before any calibration."""
    import torch

    run = next(checkpoint.trained_runs())
    model, _ = _rebuilt(checkpoint, target, settings, module, run.split)
    with torch.no_grad(), model.backend.ops() as ops:
        weights = _weights(model, run)
        return model.forward(ops, weights, model.view(items))[0].cpu().numpy()


def _rebuilt(
    checkpoint: Checkpoint, target: Target, settings: Settings, module: Module | None, split: int
) -> tuple["Model", "Propagator | None"]:
    blueprint = Blueprint(checkpoint.design, checkpoint.filter, module)
    lambda_max = checkpoint.index.lambda_max if checkpoint.has_inputs_of(target.graph) else None
    graph = target.graph.restored(checkpoint.constants_of(split))
    return build(blueprint, graph, target.outputs, backend_of(settings), settings.cache_dir, lambda_max)


def _model(checkpoint: Checkpoint, target: Target, settings: Settings, module: Module | None, split: int) -> "Model":
    """The stored model on this graph, with a word on whatever differs from its training."""
    from gcn_runner.ops.layout import seed_bytes

    model, propagator = _rebuilt(checkpoint, target, settings, module, split)
    is_same_graph = checkpoint.holds_its_graph or checkpoint.has_inputs_of(target.graph)
    if propagator and propagator.filter.lambda_max is None and not is_same_graph:
        log.info(
            "The filter is scaled by this graph's own λmax, %.5f. In training it was %.5f.",
            propagator.lambda_max,
            checkpoint.index.lambda_max,
        )
    if propagator and propagator.filter.fit:
        _announce_new_fit(checkpoint, propagator.filter)
    without_gradients = seed_bytes(model.backend, model.footprint) / 2
    model.backend.require_memory(without_gradients, "Predicting on this graph", "Use a part of the graph.")
    return model


def _announce_new_fit(checkpoint: Checkpoint, filter: Filter) -> None:
    """For a filter that was trained in the eigenbasis, on a graph that is too large for one."""
    tolerance = checkpoint.design.tolerance
    announce_fit(filter, tolerance)
    if filter.learned:
        checked_error(filter, tolerance, [filter.learned.values_in(run.weights) for run in checkpoint.trained_runs()])


def _weights(model: "Model", run: TrainedRun) -> "Weights":
    """The run's weights, as a chunk of one seed."""
    import torch

    initial = model.initial(np.array([run.seed]))  # a module may draw more than its weights from the seed
    expected = {name: tuple(values.shape[1:]) for name, values in initial.items()}
    saved = {name: values.shape for name, values in run.weights.items()}
    for name in sorted({*expected, *saved}):
        if expected.get(name) != saved.get(name):
            raise UserError(
                f"The saved weights do not fit the model: {name} is {saved.get(name, 'absent')} in the run, and "
                f"{expected.get(name, 'absent')} in the model.\nName the model as it was trained."
            )
    return {name: torch.tensor(values[None]).to(initial[name]) for name, values in run.weights.items()}


def _retest(checkpoint: Checkpoint, target: Target, run: TrainedRun, outputs: np.ndarray) -> Retest:
    if not checkpoint.is_own(target.graph):
        return Retest(run.seed, run.split, {})
    test = checkpoint.splits[run.split].test
    return Retest(run.seed, run.split, target.score(calibrated(outputs[test], run.calibration), test))


def _mean(calibrations: list[Calibration]) -> Calibration | None:
    if not calibrations:
        return None
    return Calibration(
        scale=np.mean([calibration.scale for calibration in calibrations], axis=0),
        shift=np.mean([calibration.shift for calibration in calibrations], axis=0),
    )
