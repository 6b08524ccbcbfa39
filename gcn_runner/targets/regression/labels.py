"""Reads numbers for each node: `[nodes, columns]`, float64, in the user's units, with NaN for a blank."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gcn_runner.data.features import too_large
from gcn_runner.data.labels import LabelArray, LabelReader, Labels, texts
from gcn_runner.data.limits import LARGEST_VALUE
from gcn_runner.data.wording import Place, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.targets.labels import AS_CLASSES, AS_LINKS

if TYPE_CHECKING:
    from gcn_runner.data.readers.tables.label_table import LabelTable

FEW_VALUES = 8  # among fewer, a feature may have the order of the labels by chance


@dataclass(frozen=True)
class NumberReader(LabelReader):
    """With `log`, each number must have a log(1 + y)."""

    log: bool = False

    def from_table(self, table: "LabelTable", notes: list[str]) -> Labels:
        columns = []
        for column in table.columns:
            values, unread = table.numbers(column)
            cell = partial(table.cell_at, column=column)
            if unread.any():
                cure = "Mend or blank the cell, or add it to dataset.unlabelled."
                if unread.sum() > np.count_nonzero(~np.isnan(values)):
                    cure = f"Write plain numbers, with no units, in a column each. {AS_CLASSES}"
                raise UserError(f"{cell(int(unread.argmax()))} is not a number.\n{cure}")
            self._check(values, table.title_of(column), cell)
            columns.append(values)
        return Labels(np.column_stack(columns), table.names)

    def from_array(self, array: LabelArray, notes: list[str]) -> Labels:
        matrix = array.matrix("a number, or a row of them,")
        if matrix.dtype.kind in "US":
            first = quoted(texts(matrix[0])[0])
            raise UserError(f"{array.title} holds text, such as {first}, and not numbers.\n{AS_CLASSES}")
        width = matrix.shape[1]
        if width == 1 and len(array.names) > 1:
            raise UserError(f"{array.title} has the classes {some(array.names, 3)}, and not numbers.\n{AS_CLASSES}")
        values = matrix.astype(np.float64)
        for column in range(width):
            title = array.title if width == 1 else f"Column {column} of {array.title}"
            self._check(values[:, column], title, _entry_of(array, values, column))
        numbered = ("y",) if width == 1 else tuple(f"y{column}" for column in range(width))
        return Labels(values, array.column_names(width) or numbered)

    def _check(self, values: np.ndarray, title: str, cell: Place) -> None:
        """`cell` names a row's place and its value."""
        if too_large(values).any():
            row = int(too_large(values).argmax())
            raise UserError(f"{cell(row)} is not within ±{LARGEST_VALUE:g}.\nMend it, or blank it if it is not known.")
        if self.log and (values <= -1).any():
            row = int((values <= -1).argmax())
            raise UserError(
                f"{cell(row)} is not above -1, so it has no log(1 + y).\n"
                "Set problem.scale=standard, or blank it if it is not known."
            )
        if not self.for_training:
            return
        known = np.flatnonzero(~np.isnan(values))
        if not len(known):
            raise UserError(f"{title} has no labels.\nGive some nodes a number. {AS_LINKS}")
        if np.ptp(values[known]) == 0:
            raise UserError(
                f"{cell(int(known[0]))} is also the number of every other labelled node.\n"
                "A constant leaves nothing to learn. Predict a column that varies."
            )

    def blank(self, count: int) -> Labels:
        return Labels(np.empty((count, 0)), ())

    def advice_without_column(self, table: "LabelTable") -> str:
        return "Set dataset.label to the column of numbers to predict, or to a list of them."

    def advice_without_labels(self) -> str:
        return AS_LINKS

    def is_copy(self, feature: np.ndarray, labels: np.ndarray, ordered: bool) -> bool:
        """A label in other units, or on another scale, has the same order or the reverse."""
        return ordered and any(_have_one_order(feature, column) for column in labels.T)


def _entry_of(array: LabelArray, values: np.ndarray, column: int) -> Callable[[int], str]:
    if values.shape[1] == 1:
        return lambda node: f"{array.place(node)}, {values[node, column]:g},"
    return lambda node: f"{array.title}[{node}, {column}], {values[node, column]:g},"


def _have_one_order(feature: np.ndarray, label: np.ndarray) -> bool:
    known = ~np.isnan(feature) & ~np.isnan(label)
    feature = feature[known]
    label = label[known]
    if min(len(np.unique(feature)), len(np.unique(label))) < FEW_VALUES:
        return False
    # Rounding may make labels share a value of the feature, so ties are put in the order that is being tested.
    return any((np.diff(signed[np.lexsort((signed, feature))]) >= 0).all() for signed in (label, -label))
