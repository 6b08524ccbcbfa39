"""Means, spreads and intervals over runs. A run is its entry in `metrics.json`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

Runs = Iterable[Mapping[str, Any]]


def independent(runs: Runs, key: str) -> np.ndarray:
    """The values that an interval rests on. Runs on one split share its luck, so several splits count once each."""
    by_split = defaultdict(list)
    for run in runs:
        if run.get(key) is not None:
            by_split[run["split"]].append(run[key])
    if len(by_split) == 1:
        return np.array(*by_split.values())
    return np.array([np.mean(values) for values in by_split.values()])


def standard_error(values: np.ndarray) -> float | None:
    return float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None


def half_width(values: np.ndarray) -> float | None:
    """Of Student's 95% interval for the mean."""
    if (error := standard_error(values)) is None:
        return None
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 0.975) * error)


def summarise(runs: list[dict[str, Any]], key: str) -> dict[str, Any]:
    """A run that diverged, or is older than `key`, has no score and is left out.

    >>> summarise([{"split": 0, "acc": acc} for acc in (0.5, 1.0, None)], "acc")["mean"]
    0.75
    """
    values = np.array([run[key] for run in runs if run.get(key) is not None])
    if not len(values):
        return dict.fromkeys(("mean", "std", "median", "ci95"))
    return {
        "mean": float(values.mean()),
        "std": float(values.std(ddof=1)) if len(values) > 1 else 0.0,
        "median": float(np.median(values)),
        "ci95": half_width(independent(runs, key)),
    }


def spread_text(summary: Mapping[str, Any]) -> str:
    """A single run has no spread to show.

    >>> spread_text({"mean": 0.815, "std": 0.006, "ci95": 0.001}), spread_text({"mean": 0.8, "std": 0, "ci95": None})
    ('81.5 ± 0.6%', '80.0%')
    """
    if summary["ci95"] is None:
        return f"{summary['mean']:.1%}"
    return f"{100 * summary['mean']:.1f} ± {100 * summary['std']:.1f}%"
