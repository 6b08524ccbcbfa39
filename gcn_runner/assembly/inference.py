"""A checkpoint's answers on a graph."""

import logging
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gcn_runner import mapped
from gcn_runner.assembly.code import load_code
from gcn_runner.assembly.fitting import announce_fit, checked_error
from gcn_runner.assembly.models import SHIPPED, backend_of
from gcn_runner.assembly.predictors import predictor_of
from gcn_runner.data.disk import Disk
from gcn_runner.errors import UserError
from gcn_runner.predictors.interface import Module, Predictor, Setup
from gcn_runner.results.checkpoint import Checkpoint, TrainedRun
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.target import Calibration, Scores, Target, calibrated

log = logging.getLogger(__name__)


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
    items = np.arange(len(target.labels))
    total = np.zeros((len(items), target.outputs))
    calibrations = []
    retests = []
    embeddings = None
    for split, runs in groupby(checkpoint.trained_runs(), partial(_split_of_model, checkpoint)):
        predictor = restored(checkpoint, target, settings, module, split)
        _announce_differences(checkpoint, predictor)
        predictor.require_memory()
        for run in runs:
            outputs = predictor.outputs(run, items)
            for rows, block in mapped.row_blocks(outputs):
                total[rows] += target.predictions(block, run.calibration)
            retests.append(_retest(checkpoint, target, run, outputs))
            if run.calibration:
                calibrations.append(run.calibration)
            if settings.embeddings and embeddings is None:
                embeddings = predictor.embeddings(run, items)
    predictions = np.divide(total, len(retests), out=total)
    calibration = _mean(calibrations)
    blocks = (target.outputs_of(block, calibration) for _, block in mapped.row_blocks(predictions))
    return Inference(predictions, Disk.in_cache(settings.cache_dir).stacked(blocks), retests, embeddings)


def _split_of_model(checkpoint: Checkpoint, run: TrainedRun) -> int:
    """All runs share the first split's model, unless each split has a graph of its own."""
    return run.split if checkpoint.holds_its_graph else 0


def restored(
    checkpoint: Checkpoint,
    target: Target,
    settings: Settings,
    module: Module | None,
    split: int,
    is_passing: bool = False,
) -> Predictor:
    """The predictor for a checkpoint's runs of this split, on the target's graph."""
    was_trained_on_it = checkpoint.has_inputs_of(target.graph) and not target.items_are_pairs  # which hides edges
    setup = Setup(
        design=checkpoint.design,
        filter=checkpoint.filter,
        module=module,
        target=target,
        graph=target.graph.restored(checkpoint.constants_of(split)),
        settings=settings,
        backend=backend_of(settings),
        lambda_max=checkpoint.index.lambda_max if was_trained_on_it else None,
        checkpoint=checkpoint,
        is_passing=is_passing,
    )
    return predictor_of(setup)


def _announce_differences(checkpoint: Checkpoint, predictor: Predictor) -> None:
    """A word on whatever differs from its training."""
    propagator = predictor.propagator
    is_same_graph = checkpoint.holds_its_graph or checkpoint.has_inputs_of(predictor.setup.target.graph)
    if propagator and propagator.filter.lambda_max is None and not is_same_graph:
        log.info(
            "The filter is scaled by this graph's own λmax, %.5f. In training it was %.5f.",
            propagator.lambda_max,
            checkpoint.index.lambda_max,
        )
    if propagator and propagator.filter.fit:
        _announce_new_fit(checkpoint, propagator.filter)


def _announce_new_fit(checkpoint: Checkpoint, filter: Filter) -> None:
    """For a filter that was trained in the eigenbasis, on a graph that is too large for one."""
    tolerance = checkpoint.design.tolerance
    announce_fit(filter, tolerance)
    if filter.learned:
        checked_error(filter, tolerance, [filter.learned.values_in(run.weights) for run in checkpoint.trained_runs()])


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
