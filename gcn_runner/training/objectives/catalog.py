"""The objectives of each problem."""

from collections.abc import Callable

import numpy as np

from gcn_runner.data.graph import Split
from gcn_runner.ops.backend import Backend
from gcn_runner.settings.train import Train
from gcn_runner.targets.target import Target
from gcn_runner.training.objectives import classification, links, multilabel, regression
from gcn_runner.training.objectives.consistency import Consistency
from gcn_runner.training.objectives.interface import Objective, Objectives, SupervisedOn

BY_PROBLEM: dict[str, Callable[..., SupervisedOn]] = {
    "classification": classification.supervised_on,
    "regression": regression.supervised_on,
    "multilabel": multilabel.supervised_on,
}


def objectives_of(target: Target, split: Split, settings: Train, backend: Backend) -> Objectives:
    if target.items_are_pairs:
        return links.objectives(target, split, settings, backend)
    supervised_on = BY_PROBLEM[target.problem.name](target, split, settings, backend)

    def train_on(items: np.ndarray) -> Objective:
        supervised = supervised_on(items)
        if settings.consistency:
            return Consistency(supervised, len(target.labels), settings)
        return supervised

    validation = supervised_on(split.val) if len(split.val) else None
    return Objectives(train_on, validation)
