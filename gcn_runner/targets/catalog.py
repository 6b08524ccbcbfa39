"""The target that each value of `problem=` stands for."""

from gcn_runner.data.graph import Graph
from gcn_runner.data.labels import LabelReader
from gcn_runner.settings.problem import Problem
from gcn_runner.targets.classification.target import Classification
from gcn_runner.targets.links.target import Links
from gcn_runner.targets.measure import Measure
from gcn_runner.targets.multilabel.target import Multilabel
from gcn_runner.targets.regression.target import Regression
from gcn_runner.targets.target import Target

TARGETS: dict[str, type[Target]] = {
    "classification": Classification,
    "regression": Regression,
    "multilabel": Multilabel,
    "links": Links,
}


def label_reader(problem: Problem) -> LabelReader:
    return TARGETS[problem.name].label_reader(problem)


def target_of(problem: Problem, graph: Graph) -> Target:
    return TARGETS[problem.name].of(problem, graph)


def measures_of(problem: str) -> tuple[Measure, ...]:
    """Those that a stored run of this problem has scores for. The first is the default."""
    return TARGETS[problem].measures
