"""Checks that a checkpoint gives back the outputs that were scored. One seed on a few items keeps that quick."""

import logging
from typing import NamedTuple

import numpy as np

from gcn_runner.assembly.inference import Module, restored
from gcn_runner.data.graph import Split
from gcn_runner.errors import UserError
from gcn_runner.results.checkpoint import Checkpoint
from gcn_runner.settings.run import Settings
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk

log = logging.getLogger(__name__)

MOST_ITEMS = 64
TOLERANCE = 1e-3  # of the outputs' largest size, which leaves room for another order of summing


class Sample(NamedTuple):
    """What one trained seed gave some items, as `outputs[items, outputs]`."""

    items: np.ndarray
    outputs: np.ndarray


def sample_of(chunk: Chunk, splits: list[Split]) -> Sample | None:
    """Of the chunk's first seed that did not diverge."""
    part = "test" if "test" in chunk.outputs else "train"
    for outcome, outputs in zip(chunk.outcomes, chunk.outputs[part], strict=True):
        if not outcome.diverged:
            items = splits[outcome.split].parts[part]
            spread_out = np.linspace(0, len(items) - 1, min(len(items), MOST_ITEMS)).astype(int)
            return Sample(items[spread_out], outputs[spread_out])
    return None


def verify(checkpoint: Checkpoint, sample: Sample, target: Target, settings: Settings, module: Module | None) -> None:
    """`sample` is of the checkpoint's first run. A fault is only warned of, since the scores stand."""
    name = checkpoint.design.name
    try:
        run = next(checkpoint.trained_runs())
        tested = target.as_tested(checkpoint.splits[run.split])
        outputs = restored(checkpoint, tested, settings, module, run.split).outputs(run, sample.items)
    except UserError as error:
        log.warning("The checkpoint of %s could not be tried out. %s", name, error)
        return
    difference = np.abs(outputs - sample.outputs).max()
    if difference <= TOLERANCE * np.abs(sample.outputs).max():
        return
    cure = "That is a fault in gcn-run: please report it."
    if module is not None:
        cure = (
            "Something that changes in training is not saved. Keep it in a parameter, or in a buffer "
            "that is dense, persistent and made in __init__ with register_buffer."
        )
    log.warning(
        "The checkpoint of %s does not give back its outputs (they are off by up to %.2g), "
        "so predictions will not repeat these scores. %s",
        name,
        difference,
        cure,
    )
