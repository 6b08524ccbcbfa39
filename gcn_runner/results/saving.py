"""Writes a checkpoint while a job trains."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.files import Arrays, checksum, write_arrays, write_json
from gcn_runner.results.checkpoint import (
    INDEX,
    OF_SPLIT,
    SCALE,
    SHIFT,
    Checkpoint,
    FilterShape,
    GraphHashes,
    Index,
    Part,
    SavedRun,
)
from gcn_runner.results.formats import CHECKPOINT_FORMAT
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.stored import filter_arrays
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk, Outcome

CONSTANTS = "constants.safetensors"
MEMBER = "member-"


class Binding(NamedTuple):
    """A filter, and what training found out about the graph's spectrum."""

    filter: Filter
    frequencies: np.ndarray
    lambda_max: float


class CheckpointWriter:
    """Takes the weights a chunk at a time. They go to `folder`, if any, and stay in memory only if `held`."""

    def __init__(self, folder: Path | None, held: bool, prefix: str = "") -> None:
        self._folder = folder
        self._held = held
        self._arrays: dict[str, Arrays] = {}
        self._prefix = prefix  # of its files. Only a member has one
        self._parts: list[Part] = []
        self._members: list[CheckpointWriter] = []
        self._index: Index | None = None

    def member(self) -> "CheckpointWriter":
        """The writer of a whole checkpoint within this one. Close it before this one."""
        member = CheckpointWriter(self._folder, self._held, f"{self._prefix}{MEMBER}{len(self._members)}-")
        member._arrays = self._arrays
        self._members.append(member)
        return member

    def _put(self, file: str, arrays: Arrays, runs: list[SavedRun]) -> Part:
        file = self._prefix + file
        arrays = {name: np.ascontiguousarray(values) for name, values in arrays.items()}
        if self._folder:
            write_arrays(self._folder / file, arrays)
        if self._held:
            self._arrays[file] = arrays
        return Part(file=file, checksum=checksum(arrays), runs=runs)

    def add(self, chunk: Chunk) -> None:
        runs = [SavedRun(seed=run.seed, split=run.split, diverged=run.diverged) for run in chunk.outcomes]
        arrays = chunk.weights | _calibrations(chunk.outcomes)
        self._parts.append(self._put(f"weights-{len(self._parts)}.safetensors", arrays, runs))

    def close(
        self,
        settings: Settings,
        design: Design,
        code_hash: str | None,
        target: Target,
        splits: list[Split],
        binding: Binding | None,
        by_split: Sequence[Arrays] = (),
    ) -> Checkpoint:
        """`by_split` is what each split's runs need besides their weights, such as the graph of signals."""
        constants: Arrays = {}
        for number, split in enumerate(splits):
            constants |= {f"{part}.{number}": items for part, items in split.parts.items()}
        if binding:
            constants |= filter_arrays(binding.filter, 2 * binding.frequencies / binding.lambda_max)
            constants["frequencies"] = binding.frequencies
        for number, arrays in enumerate(by_split):
            constants |= {f"{OF_SPLIT}{number}/{name}": values for name, values in arrays.items()}
        if binding and binding.filter.fit:  # it is stored as the polynomial that it has become
            design = design.model_copy(update={"method": "auto"})

        record = settings.record()
        index = Index(
            format=CHECKPOINT_FORMAT,
            model=record["model"],
            design=design.model_copy(update={"space": {}}),
            code_hash=code_hash,
            dataset=record["dataset"],
            problem=target.problem,
            filter=_shape(binding.filter) if binding else None,
            scalars=binding is not None and binding.filter.has_scalars,
            lambda_max=binding.lambda_max if binding else None,
            graph=GraphHashes.of(target.graph),
            classes=list(target.names),
            encoding=dict(target.graph.treatment),
            constants=self._put(CONSTANTS, constants, []),
            weights=self._parts,
            members=[member._index for member in self._members if member._index],
        )
        self._index = index
        if self._folder and not self._prefix:
            write_json(self._folder / INDEX, index.model_dump(mode="json", by_alias=True))
        return Checkpoint(self._folder or Path(), index, self._arrays)


def _calibrations(outcomes: list[Outcome]) -> Arrays:
    """With the runs on the first axis. One that diverged has none, and borrows another's to fill its place."""
    fitted = [outcome.calibration for outcome in outcomes if outcome.calibration]
    if not fitted:
        return {}
    calibrations = [outcome.calibration or fitted[0] for outcome in outcomes]
    return {
        SCALE: np.stack([calibration.scale for calibration in calibrations]),
        SHIFT: np.stack([calibration.shift for calibration in calibrations]),
    }


def _shape(filter: Filter) -> FilterShape:
    return FilterShape(
        degree=filter.degree,
        self_loops=filter.self_loops,
        lambda_max=filter.lambda_max,
        nonnegative=filter.nonnegative and not filter.gains,  # stored scalars have the gains in them, of any sign
        per_channel=filter.per_channel,
    )
