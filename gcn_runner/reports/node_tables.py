"""Tables with a row for each node, which may have millions of them."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from gcn_runner.files import replacing
from gcn_runner.reports.table import spreadsheet_text

Texts = Mapping[str, Sequence[str]]  # columns, by their headings


def write_node_table(path: Path, before: Texts, headings: Sequence[str], numbers: np.ndarray, after: Texts) -> None:
    """A CSV file of `numbers[rows, headings]`, between two groups of columns of text."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(spreadsheet_text, [*before, *headings, *after]))
        for row, values in enumerate(numbers):
            cells = [spreadsheet_text(column[row]) for column in before.values()]
            cells += [f"{value:.7g}" for value in values.tolist()]
            cells += [spreadsheet_text(column[row]) for column in after.values()]
            writer.writerow(cells)
