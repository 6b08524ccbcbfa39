"""A lesson is what every seed of one split is given to learn."""

from dataclasses import dataclass
from typing import Any

from gcn_runner.data.graph import Split
from gcn_runner.nn.model import Model
from gcn_runner.settings.train import Train
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.target import Target
from gcn_runner.training.objectives.catalog import objectives_of
from gcn_runner.training.objectives.interface import Objective, Supervised


@dataclass(frozen=True, eq=False)
class Lesson:
    """A model on one split: what to minimize and what to validate on, each with the model's view of its items."""

    model: Model
    target: Target
    split: Split
    settings: Train
    objective: Objective
    view: Any
    validation: Supervised | None
    validation_view: Any
    monitored: Measure

    @classmethod
    def of(cls, model: Model, target: Target, split: Split, settings: Train) -> "Lesson":
        objective, validation = objectives_of(target, split, settings, model.backend)
        view = model.view(objective.items, training=True)
        validation_view = model.view(validation.items) if validation else None
        monitored = target.monitored(settings.monitor)
        return cls(model, target, split, settings, objective, view, validation, validation_view, monitored)

    def views_to_score(self) -> dict[str, Any]:
        """The view of each part of the split that has items."""
        views = {"train": self.view}
        if self.objective.items is not self.split.train:
            views["train"] = self.model.view(self.split.train)
        if self.validation:
            views["val"] = self.validation_view
        if len(self.split.test):
            views["test"] = self.model.view(self.split.test)
        return views
