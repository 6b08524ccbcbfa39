"""A lesson is what every seed of one split is given to learn."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.nn.model import Model
from gcn_runner.settings.train import Train
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.target import Target
from gcn_runner.training.objectives.catalog import objectives_of
from gcn_runner.training.objectives.interface import Objective, Supervised
from gcn_runner.training.objectives.penalized import Penalized

ORDER_STREAM = 2  # keeps a seed's random numbers for its batches apart from those for its weights and for splits


class Batch(NamedTuple):
    """What one step minimizes, and the model's view of its items."""

    objective: Objective
    view: Any


@dataclass(frozen=True, eq=False)
class Lesson:
    """A model on one split: what to minimize and what to validate on. An epoch is a sequence of batches."""

    model: Model
    target: Target
    split: Split
    settings: Train
    train_on: Callable[[np.ndarray], Objective]
    validation: Supervised | None
    validation_view: Any
    monitored: Measure

    @classmethod
    def of(cls, model: Model, target: Target, split: Split, settings: Train) -> "Lesson":
        train_on, validation = objectives_of(target, split, settings, model.backend)
        validation_view = model.view(validation.items) if validation else None
        settings = settings.model_copy(update={"epochs": settings.epochs_for(len(split.train))})
        monitored = target.monitored(settings.monitor)
        return cls(model, target, split, settings, train_on, validation, validation_view, monitored)

    @cached_property
    def steps_per_epoch(self) -> int:
        return self.settings.steps_per_epoch(len(self.split.train))

    @cached_property
    def whole_batch(self) -> Batch:
        return self._batch(self.split.train)

    def batches(self, seed: int, epoch: int) -> Iterator[Batch]:
        """Each training item once, in an order that the seed and the epoch decide. Sizes differ by at most one."""
        if self.steps_per_epoch == 1:
            yield self.whole_batch
            return
        generator = np.random.default_rng(np.random.SeedSequence([seed, epoch], spawn_key=[ORDER_STREAM]))
        for items in np.array_split(self._shuffled(generator), self.steps_per_epoch):
            yield self._batch(np.sort(items))

    def _shuffled(self, generator: np.random.Generator) -> np.ndarray:
        """The training items. A *stretch* of adjacent ones stays together, since it is quick to read from disk."""
        items = self.split.train
        length = 1
        if self.settings.stretches is not None:
            length = max(1, len(items) // self.steps_per_epoch // self.settings.stretches)
        starts = length * generator.permutation(math.ceil(len(items) / length))
        places = (starts[:, None] + np.arange(length)).ravel()
        return items[places[places < len(items)]]

    def _batch(self, items: np.ndarray) -> Batch:
        objective = Penalized(self.train_on(items))
        return Batch(objective, self.model.view(objective.items, training=True))

    def views_to_score(self) -> dict[str, Any]:
        """The view of each part of the split that has items."""
        if self.steps_per_epoch == 1 and self.whole_batch.objective.items is self.split.train:
            views = {"train": self.whole_batch.view}
        else:
            views = {"train": self.model.view(self.split.train)}
        if self.validation:
            views["val"] = self.validation_view
        if len(self.split.test):
            views["test"] = self.model.view(self.split.test)
        return views
