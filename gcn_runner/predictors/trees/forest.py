"""All that is asked of LightGBM. A forest is a sum of trees for each output."""

import sys
from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch  # noqa: F401, first, so that LightGBM finds torch's OpenMP loaded and brings no second one

# isort: split
import lightgbm

from gcn_runner.predictors.trees.columns import Matrix
from gcn_runner.predictors.trees.text import Tree, text_of, trees_in
from gcn_runner.settings.predictors import TreeSettings

BINS = 63  # of each column
SEEDS = 2**31  # that LightGBM takes


class Forest:
    """Grows a round at a time. A round adds one tree to each output.

    Attributes:
        sums: For the training rows, and for the validation rows if there are any, `[rows, outputs]`.
    """

    def __init__(self, tables: list[Matrix], outputs: int, parameters: dict[str, Any]) -> None:
        training = _dataset(tables[0], parameters)
        self._columns = tables[0].shape[1]
        self._outputs = outputs
        self._booster = lightgbm.Booster(parameters | {"num_class": outputs}, training)
        for table in tables[1:]:
            self._booster.add_valid(_dataset(table, parameters, training), "validation")
        self.sums = [np.zeros((table.shape[0], outputs)) for table in tables]

    def grow(self, gradients: np.ndarray, curvatures: np.ndarray) -> None:
        """A leaf's value is -rate · Σ gradients / (Σ curvatures + decay), over its training rows."""
        self._booster.update(fobj=lambda sums, rows: (gradients.reshape(sums.shape), curvatures.reshape(sums.shape)))
        self.sums = []
        self._booster.eval_train(self._note_sums)
        self._booster.eval_valid(self._note_sums)

    def _note_sums(self, sums: np.ndarray, rows: lightgbm.Dataset) -> list[Any]:
        """LightGBM shows its running sums only to a function that scores them. This one gives no scores."""
        self.sums.append(sums.reshape(-1, self._outputs).copy())
        return []

    @property
    def rounds(self) -> int:
        """A round in which no tree found a cut may not count."""
        return self._booster.current_iteration()

    def trees(self, rounds: int) -> list[Tree]:
        """Those of the first rounds."""
        return trees_in(self._booster.model_to_string(num_iteration=rounds), self._columns, self._outputs)


def parameters_of(settings: TreeSettings, rate: float, seed: int, threads: int) -> dict[str, Any]:
    return {
        "objective": "none",
        "metric": "none",
        "learning_rate": rate,
        "num_leaves": settings.leaves,
        "min_data_in_leaf": settings.leaf_size,
        "lambda_l2": settings.leaf_decay,
        "feature_fraction": settings.column_share,
        "bagging_fraction": settings.row_share,
        "bagging_freq": 1,
        "extra_trees": settings.random_cuts,
        "max_bin": BINS,
        "use_missing": False,  # the table has no blanks, so a cut is its threshold alone
        "seed": seed % SEEDS,
        "deterministic": True,
        "force_col_wise": True,  # or it would choose a layout by timing both
        "num_threads": _usable(threads),
        "verbosity": -1,
    }


def can_cut(table: Matrix, parameters: dict[str, Any]) -> bool:
    """Whether any column can divide the rows into two leaves. LightGBM fails on a table where none can."""
    rows = _dataset(table, parameters).construct()
    return any(rows.feature_num_bin(column) > 1 for column in range(table.shape[1]))


def sums_of(text: bytes, table: Matrix, outputs: int, threads: int) -> np.ndarray:
    """`[rows, outputs]`, from a forest's stored text."""
    rows, columns = table.shape
    booster = _restored(text, columns, outputs)
    sums = booster.predict(_for_lightgbm(table), raw_score=True, num_threads=_usable(threads), verbosity=-1)
    return np.reshape(sums, (rows, outputs))


@lru_cache(maxsize=8)  # an explanation asks the same forests on many graphs
def _restored(text: bytes, columns: int, outputs: int) -> lightgbm.Booster:
    trees = trees_in(text.decode(errors="replace"), columns, outputs)
    return lightgbm.Booster(model_str=text_of(trees, columns, outputs))


def _dataset(table: Matrix, parameters: dict[str, Any], binned_as: lightgbm.Dataset | None = None) -> lightgbm.Dataset:
    """LightGBM sees gradients alone, so its labels are all 0."""
    return lightgbm.Dataset(_for_lightgbm(table), np.zeros(table.shape[0]), reference=binned_as, params=parameters)


def _for_lightgbm(table: Matrix) -> np.ndarray | sp.csr_matrix:
    return table if isinstance(table, np.ndarray) else sp.csr_matrix(table)


def _usable(threads: int) -> int:
    """On macOS, torch and LightGBM each load an OpenMP of their own, and the two crash if both start threads."""
    return 1 if sys.platform == "darwin" else threads
