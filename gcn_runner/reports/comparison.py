"""Whether the best configuration really differs from each other one."""

from collections.abc import Sequence
from typing import Any

from gcn_runner.reports.grid import grouped
from gcn_runner.reports.summary import Row, measures_text
from gcn_runner.reports.table import Percent, Table
from gcn_runner.results.statistics import half_width, independent

NOTE = (
    "The best is chosen on validation {0}. A difference is in test {0}, paired by split and seed,\n"
    "with a 95% t interval for that one comparison. On one split, it speaks of that split only."
)
TIE = "no clear difference"


def comparison_table(ranked: Sequence[Row]) -> Table:
    by_data = grouped(ranked, lambda row: (row.labels["dataset"], row.first["data"]["hash"], row.measure))
    rows = [
        {"dataset": dataset, "best": best.name, "other": other.name} | paired(best, other)
        for (dataset, *_), (best, *others) in by_data.items()
        for other in others
        if best.validation is not None
    ]
    return Table(rows, NOTE.format(measures_text(ranked)).split("\n"))


def paired(best: Row, other: Row) -> dict[str, Any]:
    """A t test of the two rows' test scores, on the splits and seeds that they share."""
    key = best.measure.test
    nothing = {"pairs": 0, "difference": None, "low": None, "high": None}
    if best.first["split"]["hash"] != other.first["split"]["hash"]:
        return nothing | {"verdict": "not comparable: other splits"}
    theirs = {(run["split"], run["seed"]): run[key] for run in other.runs if run[key] is not None}
    pairs = [
        {"split": run["split"], "gain": run[key] - theirs[run["split"], run["seed"]]}
        for run in best.runs
        if run[key] is not None and (run["split"], run["seed"]) in theirs
    ]
    gains = independent(pairs, "gain")
    if (margin := half_width(gains)) is None:
        return nothing | {"pairs": len(pairs), "verdict": "too few shared seeds"}
    mean = gains.mean()
    verdict = TIE if abs(mean) <= margin else "best is better" if mean > 0 else "best is worse"
    interval = {"difference": Percent(mean), "low": Percent(mean - margin), "high": Percent(mean + margin)}
    return {"pairs": len(pairs), **interval, "verdict": verdict}
