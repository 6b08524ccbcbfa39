"""The label columns of a node table, as a `LabelReader` gets them. All values are by row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gcn_runner.data.advice import label_columns
from gcn_runner.data.readers.tables import cells
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv


@dataclass(frozen=True, eq=False)
class LabelTable:
    """
    Attributes:
        columns: The label columns of `sheet`. There may be none.
        others: The columns that would be features.
        first_rows: For each row, the first row of its node. That one carries the node's labels.
        has_treatment: Whether a saved run has settled what the columns are for.
    """

    sheet: Sheet
    columns: Sequence[int]
    others: Sequence[int]
    first_rows: np.ndarray
    dataset: Csv
    has_treatment: bool = False

    blank: ClassVar[str] = "a blank"

    @property
    def rows(self) -> int:
        return self.sheet.rows

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.sheet.title(column) for column in self.columns)

    @property
    def title(self) -> str:
        if len(self.columns) == 1:
            return self.title_of(self.columns[0])
        return f"The table {self.sheet.path}, in {some(self.names, 3)},"

    def title_of(self, column: int) -> str:
        return f"Column {quoted(self.sheet.title(column))} of {self.sheet.path}"

    def place(self, row: int) -> str:
        return self.sheet.place(row)

    def cell_at(self, row: int, column: int) -> str:
        """The start of a message about one cell."""
        return f"{self.place(row)}: {quoted(self.sheet.cell(row, column))} in column {quoted(self.sheet.title(column))}"

    def texts(self, column: int) -> tuple[list[str], np.ndarray]:
        """A column's different texts, and each row's position among them. One that means no label is ""."""
        texts, codes = self.sheet.distinct(column)
        return ["" if text in self.dataset.unlabelled else text for text in texts], codes

    def numbers(self, column: int) -> cells.Reading:
        """A column read as features are. A cell that means no label is NaN."""
        beside = [other for other in (*self.columns, *self.others) if other != column]
        reading = cells.numbers_beside(self.sheet, column, beside, self.dataset.decimal)
        if not self.dataset.unlabelled:
            return reading
        texts, codes = self.texts(column)
        is_blank = np.array([not text for text in texts])[codes]
        return cells.Reading(np.where(is_blank, np.nan, reading.values), reading.unread & ~is_blank)

    def is_categorical(self, column: int) -> bool:
        """Whether the user has said that the column holds names, whatever they look like."""
        return column in self.sheet.find_all(self.dataset.categorical)

    @property
    def may_hide_labels(self) -> bool:
        """Whether labels were sought, and one of the other columns could hold them."""
        return self.dataset.label is not None and not self.has_treatment and len(self.few_valued()) == 1

    def lacks_labels(self, cure: str) -> UserError:
        return self.sheet.lacks("label column", cure)

    def few_valued(self) -> list[str]:
        """The names of the other columns that have a few values, which repeat."""
        return [self.sheet.title(column) for column in label_columns.few_valued(self.sheet, self.others)]

    def pieces(self) -> Iterator[list[str]]:
        """The names of each group of 0/1 columns that may belong together as a label, the likeliest first."""
        for group in label_columns.pieces(self.sheet, sorted([*self.columns, *self.others])):
            yield [self.sheet.title(column) for column in group]
