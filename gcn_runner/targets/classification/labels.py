"""Reads one class for each node: `[nodes]`, int64, a position among the classes or `UNLABELLED`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gcn_runner.data.advice.spelling import lookalikes
from gcn_runner.data.graph import UNLABELLED
from gcn_runner.data.labels import LabelArray, LabelReader, Labels, texts
from gcn_runner.data.wording import Place, natural, some
from gcn_runner.errors import UserError
from gcn_runner.targets.classification import doubts
from gcn_runner.targets.labels import AS_LINKS, AS_NUMBERS, AS_SEVERAL, doubt_blank_words, label_setting

if TYPE_CHECKING:
    from gcn_runner.data.readers.tables.label_table import LabelTable


@dataclass(frozen=True)
class ClassReader(LabelReader):
    def from_table(self, table: "LabelTable", notes: list[str]) -> Labels:
        if len(table.columns) > 1:
            raise UserError(
                f"dataset.label names {len(table.columns):,} columns, and a class is in one.\n{AS_SEVERAL} {AS_NUMBERS}"
            )
        (column,) = table.columns
        labels = _from_names(*table.texts(column))
        are_declared = table.is_categorical(column)
        if not are_declared:
            doubts.refuse_lists_and_fractions(labels, table.place)
        notes += lookalikes(labels.names, "classes")
        notes += doubt_blank_words(labels.names, "a class")
        if self.for_training:
            doubts.refuse_piece_of_label(table, labels)
            offer = _offer(table) or "Set dataset.label to the column of classes."
            doubts.require_classes(labels, table, offer)
            if not are_declared:
                declaration = f"add dataset.categorical=[{table.names[0]}]"
                notes += doubts.doubt_numbers(labels, table.title, declaration)
        return labels

    def from_array(self, array: LabelArray, notes: list[str]) -> Labels:
        """From numbers, text or one-hot rows. A negative number or NaN is no label."""
        matrix = array.matrix("one class")
        values = matrix[:, 0] if matrix.shape[1] == 1 else _from_one_hot(matrix, array.title)
        distinct, codes = np.unique(values, return_inverse=True)
        if values.dtype.kind in "US":
            labels = _from_names([name.strip() for name in texts(distinct)], codes)
            doubts.refuse_lists_and_fractions(labels, array.place)
        else:
            labels = _from_numbers(distinct, codes, array.names, array.place)
        if self.for_training and not array.is_built_in:
            doubts.require_classes(labels, array)
            notes += doubts.doubt_numbers(labels, array.title, "number them 0, 1, 2 and so on")
        return labels

    def blank(self, count: int) -> Labels:
        return Labels(np.full(count, UNLABELLED, np.int64), ())

    def advice_without_column(self, table: "LabelTable") -> str:
        pieces = next(table.pieces(), None)
        if pieces is None:
            return _offer(table) or super().advice_without_column(table)
        return (
            f"If {some(pieces)} are a one-hot label, with a column for each class, put each node's one class in a "
            f"column named label in their place. If a node may have several, add problem=multilabel "
            f"{label_setting(pieces)}. If not, set dataset.label to another."
        )

    def advice_without_labels(self) -> str:
        return AS_LINKS

    def advice_on_repeated_ids(self) -> str:
        return "If each row gives it another label, add problem=multilabel."

    def is_copy(self, feature: np.ndarray, labels: np.ndarray, ordered: bool) -> bool:
        return doubts.gives_class_away(feature, labels, ordered)


def _offer(table: "LabelTable") -> str:
    candidates = table.few_valued()
    if len(candidates) != 1:
        return ""
    return f"Set dataset.label={candidates[0]} if that holds the classes."


def _from_names(names: Sequence[str], codes: np.ndarray) -> Labels:
    """Node i has the label `names[codes[i]]`, and "" is no label."""
    classes = sorted(set(names) - {""}, key=natural)
    positions = {name: position for position, name in enumerate(classes)}
    label_of_name = np.array([positions.get(name, UNLABELLED) for name in names], np.int64)
    return Labels(label_of_name[codes], tuple(classes))


def _from_numbers(distinct: np.ndarray, codes: np.ndarray, names: Sequence[str], place: Place) -> Labels:
    """Node i has the class number `distinct[codes[i]]`. The classes are the numbers that occur."""
    known = distinct >= 0
    bad = known & (np.isinf(distinct) | (distinct != np.floor(distinct)))
    if bad.any():
        node = int(bad[codes].argmax())
        raise UserError(f"{place(node)} is {distinct[codes[node]]:g}, which is not a class number.\n{AS_NUMBERS}")
    numbers = [int(number) for number in distinct[known]]
    positions = np.where(known, np.cumsum(known) - 1, UNLABELLED).astype(np.int64)
    names_every_class = len(set(names)) == len(names) > max(numbers, default=0)
    classes = [names[number] if names_every_class else str(number) for number in numbers]
    return Labels(positions[codes], tuple(classes))


def _from_one_hot(rows: np.ndarray, title: str) -> np.ndarray:
    if rows.dtype.kind in "US" or not np.isin(rows, (0, 1)).all():
        raise UserError(
            f"{title} has {rows.shape[1]} values for each node, and not one class.\n{AS_NUMBERS} {AS_SEVERAL}"
        )
    counts = rows.sum(axis=1)
    if (counts > 1).any():
        node = int((counts > 1).argmax())
        raise UserError(f"{title} puts node {node} in {int(counts[node])} classes.\n{AS_SEVERAL}")
    return np.where(counts == 1, rows.argmax(axis=1), UNLABELLED)
