"""The tables of the presets for Kipf and Welling's paper. They show whatever was run, however a sweep was narrowed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gcn_runner.reports import published
from gcn_runner.reports.rows import Row, grouped, measure_titles
from gcn_runner.reports.scores import PART_NAMES, score_cell
from gcn_runner.reports.table import Number, Table
from gcn_runner.targets.measure import Measure

Line = dict[str, Any]

PROTOCOL_KEYS = ("train", "tune", "model.", "split.")  # how their names start
DEPTH_KEYS = ("model.residual", "model.layers")
TABLE2_COLUMNS = (
    "dataset",
    "method",
    "runs",
    "ours",
    "std_error",
    "seconds_per_run",
    "published",
    "published_error",
    "published_seconds",
    "note",
)


def place(item: Any, order: Sequence[Any]) -> int:
    """Its position in `order`. Those that are not in it come last."""
    return order.index(item) if item in order else len(order)


def dataset_order(name: str) -> tuple[int, str]:
    return place(name, published.DATASETS), name


def by_dataset(rows: Sequence[Row]) -> list[Row]:
    """In the paper's order of data sets, and within each as they came."""
    return sorted(rows, key=lambda row: dataset_order(row.dataset))


def departures(rows: Sequence[Row], standard: str = "the paper's protocol", swept: Sequence[str] = ()) -> list[str]:
    """A note on any setting that the user has changed. Those that the experiment has `swept` are its own."""
    typed = {key for row in rows for key in row.metrics.overrides} - set(swept)
    changed = sorted(key for key in typed if key.startswith(PROTOCOL_KEYS))
    if not changed:
        return []
    return [f"Changed from {standard}: {', '.join(changed)}."]


def table2(rows: Sequence[Row]) -> Table:
    lines = []
    for dataset, on_dataset in grouped(by_dataset(rows), lambda row: row.dataset).items():
        rerun = {_baseline_of(row) for row in on_dataset}
        for method, figures in published.BASELINES.items():
            figure = _published_score(on_dataset[0], figures)
            if figure and method not in rerun:
                lines.append(
                    {"dataset": dataset, "method": method, "published": figure, "note": "published, not rerun"}
                )
        lines += [_table2_line(row) for row in sorted(on_dataset, key=lambda row: row.name)]
    lines.append({"dataset": "NELL", "note": "not run"})
    splits_note = "Random splits are ours, not the paper's, and their standard error is over splits."
    return Table(
        [dict.fromkeys(TABLE2_COLUMNS) | line for line in lines],
        notes=[*departures(rows), splits_note, published.SOURCE],
        headings={"std_error": "Standard error"},
    )


def _baseline_of(row: Row) -> str | None:
    """The baseline of Table 2 that the row reruns, if any."""
    if row.metrics.split.name != "public":
        return None
    return published.RERUN_AS.get(row.model)


def _table2_line(row: Row) -> Line:
    measure = row.metrics.default_measure
    split = row.metrics.split
    line: Line = {
        "dataset": row.dataset,
        "method": row.name,
        "runs": len(row.runs),
        "ours": score_cell(measure, row.spread(measure.test).mean),
        "std_error": score_cell(measure, row.standard_error(measure.test)),
        "seconds_per_run": row.seconds_per_run,
        "note": f"{split.count} {split.name} split(s)",
    }
    if baseline := _baseline_of(row):
        line["published"] = _published_score(row, published.BASELINES[baseline])
    if row.model == "gcn" and split.name == "public":
        line["published"] = _published_score(row, published.TABLE3["gcn", None])
        line["published_seconds"] = published.figure_for(row.dataset, published.GCN_SECONDS)
    if row.model == "gcn" and split.name == "random":
        line["published"] = _published_score(row, published.RANDOM_SPLITS)
        line["published_error"] = _published_score(row, published.RANDOM_SPLITS_ERROR)
    return line


def table3(rows: Sequence[Row]) -> Table:
    in_papers_order = sorted(rows, key=lambda row: place((row.model, row.metrics.K), list(published.TABLE3)))
    lines = [_table3_line(row) for row in by_dataset(in_papers_order)]
    verdicts = [line["agrees"] for line in lines if line["agrees"]]
    rule = "within 0.5 points, or three standard errors of the difference"
    agreement = f"{verdicts.count('yes')} of {len(verdicts)} cells agree: {rule}."
    return Table(lines, [agreement, *departures(rows), published.SOURCE], headings={"std": "Deviation"})


def _table3_line(row: Row) -> Line:
    measure = row.metrics.default_measure
    ours = row.spread(measure.test)
    figure = None
    if row.metrics.split.name == "public":
        figure = _published_score(row, published.TABLE3.get((row.model, row.metrics.K)))
    verdict = None
    if figure is not None and ours.mean is not None and ours.std is not None:
        verdict = "yes" if published.agrees(100 * ours.mean, 100 * ours.std, row.scored, 100 * figure) else "no"
    return {
        **row.labels,
        "runs": len(row.runs),
        "ours": score_cell(measure, ours.mean),
        "std": score_cell(measure, ours.std),
        "median": score_cell(measure, ours.median),
        "stopped_early": row.stopped_early,
        "published": figure,
        "agrees": verdict,
    }


def _published_score(row: Row, percentages: Sequence[float] | None) -> Number | None:
    """The figure for the row's data set, if the row has the paper's measure."""
    measure = row.metrics.default_measure
    percentage = published.figure_for(row.dataset, percentages)
    if percentage is None or measure.key != published.MEASURE:
        return None
    return score_cell(measure, round(percentage / 100, 4))


class Depth(NamedTuple):
    residual: bool
    layers: int


def depth_of(row: Row) -> Depth:
    model = row.metrics.settings["model"]
    return Depth(model["residual"], model["layers"])


def depth(rows: Sequence[Row]) -> Table:
    measure = rows[0].metrics.default_measure
    lines = []
    for row in by_dataset(sorted(rows, key=depth_of)):
        residual, layers = depth_of(row)
        line: Line = {key: label for key, label in row.labels.items() if key not in DEPTH_KEYS}
        line["residual"] = "yes" if residual else "no"
        line["layers"] = layers
        for part in ("train", "test"):
            score = f"{part}_{measure.field}"
            line[score] = score_cell(measure, row.spread(score).mean)
            line[f"{part}_error"] = score_cell(measure, row.standard_error(score))
        lines.append(line)
    headings = _score_headings([measure]) | {"train_error": "Standard error", "test_error": "Standard error"}
    return Table(lines, ["Means and standard errors over the folds."], headings=headings)


def filters(rows: Sequence[Row]) -> Table:
    measure = rows[0].metrics.default_measure
    other_measures = list(dict.fromkeys(row.measure for row in rows if row.measure != measure))
    lines = []
    for row in by_dataset(rows):
        test = row.spread(measure.test)
        line: Line = {
            **row.labels,
            "protocol": row.metrics.settings["train"]["name"],
            "runs": len(row.runs),
            measure.val: score_cell(measure, row.spread(measure.val).mean),
            measure.test: score_cell(measure, test.mean),
            "ci95": score_cell(measure, test.ci95),
            "parameters": row.metrics.parameters,
            "seconds_per_run": row.seconds_per_run,
        }
        for other in other_measures:
            line[other.val] = score_cell(other, row.spread(other.val).mean)
            line[other.test] = score_cell(other, row.spread(other.test).mean)
        lines.append(line)
    note = (
        f"Ranked by validation {measure_titles(rows)}. ci95 is half the 95% interval of the mean test {measure.title}."
    )
    return Table(lines, [note], headings=_score_headings([measure, *other_measures]) | {"ci95": "± (95%)"})


def _score_headings(measures: Sequence[Measure]) -> dict[str, str]:
    headings = {}
    for measure in measures:
        for part, name in PART_NAMES.items():
            headings[f"{part}_{measure.field}"] = f"{name.capitalize()} {measure.title}"
    return headings
