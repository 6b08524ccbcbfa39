"""The scores in `metrics.json`."""

from typing import Any

import numpy as np

from gcn_runner.data.graph import Graph, Split
from gcn_runner.results.statistics import summarise


def scores(
    runs: list[dict[str, Any]], tests: list[dict[str, Any]], graph: Graph, splits: list[Split]
) -> dict[str, Any]:
    counts = np.array([np.bincount(graph.labels[split.test], minlength=len(graph.classes)) for split in splits])
    finished = [test for test in tests if test]
    means = {
        name: np.mean([test[key] for test in finished], axis=0).tolist() if finished else [None] * counts.shape[1]
        for name, key in (("precision", "precision"), ("recall", "recall"), ("f1", "class_f1"))
    } | {"test_nodes": counts.mean(axis=0).tolist()}
    return {
        **{key: summarise(runs, key) for key in ("test_acc", "val_acc", "train_acc", "test_f1", "test_roc_auc")},
        "majority_acc": float(np.mean(counts.max(axis=1) / counts.sum(axis=1))),
        "per_class": {name: {key: means[key][i] for key in means} for i, name in enumerate(graph.classes)},
        "stopped_early": sum(run["stopped_early"] for run in runs),
        "diverged": sum(run["diverged"] for run in runs),
    }
