"""The objectives of each problem."""

from gcn_runner.data.graph import Split
from gcn_runner.ops.backend import Backend
from gcn_runner.settings.train import Train
from gcn_runner.targets.target import Target
from gcn_runner.training.objectives import classification
from gcn_runner.training.objectives.interface import Objectives

BY_PROBLEM = {"classification": classification.objectives}


def objectives_of(target: Target, split: Split, settings: Train, backend: Backend) -> Objectives:
    return BY_PROBLEM[target.problem.name](target, split, settings, backend)
