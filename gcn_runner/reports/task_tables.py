"""The table of a sweep of any other task than training. It has a line for each job."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gcn_runner.reports import published
from gcn_runner.reports.experiments import dataset_order
from gcn_runner.reports.scores import score_cell
from gcn_runner.reports.table import Table
from gcn_runner.results.metrics import DEFAULT_PROBLEM
from gcn_runner.results.record import observations
from gcn_runner.results.statistics import summarise
from gcn_runner.results.tasks import Description, Karate, Spectrum, Timing
from gcn_runner.targets.catalog import measures_of

TABLE1_COUNTS = ("self_loops", "isolated", "unlabelled", "classes", "features", "train", "val", "test")
NOT_LABELS = ("dataset.edges", "resume")  # the first has a column of its own, and the second changes nothing


def table1(descriptions: Sequence[Description]) -> Table:
    lines = []
    for description in sorted(descriptions, key=lambda description: dataset_order(description.dataset)):
        line: dict[str, Any] = {
            "dataset": description.dataset,
            "nodes": description.nodes,
            "edges": description.edges,
            "published_edges": published.figure_for(description.dataset, published.EDGES),
        }
        lines.append(line | {count: getattr(description, count, None) for count in TABLE1_COUNTS})
    notes = [
        "Our edges are distinct pairs of different nodes. The published counts are half the entries of the",
        "files' neighbour lists, which hold some pairs more than once, and self-loops.",
        published.SOURCE,
    ]
    return Table(lines, notes, headings={"val": "Validation", "self_loops": "Self-loops"})


def varied_settings(result: Timing | Karate, among: Sequence[Timing | Karate]) -> dict[str, str]:
    """A job's value of each typed setting in which the jobs differ."""
    typed = {key for other in among for key in other.overrides}
    values = {}
    for key in sorted(typed.difference(NOT_LABELS)):
        if len({other.overrides.get(key) for other in among}) > 1:
            values[key] = result.overrides.get(key, "")
    return values


def scaling(timings: Sequence[Timing]) -> Table:
    lines = []
    for timing in sorted(timings, key=lambda timing: timing.edges):
        line = {
            **varied_settings(timing, timings),
            "dataset": timing.dataset,
            "model": timing.model,
            "K": timing.K,
            "device": timing.device,
            "nodes": timing.nodes,
            "edges": timing.edges,
            "seconds_per_epoch": timing.seconds_per_epoch,
            "ns_per_edge": 1e9 * timing.seconds_per_epoch / max(1, timing.edges),
        }
        lines.append(line)
    note = "An epoch is a forward pass, a backward pass and an Adam step, with every node a target."
    return Table(lines, [note], headings={"ns_per_edge": "Nanoseconds per edge"})


def karate(results: Sequence[Karate]) -> Table:
    measure = measures_of(DEFAULT_PROBLEM)[0]
    mean_column = f"{measure.field}_mean"
    std_column = f"{measure.field}_std"
    lines = []
    for result in results:
        spread = summarise(observations(result.runs, measure.field))
        line = {
            **varied_settings(result, results),
            "dataset": result.dataset,
            "first_seed": result.runs[0].seed,
            "runs": len(result.runs),
            "steps": result.epochs,
            mean_column: score_cell(measure, spread.mean),
            std_column: score_cell(measure, spread.std),
        }
        lines.append(line)
    title = measure.title.capitalize()
    has_deviations = any(len(result.runs) > 1 for result in results)
    return Table(
        lines,
        notes=[f"{title} is on the nodes not trained on. The figures show the first row's first seed."],
        csv_only=[] if has_deviations else [std_column],
        headings={mean_column: title, std_column: "Deviation"},
    )


def spectra(by_folder: Mapping[Path, Spectrum]) -> Table:
    lines = []
    for folder, spectrum in by_folder.items():
        line = {
            "dataset": spectrum.dataset,
            "lambda_max": spectrum.lambda_max,
            "lambda_max_self_loops": spectrum.lambda_max_self_loops,
            "labels_mean_frequency": spectrum.labels.mean_frequency if spectrum.labels else None,
            "folder": folder.name,
        }
        lines.append(line)
    return Table(lines, headings={"lambda_max": "λmax", "lambda_max_self_loops": "λmax with self-loops"})
