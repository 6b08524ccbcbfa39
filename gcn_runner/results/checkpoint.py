"""A run's weights, with all that is needed to use them.

`checkpoint.json` has plain values and lists the `.safetensors` files beside it. The filter is stored as
numbers, so opening a checkpoint runs no code, and needs none of the user's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from gcn_runner.data.graph import Graph, Split
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays, checksum, fingerprint, read_json, write_arrays, write_json
from gcn_runner.results.formats import FORMAT
from gcn_runner.settings.model import Model
from gcn_runner.spectral.filter import Filter, basis_from_arrays

INDEX, CONSTANTS = "checkpoint.json", "constants.safetensors"


def _ids_hash(graph: Graph) -> str:
    return fingerprint(None if graph.ids is None else list(graph.ids))


class CheckpointWriter:
    """Takes the weights a chunk at a time, so that memory does not grow with the seeds."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._parts: list[dict[str, Any]] = []

    def _write(self, name: str, arrays: Arrays) -> dict[str, Any]:
        write_arrays(self._folder / name, arrays)
        return {"file": name, "checksum": checksum(arrays)}

    def add(self, runs: list[dict[str, Any]], weights: Arrays) -> None:
        entries = [{key: run[key] for key in ("seed", "split", "diverged")} for run in runs]
        self._parts.append(self._write(f"weights-{len(self._parts)}.safetensors", weights) | {"runs": entries})

    def close(
        self,
        record: dict[str, Any],
        graph: Graph,
        splits: list[Split],
        filter: Filter,
        frequencies: np.ndarray,
        lambda_max: float,
    ) -> None:
        nodes = {f"{part}.{i}": getattr(own, part) for i, own in enumerate(splits) for part in ("train", "val", "test")}
        arrays = filter.to_arrays(2 * frequencies / lambda_max) | {"frequencies": frequencies} | nodes
        shape = {key: getattr(filter, key) for key in ("degree", "self_loops", "lambda_max", "nonnegative")}
        index = {"format": FORMAT, "model": record["model"], "dataset": record["dataset"]}
        index |= {"filter": shape, "scalars": filter.theta is not None, "lambda_max": lambda_max}
        index |= {"graph": {"hash": graph.hash, "input_hash": graph.input_hash, "ids_hash": _ids_hash(graph)}}
        index |= {"classes": graph.classes, "encoding": graph.treatment}
        write_json(
            self._folder / INDEX,
            index | {"constants": self._write(CONSTANTS, arrays), "weights": self._parts},
        )


@dataclass(frozen=True, eq=False)
class Checkpoint:
    folder: Path
    model: Model
    dataset: dict[str, Any]
    classes: list[str]
    treatment: dict[str, Any]
    lambda_max: float  # the one used in training
    index: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Set source= to the folder of a run.")
        if not (folder / INDEX).exists():
            inner = next(iter(sorted(folder.glob(f"*/{INDEX}"))), None)
            cure = f"Name one run, such as source={inner.parent}" if inner else "Train with save_weights=true."
            raise UserError(f"{folder} has no saved weights.\n{cure}")
        index = read_json(folder / INDEX, FORMAT)
        try:
            plain = {key: index[key] for key in ("dataset", "classes", "lambda_max")}
            return cls(folder, Model(**index["model"]), index=index, treatment=index["encoding"], **plain)
        except (KeyError, ValueError) as error:
            raise UserError(f"{folder / INDEX} is damaged. Restore it, or train again.") from error

    def _read(self, entry: dict[str, Any]) -> Arrays:
        path = self.folder / Path(entry["file"]).name
        try:
            arrays = safetensors.numpy.load_file(path)
            if checksum(arrays) == entry["checksum"]:
                return arrays
        except (OSError, safetensors.SafetensorError):
            pass
        raise UserError(f"{path} is missing or damaged. Copy the whole folder of the run, or train again.")

    @cached_property
    def constants(self) -> Arrays:
        return self._read(self.index["constants"])

    @cached_property
    def filter(self) -> Filter:
        theta = np.ones_like if self.index["scalars"] else None  # where they started no longer matters
        return Filter(basis_from_arrays(self.constants), theta=theta, **self.index["filter"])

    def test_nodes(self, split: int) -> np.ndarray:
        return self.constants[f"test.{split}"]

    def runs(self) -> Iterator[tuple[dict[str, Any], Arrays]]:
        """The seed, split and weights of each run that did not diverge."""
        if all(run["diverged"] for part in self.index["weights"] for run in part["runs"]):
            raise UserError(f"Every run in {self.folder} diverged. Train again with a lower train.lr.")
        for part in self.index["weights"]:
            weights = self._read(part)
            for i, run in enumerate(part["runs"]):
                if not run["diverged"]:
                    yield (
                        {"seed": run["seed"], "split": run["split"]},
                        {name: w[i] for name, w in weights.items()},
                    )

    def is_own(self, graph: Graph) -> bool:
        """Whether the edges, features and labels are those it was trained on."""
        return graph.hash == self.index["graph"]["hash"]

    def require_fit(self, graph: Graph) -> None:
        """Refuse a graph on which these weights mean nothing."""
        saved = self.index["graph"]
        if self.treatment["kind"] == "identity" and (graph.input_hash, _ids_hash(graph)) != (
            saved["input_hash"],
            saved["ids_hash"],
        ):
            reason = "It has identity features, so it learned a vector for each node"
        elif self.filter.basis is None and graph.input_hash != saved["input_hash"]:
            reason = "Its free spectral response has a value for each eigenvalue (model.response=spline does not)"
        else:
            return
        raise UserError(f"This model is tied to the graph it was trained on. {reason}.\nTrain on the new graph.")
