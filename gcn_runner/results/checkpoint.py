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
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gcn_runner.data.features import rescaled
from gcn_runner.data.graph import Graph, Split
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays, checksum, fingerprint, read_json
from gcn_runner.results.formats import CHECKPOINT_FORMAT
from gcn_runner.settings.base import Group
from gcn_runner.settings.model import Design, Order, Shared
from gcn_runner.settings.problem import Problem
from gcn_runner.spectral.filter import Filter
from gcn_runner.spectral.stored import stored_basis, stored_learning
from gcn_runner.targets.catalog import TARGETS
from gcn_runner.targets.target import Calibration, Target

INDEX = "checkpoint.json"
# The names under which a run's calibration stands among its weights.
SCALE = "calibration/scale"
SHIFT = "calibration/shift"
OF_SPLIT = "split/"  # with a split's number, it starts the names of that split's own constants


class SavedRun(Group):
    seed: int
    split: int
    diverged: bool


class Part(Group):
    """A `.safetensors` file. In one of weights, `runs` are along the first axis."""

    file: str
    checksum: str
    runs: list[SavedRun] = Field(default_factory=list)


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

    @classmethod
    def of(cls, graph: Graph) -> "GraphHashes":
        ids = None if graph.ids is None else list(graph.ids)
        return cls(hash=graph.hash, input_hash=graph.input_hash, ids_hash=fingerprint(ids))


class Index(BaseModel):
    """The content of `checkpoint.json`. `model` is the settings as given, and `encoding` the features' treatment.

    `members` are the stored predictors that this one is made of, if any. Their files lie beside its own.
    """

    model_config = ConfigDict(defer_build=True, populate_by_name=True)

    format: int
    model: dict[str, Any]
    design: Design
    code_hash: str | None = None
    dataset: dict[str, Any]
    problem: Problem = Field(default_factory=Problem)
    filter: FilterShape | None
    scalars: bool
    lambda_max: float | None
    graph: GraphHashes
    output_names: list[str] = Field(alias="classes")
    encoding: dict[str, Any]
    constants: Part
    weights: list[Part]
    members: list["Index"] = Field(default_factory=list)


class TrainedRun(NamedTuple):
    seed: int
    split: int
    weights: Arrays
    calibration: Calibration | None


@dataclass(frozen=True, eq=False)
class Checkpoint:
    folder: Path
    index: Index
    held: dict[str, Arrays] = field(default_factory=dict)  # the files that are in memory

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        _require_index(folder)
        path = folder / INDEX
        content = read_json(path, CHECKPOINT_FORMAT)
        model = content.get("model")
        if content["format"] == 1 and isinstance(model, dict):  # in that format, a model has no options
            content["design"] = {key: model[key] for key in Shared.model_fields if key in model}
        try:
            index = Index.model_validate(content)
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise UserError(f"{path} is damaged at {key}. Restore it, or train again.") from error
        names_a_model = index.filter or index.design.module or index.design.predictor != "network"
        if "name" not in index.dataset or "kind" not in index.encoding or not names_a_model:
            raise UserError(f"{path} is damaged. Restore it, or train again.")
        return cls(folder, index)

    @property
    def design(self) -> Design:
        return self.index.design

    @property
    def dataset(self) -> dict[str, Any]:
        return self.index.dataset

    @property
    def treatment(self) -> dict[str, Any]:
        return self.index.encoding

    @cached_property
    def members(self) -> list["Checkpoint"]:
        return [Checkpoint(self.folder, index, self.held) for index in self.index.members]

    def target_on(self, graph: Graph) -> Target:
        problem = self.index.problem
        return TARGETS[problem.name].restored(problem, graph, self.index.output_names)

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

    def require_files(self) -> None:
        for part in (self.index.constants, *self.index.weights):
            self._read(part)

    @cached_property
    def constants(self) -> Arrays:
        return self._read(self.index.constants)

    @cached_property
    def filter(self) -> Filter | None:
        """None for a model that has none. Where its scalars started no longer matters, so they start at 1."""
        if self.index.filter is None:
            return None
        basis = stored_basis(self.constants)
        shape = self.index.filter.model_dump()
        shape["learned"] = stored_learning(self.constants)
        if not self.index.scalars:
            return Filter(basis, **shape)
        if basis is None:  # it has a scalar for each frequency
            return Filter(basis, theta=np.ones_like, **shape)
        return Filter(basis, theta=[1.0] * Filter(basis, None).terms, **shape)

    @cached_property
    def splits(self) -> list[Split]:
        constants = self.constants
        count = sum(name.startswith("test.") for name in constants)
        return [Split(constants[f"train.{i}"], constants[f"val.{i}"], constants[f"test.{i}"]) for i in range(count)]

    def constants_of(self, split: int) -> Arrays:
        """What `Graph.restored` takes. Only signals have any."""
        prefix = f"{OF_SPLIT}{split}/"
        return {name.removeprefix(prefix): values for name, values in self.constants.items() if name.startswith(prefix)}

    @property
    def holds_its_graph(self) -> bool:
        return bool(self.constants_of(0))

    @property
    def all_diverged(self) -> bool:
        return all(run.diverged for part in self.index.weights for run in part.runs)

    def trained_runs(self) -> Iterator[TrainedRun]:
        """Those that did not diverge."""
        if self.all_diverged:
            raise UserError(f"Every run in {self.folder} diverged. Train again with a lower train.lr.")
        for part in self.index.weights:
            arrays = self._read(part)
            for place, run in enumerate(part.runs):
                if run.diverged:
                    continue
                weights = {name: values[place] for name, values in arrays.items()}
                calibration = Calibration(weights.pop(SCALE), weights.pop(SHIFT)) if SCALE in weights else None
                yield TrainedRun(run.seed, run.split, weights, calibration)

    def is_own(self, graph: Graph) -> bool:
        """Whether the edges, features and labels are those it was trained on."""
        return graph.hash == self.index.graph.hash

    def has_inputs_of(self, graph: Graph) -> bool:
        """Whether the edges and features are those it was trained on."""
        return graph.input_hash == self.index.graph.input_hash

    def has_nodes_of(self, graph: Graph) -> bool:
        """Whether the nodes' ids are the same too."""
        return self.has_inputs_of(graph) and GraphHashes.of(graph).ids_hash == self.index.graph.ids_hash

    def require_fit(self, graph: Graph) -> None:
        """Refuse a graph on which these weights mean nothing."""
        if self.holds_its_graph:
            return
        for member in self.members:
            member.require_fit(rescaled(graph, member.treatment))
        if self.treatment["kind"] == "identity" and not self.has_nodes_of(graph):
            reason = "It has identity features, so it learned a vector for each node"
        elif self.filter and self.filter.basis is None and not self.has_inputs_of(graph):
            reason = "Its free spectral response has a value for each eigenvalue (model.response=spline does not)"
        else:
            return
        raise UserError(f"This model is tied to the graph it was trained on. {reason}.\nTrain on the new graph.")


def _require_index(folder: Path) -> None:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Set source= to the folder of a run.")
    if (folder / INDEX).exists():
        return
    inner_runs = sorted(path.parent for path in folder.glob(f"*/{INDEX}"))
    cure = f"Name one run, such as source={inner_runs[0]}" if inner_runs else "Train with save_weights=true."
    raise UserError(f"{folder} has no saved weights.\n{cure}")
