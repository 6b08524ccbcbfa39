"""Figures as published in Kipf and Welling, ICLR 2017 (arXiv 1609.02907). Scores are accuracies, in percent."""

import math
from collections.abc import Sequence
from typing import TypeVar

Figure = TypeVar("Figure")

SOURCE = "Published figures are from Kipf and Welling (2017)."
MEASURE = "acc"
RUNS = 100
DATASETS = ("cora", "citeseer", "pubmed")  # the order of all the figures below

EDGES = (5429, 4732, 44338)  # Table 1

BASELINES = {  # Table 2
    "ManiReg": (59.5, 60.1, 70.7),
    "SemiEmb": (59.0, 59.6, 71.1),
    "Label propagation": (68.0, 45.3, 63.0),
    "DeepWalk": (67.2, 43.2, 65.3),
    "ICA": (75.1, 69.1, 73.9),
    "Planetoid": (75.7, 64.7, 77.2),
}
RERUN_AS = {"lp": "Label propagation", "ica": "ICA"}  # the models that stand for two of them
GCN_SECONDS = (4, 7, 38)
RANDOM_SPLITS = (80.1, 67.9, 78.9)
RANDOM_SPLITS_ERROR = (0.5, 0.5, 0.7)

TABLE3 = {  # by model and K
    ("cheb", 3): (79.5, 69.8, 74.4),
    ("cheb", 2): (81.2, 69.6, 73.8),
    ("first_order", None): (80.0, 68.3, 77.5),
    ("single_param", None): (79.2, 69.3, 77.4),
    ("gcn", None): (81.5, 70.3, 79.0),
    ("neighbors_only", None): (80.5, 68.7, 77.8),
    ("mlp", None): (55.1, 46.5, 71.4),
}


def figure_for(dataset: str, figures: Sequence[Figure] | None) -> Figure | None:
    if figures is None or dataset not in DATASETS:
        return None
    return figures[DATASETS.index(dataset)]


def agrees(ours: float, deviation: float, runs: int, published: float) -> bool:
    """Within half a point, or three standard errors of the difference. All are in points.

    The paper gives no deviation, so ours stands for both: that error is deviation · √(1/100 + 1/runs).

    >>> agrees(81.0, 0.6, 100, 81.5), agrees(80.9, 0.6, 100, 81.5), agrees(44.5, 11.8, 160, 46.5)
    (True, False, True)
    """
    standard_error = deviation * math.sqrt(1 / RUNS + 1 / runs)
    rounding = 1e-9
    return abs(ours - published) <= max(0.5, 3 * standard_error) + rounding
