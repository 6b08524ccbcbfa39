"""Arranges configurations by benchmark and model. A benchmark is a data set under one split and one measure."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from gcn_runner.reports.summary import Row
from gcn_runner.results.measures import MEASURES

Key = TypeVar("Key", bound=Hashable)


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def by_model(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda row: row.labels["model"])


def varies(rows: Sequence[Row], key: str) -> bool:
    """Whether some model was run on some data set with several values of `key`."""
    groups = grouped(rows, lambda row: (row.labels["dataset"], row.labels["model"]))
    return any(len({row.labels[key] for row in own}) > 1 for own in groups.values())


def benchmarks(ranked: Sequence[Row], across: str | None = None) -> dict[str, list[Row]]:
    """The rows by their benchmark's title, still ranked. The setting `across` does not part them.

    A swept graph or split makes a new benchmark: choosing among those on validation would choose the easiest.
    """
    groups: dict[str, list[Row]] = {}
    for dataset, rows in grouped(ranked, lambda row: row.labels["dataset"]).items():
        keys = [key for key in rows[0].labels if key.startswith(("dataset.", "data_hash", "split")) and key != across]
        keys = [key for key in keys if varies(rows, key)]
        titled = defaultdict(list)
        for row in rows:
            words = [dataset, *(f"{key}={row.labels[key]}" for key in keys if row.labels[key])]
            titled[" ".join(words) + f" ({row.measure.title})" * (row.measure != MEASURES["acc"])].append(row)
        groups |= dict(sorted(titled.items()))
    return groups


def chosen(ranked: Sequence[Row]) -> Row | None:
    """The best on validation. Without validation nodes, there is no choosing among several."""
    return ranked[0] if len(ranked) == 1 or ranked[0].validation is not None else None
