"""The link prediction table of Kipf and Welling, 2016 (arXiv 1611.07308), beside ours."""

from collections.abc import Sequence

from gcn_runner.reports import published
from gcn_runner.reports.experiments import Line, by_dataset, departures
from gcn_runner.reports.rows import Row
from gcn_runner.reports.scores import score_cell
from gcn_runner.reports.table import Table
from gcn_runner.targets.links.measures import AVERAGE_PRECISION, ROC_AUC

NAME = "links"
FIGURES = {  # in percent, in the order of `published.DATASETS`
    ("gae", ROC_AUC): (91.0, 89.5, 96.4),
    ("gae", AVERAGE_PRECISION): (92.0, 89.9, 96.5),
    ("vgae", ROC_AUC): (91.4, 90.8, 94.4),
    ("vgae", AVERAGE_PRECISION): (92.6, 92.0, 94.7),
}
SOURCE = "Test scores in percent, as means over the splits. Published figures are from Kipf and Welling (2016)."


def table(rows: Sequence[Row]) -> Table:
    lines = [_line(row) for row in by_dataset(rows)]
    headings = {}
    for measure in (ROC_AUC, AVERAGE_PRECISION):
        headings[measure.test] = measure.title
        headings[f"{measure.field}_error"] = "Standard error"
        headings[f"published_{measure.field}"] = "Published"
    return Table(lines, [*departures(rows), SOURCE], headings=headings)


def _line(row: Row) -> Line:
    line: Line = {**row.labels, "runs": len(row.runs)}
    for measure in (ROC_AUC, AVERAGE_PRECISION):
        percentage = published.figure_for(row.dataset, FIGURES.get((row.model, measure)))
        share = None if percentage is None else round(percentage / 100, 4)
        line[measure.test] = score_cell(measure, row.spread(measure.test).mean)
        line[f"{measure.field}_error"] = score_cell(measure, row.standard_error(measure.test))
        line[f"published_{measure.field}"] = score_cell(measure, share)
    return line
