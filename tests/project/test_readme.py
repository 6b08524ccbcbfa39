"""The accuracies in the README's tables, read from the README. `pytest -m figures` trains them all again."""

import re
from typing import NamedTuple

import pytest
from command import ROOT

from gcn_runner.reports import published
from gcn_runner.reports.records import PRESETS

README = (ROOT / "README.md").read_text("utf-8")
CELL = re.compile(r"(?P<ours>\d+\.\d+) \((?P<published>\d+\.\d+)\)(, (?P<seeds>\d+) seeds)?")
# In points. The seeds are the same, but another processor rounds differently, which may stop a run at another epoch.
TOLERANCE = 0.5


class Figure(NamedTuple):
    model: str  # with its settings, as in `cheb K=2`
    dataset: str
    seeds: int
    ours: float
    published: float

    @property
    def words(self):
        return [*f"model={self.model}".split(), f"dataset={self.dataset}", f"runs={self.seeds}"]


def cells_of(line):
    return [cell.strip(" `") for cell in line.strip("|").split("|")]


def figures_in(text):
    """Those of each table whose columns are Model, Seeds, and data sets."""
    figures = []
    for table in re.findall(r"^\| Model \| Seeds \|.*?\n\n", text, re.DOTALL | re.MULTILINE):
        header, _, *rows = table.strip().splitlines()
        _, _, *datasets = cells_of(header.lower())
        for model, usual_seeds, *cells in map(cells_of, rows):
            for dataset, cell in zip(datasets, map(CELL.fullmatch, cells), strict=True):
                seeds = int(cell["seeds"] or usual_seeds)
                figures.append(Figure(model, dataset, seeds, float(cell["ours"]), float(cell["published"])))
    return figures


FIGURES = figures_in(README)


def test_no_figure_stands_where_it_would_go_unchecked():
    assert len(FIGURES) == len(CELL.findall(README)) > 0


def test_the_published_figures_are_those_that_the_presets_quote():
    for figure in FIGURES:
        model, _, order = figure.model.partition(" K=")
        if table3_row := published.TABLE3.get((model, int(order) if order else None)):
            quoted = table3_row[published.DATASETS.index(figure.dataset)]
        else:
            records = PRESETS["records"]
            quoted = float(records.figures[model].split()[records.datasets.index(figure.dataset)].partition("±")[0])
        assert figure.published == quoted, figure


@pytest.mark.figures
@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: f"{figure.model}-{figure.dataset}".replace(" K=", ""))
def test_training_gives_the_figure(gcn, planetoid_dir, figure):
    metrics = gcn(*figure.words, "save_weights=false").json()
    assert (len(metrics["runs"]), metrics["diverged"]) == (figure.seeds, 0)
    assert 100 * metrics["test_acc"]["mean"] == pytest.approx(figure.ours, abs=TOLERANCE)


@pytest.mark.figures
def test_table_3_agrees_in_as_many_cells_as_the_readme_says(gcn, planetoid_dir):
    claimed = int(re.search(r"All (\d+) cells \*agree\*", README)[1])
    assert [row["agrees"] for row in gcn("experiment=table3").rows("table3.csv")] == ["yes"] * claimed
