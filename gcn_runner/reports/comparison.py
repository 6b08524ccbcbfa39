"""Whether the best configuration really differs from each other one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from gcn_runner.reports.summary import Row
from gcn_runner.reports.table import Percent, Table
from gcn_runner.results.statistics import half_width, independent

NOTE = (
    "The best is chosen on validation accuracy. A difference is in test accuracy, paired by split and seed,\n"
    "with a 95% t interval for that one comparison. On one split, it speaks of that split only."
)


def comparison_table(ranked: Sequence[Row]) -> Table:
    by_data = defaultdict(list)
    for row in ranked:
        by_data[row.labels["dataset"], row.first["data"]["hash"]].append(row)
    rows = [
        {"dataset": dataset, "best": best.name, "other": other.name} | _paired(best, other)
        for (dataset, _), (best, *others) in by_data.items()
        for other in others
        if best.score("val_acc") is not None
    ]
    return Table(rows, NOTE.split("\n"))


def _paired(best: Row, other: Row) -> dict[str, Any]:
    nothing = {"pairs": 0, "difference": None, "low": None, "high": None}
    if best.first["split"]["hash"] != other.first["split"]["hash"]:
        return nothing | {"verdict": "not comparable: other splits"}
    theirs = {(run["split"], run["seed"]): run["test_acc"] for run in other.runs if not run["diverged"]}
    pairs = [
        {"split": run["split"], "gain": run["test_acc"] - theirs[run["split"], run["seed"]]}
        for run in best.runs
        if not run["diverged"] and (run["split"], run["seed"]) in theirs
    ]
    gains = independent(pairs, "gain")
    if (margin := half_width(gains)) is None:
        return nothing | {"pairs": len(pairs), "verdict": "too few shared seeds"}
    mean = gains.mean()
    verdict = "no clear difference" if abs(mean) <= margin else "best is better" if mean > 0 else "best is worse"
    interval = {"difference": Percent(mean), "low": Percent(mean - margin), "high": Percent(mean + margin)}
    return {"pairs": len(pairs), **interval, "verdict": verdict}
