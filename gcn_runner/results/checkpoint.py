"""A run's weights, with all that is needed to use them.

`checkpoint.json` has plain values and lists the `.safetensors` files beside it. The filter is stored as
numbers, so opening a checkpoint runs no code, and needs none of the user's.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from gcn_runner.data.graph import Graph, Split
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays, checksum, fingerprint, read_json, write_arrays, write_json
from gcn_runner.results.formats import CHECKPOINT_FORMAT
from gcn_runner.settings.base import Group
from gcn_runner.settings.model import Design, Order, Shared
from gcn_runner.spectral.filter import Filter, basis_from_arrays
from gcn_runner.training.records import Chunk

INDEX, CONSTANTS = "checkpoint.json", "constants.safetensors"


class Binding(NamedTuple):
    """A filter, and what training found out about the graph's spectrum."""

    filter: Filter
    frequencies: np.ndarray
    lambda_max: float


class SavedRun(Group):
    seed: int
    split: int
    diverged: bool


class Part(Group):
    """A `.safetensors` file. In one of weights, `runs` are along the first axis."""

    file: str
    checksum: str
    runs: list[SavedRun] = []  # noqa: RUF012, pydantic copies it


class FilterShape(Group):
    degree: Order | None
    self_loops: float
    lambda_max: float | None
    nonnegative: bool
    per_channel: bool = False


class GraphHashes(Group):
    hash: str
    input_hash: str
    ids_hash: str


class Index(BaseModel, defer_build=True):
    """The content of `checkpoint.json`. `model` is the settings as given, and `encoding` the features' treatment."""

    format: int
    model: dict[str, Any]
    design: Design
    code_hash: str | None = None
    dataset: dict[str, Any]
    filter: FilterShape | None
    scalars: bool
    lambda_max: float | None
    graph: GraphHashes
    classes: list[str]
    encoding: dict[str, Any]
    constants: Part
    weights: list[Part]


def _hashes(graph: Graph) -> GraphHashes:
    ids = fingerprint(None if graph.ids is None else list(graph.ids))
    return GraphHashes(hash=graph.hash, input_hash=graph.input_hash, ids_hash=ids)


class CheckpointWriter:
    """Takes the weights a chunk at a time. They go to `folder`, if any, and stay in memory only if `held`."""

    def __init__(self, folder: Path | None, held: bool) -> None:
        self._folder, self._held = folder, held
        self._arrays: dict[str, Arrays] = {}
        self._parts: list[Part] = []

    def _put(self, name: str, arrays: Arrays, runs: list[SavedRun]) -> Part:
        arrays = {key: np.ascontiguousarray(values) for key, values in arrays.items()}
        if self._folder:
            write_arrays(self._folder / name, arrays)
        if self._held:
            self._arrays[name] = arrays
        return Part(file=name, checksum=checksum(arrays), runs=runs)

    def add(self, chunk: Chunk) -> None:
        runs = [SavedRun(seed=own.seed, split=own.split, diverged=own.diverged) for own in chunk.outcomes]
        self._parts.append(self._put(f"weights-{len(self._parts)}.safetensors", chunk.weights, runs))

    def close(
        self,
        record: dict[str, Any],
        design: Design,
        code_hash: str | None,
        graph: Graph,
        splits: list[Split],
        binding: Binding | None,
    ) -> "Checkpoint":
        arrays = {
            f"{part}.{i}": getattr(own, part) for i, own in enumerate(splits) for part in ("train", "val", "test")
        }
        shape = None
        if binding:
            filter, frequencies, lambda_max = binding
            arrays |= filter.to_arrays(2 * frequencies / lambda_max) | {"frequencies": frequencies}
            fields = {key: getattr(filter, key) for key in FilterShape.model_fields}
            nonnegative = filter.nonnegative and not filter.gains  # see ModelSettings.stored
            shape = FilterShape(**fields | {"nonnegative": nonnegative})
        index = Index(
            format=CHECKPOINT_FORMAT,
            model=record["model"],
            design=design.model_copy(update={"space": {}}),
            code_hash=code_hash,
            dataset=record["dataset"],
            filter=shape,
            scalars=bool(binding and binding.filter.has_scalars),
            lambda_max=binding.lambda_max if binding else None,
            graph=_hashes(graph),
            classes=list(graph.classes),
            encoding=dict(graph.treatment),
            constants=self._put(CONSTANTS, arrays, []),
            weights=self._parts,
        )
        if self._folder:
            write_json(self._folder / INDEX, index.model_dump(mode="json"))
        return Checkpoint(self._folder or Path(), index, self._arrays)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    folder: Path
    index: Index
    held: dict[str, Arrays] = field(default_factory=dict)  # the files that are in memory

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Set source= to the folder of a run.")
        if not (folder / INDEX).exists():
            inner = next(iter(sorted(folder.glob(f"*/{INDEX}"))), None)
            cure = f"Name one run, such as source={inner.parent}" if inner else "Train with save_weights=true."
            raise UserError(f"{folder} has no saved weights.\n{cure}")
        content = read_json(folder / INDEX, CHECKPOINT_FORMAT)
        if content["format"] == 1 and isinstance(model := content.get("model"), dict):
            content["design"] = {key: model[key] for key in Shared.model_fields if key in model}  # it had no options
        try:
            index = Index.model_validate(content)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise UserError(f"{folder / INDEX} is damaged at {key}. Restore it, or train again.") from error
        if "name" not in index.dataset or "kind" not in index.encoding or not (index.filter or index.design.module):
            raise UserError(f"{folder / INDEX} is damaged. Restore it, or train again.")
        return cls(folder, index)

    @property
    def design(self) -> Design:
        return self.index.design

    @property
    def dataset(self) -> dict[str, Any]:
        return self.index.dataset

    @property
    def classes(self) -> list[str]:
        return self.index.classes

    @property
    def treatment(self) -> dict[str, Any]:
        return self.index.encoding

    def _read(self, part: Part) -> Arrays:
        if part.file in self.held:
            return self.held[part.file]
        path = self.folder / Path(part.file).name
        try:
            arrays = safetensors.numpy.load_file(path)
            if checksum(arrays) == part.checksum:
                return arrays
        except (OSError, safetensors.SafetensorError):
            pass
        raise UserError(f"{path} is missing or damaged. Copy the whole folder of the run, or train again.")

    @cached_property
    def constants(self) -> Arrays:
        return self._read(self.index.constants)

    @cached_property
    def filter(self) -> Filter | None:
        """None for a torch module. Where its scalars started no longer matters."""
        if self.index.filter is None:
            return None
        basis, theta = basis_from_arrays(self.constants), np.ones_like if self.index.scalars else None
        start = [1.0] * Filter(basis, None).terms if basis and theta else theta
        return Filter(basis, theta=start, **self.index.filter.model_dump())

    def test_nodes(self, split: int) -> np.ndarray:
        return self.constants[f"test.{split}"]

    def runs(self) -> Iterator[tuple[dict[str, Any], Arrays]]:
        """The seed, split and weights of each run that did not diverge."""
        if all(run.diverged for part in self.index.weights for run in part.runs):
            raise UserError(f"Every run in {self.folder} diverged. Train again with a lower train.lr.")
        for part in self.index.weights:
            weights = self._read(part)
            for i, run in enumerate(part.runs):
                if not run.diverged:
                    yield {"seed": run.seed, "split": run.split}, {name: w[i] for name, w in weights.items()}

    def is_own(self, graph: Graph) -> bool:
        """Whether the edges, features and labels are those it was trained on."""
        return graph.hash == self.index.graph.hash

    def require_fit(self, graph: Graph) -> None:
        """Refuse a graph on which these weights mean nothing."""
        saved, now = self.index.graph, _hashes(graph)
        if self.treatment["kind"] == "identity" and (now.input_hash, now.ids_hash) != (
            saved.input_hash,
            saved.ids_hash,
        ):
            reason = "It has identity features, so it learned a vector for each node"
        elif self.filter and self.filter.basis is None and now.input_hash != saved.input_hash:
            reason = "Its free spectral response has a value for each eigenvalue (model.response=spline does not)"
        else:
            return
        raise UserError(f"This model is tied to the graph it was trained on. {reason}.\nTrain on the new graph.")
