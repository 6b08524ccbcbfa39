"""Arranges rows by benchmark and by contender.

A *benchmark* is a data set under one split, one problem and one measure. A *contender* is what gets a line of its own
in a study: a model or, in an ablation, each variant of a model.
"""

from collections.abc import Iterable, Sequence

from gcn_runner.reports.rows import Row, grouped
from gcn_runner.reports.table import NUMBER
from gcn_runner.targets.measure import Measure

BENCHMARK_KEYS = ("dataset.", "data_hash", "split", "problem")  # how their names start

Benchmarks = dict[str, list[Row]]  # by title
Column = dict[str, Row]  # each contender's chosen configuration on one benchmark


def by_model(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda row: row.model)


def values_of(rows: Iterable[Row], key: str) -> set[str]:
    return {row.labels[key] for row in rows}


def varies(rows: Sequence[Row], key: str) -> bool:
    """Whether some model was run on some data set with several values of `key`."""
    groups = grouped(rows, lambda row: (row.dataset, row.model))
    return any(len(values_of(group, key)) > 1 for group in groups.values())


def usual_measure(rows: Sequence[Row]) -> Measure:
    """The one that a benchmark's title does not name."""
    return rows[0].metrics.default_measure


def benchmarks(ranked: Sequence[Row], across: str | None = None) -> Benchmarks:
    """The rows of each, still ranked. The setting `across` does not part them.

    A swept graph or split makes a new benchmark: choosing among those on validation would choose the easiest.
    """
    keys = [key for key in ranked[0].labels if key.startswith(BENCHMARK_KEYS) and key != across]
    by_title: Benchmarks = {}
    for rows in grouped(ranked, lambda row: row.dataset).values():
        parting_keys = [key for key in keys if varies(rows, key)]
        on_this_dataset: Benchmarks = {}
        for row in rows:
            words = [row.dataset, *row.words_for(parting_keys)]
            if row.measure.title != usual_measure(ranked).title:
                words.append(f"({row.measure.title})")
            on_this_dataset.setdefault(" ".join(words), []).append(row)
        by_title |= sorted(on_this_dataset.items())
    return by_title


def chosen(ranked: Sequence[Row]) -> Row | None:
    """The best on validation. Without validation items, there is no choosing among several."""
    best = ranked[0]
    if len(ranked) > 1 and best.validation.mean is None:
        return None
    return best


def ablated_keys(by_title: Benchmarks) -> dict[str, list[str]]:
    """The settings that tell each model's variants apart. There are none unless the study is an ablation.

    It is one if it has a single model, or if all the settings that it varies are switches.
    """
    values: dict[tuple[str, str], set[str]] = {}  # by model and key, for each key that varies on some benchmark
    models = set()
    for rows in by_title.values():
        for model, configurations in by_model(rows).items():
            models.add(model)
            for key in configurations[0].labels:
                tried = values_of(configurations, key)
                if len(tried) > 1 and key != "configuration":  # a hash, which differs on every benchmark
                    values.setdefault((model, key), set()).update(tried)
    if len(models) > 1 and not all(map(_is_switch, values.values())):
        return {}
    keys: dict[str, list[str]] = {}
    for model, key in values:
        keys.setdefault(model, []).append(key)
    return keys


def column_of(ranked: Sequence[Row], ablated: dict[str, list[str]]) -> Column:
    by_contender = grouped(ranked, lambda row: row.name_by(ablated.get(row.model, [])))
    column = {}
    for contender, rows in by_contender.items():
        if row := chosen(rows):
            column[contender] = row
    return column


def _is_switch(values: set[str]) -> bool:
    """Whether a setting chooses among named ways, or turns something off, and is not an amount to tune.

    >>> [_is_switch(values) for values in ({"true", "false"}, {"0.0", "0.01"}, {"", "50"}, {"2", "5"})]
    [True, True, True, False]
    """
    amounts = [value for value in values if NUMBER.fullmatch(value) and float(value) != 0]
    return len(amounts) < 2
