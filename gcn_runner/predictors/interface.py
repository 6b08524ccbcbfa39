"""All that training, searches, checkpoints and predictions know of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gcn_runner.data.graph import Graph, Split
from gcn_runner.errors import UserError
from gcn_runner.results.checkpoint import Checkpoint, TrainedRun
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.families import Family
from gcn_runner.targets.target import Target
from gcn_runner.training.records import Chunk

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.ops.backend import Backend
    from gcn_runner.propagation.interface import Propagator

Module = Callable[..., Any]  # a torch module's class
Advance = Callable[[float], None]  # takes the epochs done. It may raise, to end the work


@dataclass(frozen=True, eq=False)
class Setup:
    """What a predictor is built from.

    Attributes:
        graph: The target's, as one split sees it.
        settings: Those of the job at hand, which need not be the one that trained it.
        lambda_max: The graph's, where that is known already.
        checkpoint: Where its runs come from, if they are stored.
        is_passing: Whether the graph is met only this once, so that nothing about it is worth caching.
    """

    design: Design
    filter: Filter | None
    module: Module | None
    target: Target
    graph: Graph
    settings: Settings
    backend: "Backend"
    lambda_max: float | None = None
    checkpoint: Checkpoint | None = None
    is_passing: bool = False

    @property
    def cache_dir(self) -> Path | None:
        return None if self.is_passing else self.settings.cache_dir


class Predictor(ABC):
    """A model on one graph. All that a run of it has learned is in the run's *weights*, which are named arrays.

    Attributes:
        propagator: Its filter as bound to the graph, if it has one.
        parameters: How many numbers a run learns. Where that varies, it is the most so far.
    """

    propagator: "Propagator | None" = None
    parameters: int = 0

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @classmethod
    @abstractmethod
    def check(cls, design: Design, filter: Filter | None, settings: Settings, target: Target) -> None:
        """Refuse, before any work, a data set or a problem for which it makes no sense."""

    @classmethod
    def idle_settings(cls, settings: Settings) -> dict[str, str]:
        """The keys that no predictor of this kind reads, each with the reason."""
        return {}

    @classmethod
    @abstractmethod
    def train(
        cls, on_split: Callable[[Split], Self], splits: list[Split], seeds: np.ndarray, advance: Advance
    ) -> Generator[Chunk, None, None]:
        """Yield every seed on every split, in order. `on_split` gives the predictor on the graph that a split sees."""

    @abstractmethod
    def outputs(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        """`[items, outputs]`, before any calibration."""

    def embeddings(self, run: TrainedRun, items: np.ndarray) -> np.ndarray:
        """`[items, channels]`."""
        raise UserError(f"{self.setup.design.name} has no hidden layer, so it has no embeddings. Leave them out.")

    def require_memory(self) -> None:  # noqa: B027, most have no estimate
        """Refuse now a graph on which predicting would run out of it."""

    @property
    def family(self) -> Family:
        """For one whose `check` has refused a target that has none."""
        family = self.setup.target.family
        assert family is not None
        return family

    @property
    def device(self) -> str:
        """Where it computes."""
        return "cpu"
