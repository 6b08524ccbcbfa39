"""Reads several labels for each node: `[nodes, labels]`, int8, of 0 and 1. An unlabelled node has a row of -1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gcn_runner.data.advice.spelling import lookalikes
from gcn_runner.data.graph import UNLABELLED, is_labelled
from gcn_runner.data.labels import LabelArray, LabelReader, Labels, texts
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.wording import Caution, natural, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.targets.labels import AS_CLASSES, AS_LINKS, AS_NUMBERS, doubt_blank_words, label_setting
from gcn_runner.targets.multilabel import lists

if TYPE_CHECKING:
    from gcn_runner.data.readers.tables.label_table import LabelTable

BYTES_PER_ANSWER = 4  # while the matrix is made
FEW_LABELS = 10  # so few may be labels, however rare they are
FEW_MEMBERS = 8  # among fewer, a feature may match a label by chance


@dataclass(frozen=True)
class MembershipReader(LabelReader):
    merges_rows: ClassVar[bool] = True

    def from_table(self, table: "LabelTable", notes: list[str]) -> Labels:
        """From a list in each cell of one column, or from a 0/1 column for each label. A node's rows add up."""
        if _has_lists(table):
            by_row = _from_cells(*table.texts(table.columns[0]), table)
            notes += lookalikes(by_row.names, "labels")
            notes += doubt_blank_words(by_row.names, "one of the labels")
        else:
            by_row = _from_columns(table)
        labels = Labels(_merged(by_row.values, table.first_rows), by_row.names)
        return self._checked(labels, table.title, notes)

    def from_array(self, array: LabelArray, notes: list[str]) -> Labels:
        """From a matrix with a column for each label, or from a vector of texts or of label numbers."""
        matrix = array.matrix("a row of 0 and 1")
        if matrix.shape[1] > 1:
            labels = _from_matrix(matrix, array)
        else:
            distinct, codes = np.unique(matrix[:, 0], return_inverse=True)
            labels = _from_cells(_as_cells(distinct, array), codes, array)
        return self._checked(labels, array.title, notes)

    def _checked(self, labels: Labels, title: str, notes: list[str]) -> Labels:
        if not self.for_training:
            return labels
        answers = labels.values[is_labelled(labels.values)]
        members = answers.sum(axis=0)
        if not members.any():
            raise UserError(f"{title} has no labels.\nGive some nodes their labels. {AS_LINKS}")
        is_constant = (members == 0) | (members == len(answers))
        if is_constant.all():
            raise UserError(f"{title} gives every labelled node the same labels.\nThat leaves nothing to learn.")
        if np.count_nonzero(members) > max(FEW_LABELS, members.sum() / 2):
            raise UserError(
                f"{title} has labels that hardly repeat, such as {quoted(labels.names[0])}.\n"
                f"Put ; between a node's labels, or set dataset.label to another column. {AS_NUMBERS}"
            )
        if is_constant.any():
            names = some(labels.names[label] for label in np.flatnonzero(is_constant))
            notes.append(Caution(f"All labelled nodes or none have these labels, so they cannot be learned: {names}."))
        if (answers.sum(axis=1) == 1).all():
            notes.append(Caution(f"{title} gives each node one label. Put ; between several. {AS_CLASSES}"))
        return labels

    def blank(self, count: int) -> Labels:
        return Labels(np.empty((count, 0), np.int8), ())

    def advice_without_column(self, table: "LabelTable") -> str:
        pieces = next(table.pieces(), None)
        if pieces:
            return f"If {some(pieces)} are the labels, set {label_setting(pieces)}."
        return "Set dataset.label to the column of lists, or to a list of 0/1 columns."

    def advice_without_labels(self) -> str:
        return AS_LINKS

    def is_copy(self, feature: np.ndarray, labels: np.ndarray, ordered: bool) -> bool:
        """Whether a feature has two values, which say who has one of the labels."""
        flags = feature == feature[0]
        if not FEW_MEMBERS <= flags.sum() <= len(flags) - FEW_MEMBERS or len(np.unique(feature)) != 2:
            return False
        like_first_node = labels == labels[0]
        return bool((like_first_node == flags[:, None]).all(axis=0).any())


def _has_lists(table: "LabelTable") -> bool:
    """One column holds lists, unless `dataset.label` is a list of it alone and it holds only 0 and 1."""
    if len(table.columns) > 1:
        return False
    if not isinstance(table.dataset.label, tuple):
        return True
    cells, _ = table.texts(table.columns[0])
    return any(lists.answer_of(cell) is None for cell in cells)


def _from_cells(cells: Sequence[str], codes: np.ndarray, source: "LabelTable | LabelArray") -> Labels:
    """Row i has the labels that `cells[codes[i]]` lists. A blank cell is no label, and [] is none of the labels."""
    members = lists.members_of(cells)
    width = lists.indicator_width(members)
    if width:
        members = [_ones(answers, width, code, codes, source) for code, answers in enumerate(members)]
        names = [str(label) for label in range(width)]
    else:
        names = sorted({name for listed in members for name in listed or ()}, key=natural)
    require_memory(BYTES_PER_ANSWER * len(codes) * len(names), f"{source.title}, with {len(names):,} labels,", SMALLER)
    positions = {name: position for position, name in enumerate(names)}
    by_cell = np.zeros((len(cells), len(names)), np.int8)
    for code, listed in enumerate(members):
        if listed is None:
            by_cell[code] = UNLABELLED
        else:
            by_cell[code, [positions[name] for name in listed]] = 1
    return Labels(by_cell[codes], tuple(names))


def _ones(
    answers: list[str] | None, width: int, code: int, codes: np.ndarray, source: "LabelTable | LabelArray"
) -> list[str] | None:
    """The numbers of the labels that a list of 0 and 1 answers with 1."""
    if answers is None:
        return None
    if len(answers) not in (0, width):
        place = source.place(int((codes == code).argmax()))
        raise UserError(f"{place}: the list has {len(answers):,} answers, and not {width:,}.\nGive one for each label.")
    return [str(label) for label, answer in enumerate(answers) if lists.ANSWERS[answer.lower()]]


def _from_columns(table: "LabelTable") -> Labels:
    answers = np.column_stack([_answers(table, column) for column in table.columns])
    is_blank = answers == UNLABELLED
    labelled = ~is_blank.all(axis=1)
    gaps = is_blank & labelled[:, None]
    if gaps.any() and (answers == 0).any():  # in a table with no 0 at all, the blanks stand for it
        row, label = np.argwhere(gaps)[0].tolist()
        raise UserError(
            f"{table.place(row)}: {quoted(table.names[label])} is blank, and other labels of the node are not.\n"
            "Write 0 or 1 there, or blank all its labels."
        )
    answers[gaps] = 0
    return Labels(answers, table.names)


def _answers(table: "LabelTable", column: int) -> np.ndarray:
    """One column as 0, 1 and `UNLABELLED`."""
    cells, codes = table.texts(column)
    answers = [lists.answer_of(cell) for cell in cells]
    if None in answers:
        row = int((codes == answers.index(None)).argmax())
        raise UserError(
            f"{table.cell_at(row, column)} is neither 0 nor 1.\n"
            f"Give each label a column of 0 and 1, or list a node's labels in one column. {AS_NUMBERS}"
        )
    return np.array(answers, np.int8)[codes]


def _merged(answers: np.ndarray, first_rows: np.ndarray) -> np.ndarray:
    """Each node's first row gets the labels of all its rows, and the others are left unlabelled."""
    repeats = np.flatnonzero(first_rows != np.arange(len(first_rows)))
    np.maximum.at(answers, first_rows[repeats], answers[repeats])
    answers[repeats] = UNLABELLED
    return answers


def _from_matrix(matrix: np.ndarray, array: LabelArray) -> Labels:
    if matrix.dtype.kind in "US":
        raise UserError(f"{array.title} holds text.\nGive it a column of 0 and 1 for each label.")
    labelled = np.asarray((matrix >= 0).any(axis=1))  # NaN is not
    bad = (matrix != 0) & (matrix != 1) & labelled[:, None]
    if bad.any():
        node, label = np.argwhere(bad)[0].tolist()
        raise UserError(
            f"{array.title}[{node}, {label}] is {matrix[node, label]:g}, which is neither 0 nor 1.\n"
            f"Give each node a row of 0 and 1, or a whole row of -1 or NaN if it is unlabelled. {AS_NUMBERS}"
        )
    answers = (matrix == 1).astype(np.int8)
    answers[~labelled] = UNLABELLED
    width = matrix.shape[1]
    return Labels(answers, array.column_names(width) or tuple(map(str, range(width))))


def _as_cells(values: np.ndarray, array: LabelArray) -> list[str]:
    """The different values of a vector, as a table would hold them."""
    if values.dtype.kind in "US":
        return [text.strip() for text in texts(values)]
    cells = []
    for value in values.astype(np.float64).tolist():
        if not value >= 0:
            cells.append("")
        elif value.is_integer():
            cells.append(str(int(value)))
        else:
            raise UserError(f"{array.title} holds {value:g}, which is no label's number.\n{AS_NUMBERS}")
    return cells
