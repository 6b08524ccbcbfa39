"""A sheet's columns by type: numbers, texts, or a vector in each cell. All have their values by node."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.data.features import BYTES_PER_VALUE, Matrix, too_large
from gcn_runner.data.limits import LARGEST_VALUE, SMALLER
from gcn_runner.data.readers.opening import suffix
from gcn_runner.data.readers.tables import cells, long_vectors, vectors
from gcn_runner.data.readers.tables.nodes import ABSENT, by_node
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import counted, quoted, without
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

SAMPLE_TEXTS = 200  # these tell what a column of text holds
MOSTLY_DATES = 0.8
BYTES_PER_FEATURE = 200  # for its place in the treatment, though no node has it
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"\d{4}([-/.])\d\d?\1\d\d?",
    r"(19|20)\d\d-(0\d|1[0-2])",
    r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    rf"(\w{{3,9}},? )?(\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})",
)
DATE = re.compile(rf"(?:{'|'.join(_DAYS)})(,?[ T]\d\d?:\d\d.*)?", re.IGNORECASE)

Form = Mapping[str, Any]  # what a treatment keeps of a column of vectors


@dataclass(frozen=True, eq=False)
class Column:
    """Where a column is. `rows` has the row of each node, or `ABSENT`."""

    sheet: Sheet
    index: int
    rows: np.ndarray

    @property
    def name(self) -> str:
        return self.sheet.title(self.index)

    def bad_cell(self, row: int, problem: str, hint: str = "") -> UserError:
        return UserError(
            f"{self.sheet.place(row)}: {quoted(self.sheet.cell(row, self.index))} in column {quoted(self.name)} "
            f"{problem}.\nMend or blank the cell, or train without the column: {without([self.name])}.{hint}"
        )


@dataclass(frozen=True, eq=False)
class Numbers(Column):
    by_row: np.ndarray  # NaN is a blank

    @property
    def values(self) -> np.ndarray:
        """By node. They are not kept, since the columns of a large table do not all fit in memory."""
        values = by_node(self.by_row, self.rows, np.nan)
        mapped.release(self.by_row)
        return values

    @property
    def matrix(self) -> Matrix:
        return self.values[:, None]


@dataclass(frozen=True, eq=False)
class Texts(Column):
    texts: list[str]  # "" is a blank
    codes: np.ndarray  # each node's position in `texts`

    @property
    def sample(self) -> list[str]:
        return [text for text in self.texts[:SAMPLE_TEXTS] if text.lower() not in cells.BLANKS]

    @property
    def are_dates(self) -> bool:
        dates = [text for text in self.sample if DATE.fullmatch(text)]
        return len(dates) > MOSTLY_DATES * len(self.sample)

    @property
    def are_vectors(self) -> bool:
        return sum(map(vectors.is_vector, self.sample)) > len(self.sample) / 2

    def bad_text(self, code: int, problem: str) -> UserError:
        _, codes_by_row = self.sheet.distinct(self.index)
        return self.bad_cell(int((codes_by_row == code).argmax()), problem)


@dataclass(frozen=True, eq=False)
class Vectors(Column):
    matrix: Matrix
    sets: bool  # whether a cell lists which features the node has, and not their values

    @property
    def form(self) -> Form:
        return {"width": int(self.matrix.shape[1]), "sets": self.sets}


def typed(columns: Sequence[Column], decimal: str, as_text: Collection[str] = ()) -> list[Column]:
    """Each column in the type that its cells suggest."""
    readings = _readings([column for column in columns if column.name not in as_text], decimal)
    return [_typed(column, readings.pop(column, None)) for column in columns]


def as_saved(columns: Sequence[Column], decimal: str, forms: Sequence[Form | None]) -> list[Column]:
    """Each column as numbers or, where it has a saved form, as vectors."""
    readings = _readings([column for column, form in zip(columns, forms, strict=True) if not form], decimal)
    return [
        _saved_vectors(column, form) if form else _numbers(column, readings.pop(column))
        for column, form in zip(columns, forms, strict=True)
    ]


def texts_of(column: Column) -> Texts:
    texts, codes = column.sheet.distinct(column.index)
    if "" not in texts and (column.rows == ABSENT).any():
        texts.append("")
    blank = texts.index("") if "" in texts else 0
    return Texts(column.sheet, column.index, column.rows, texts, by_node(codes, column.rows, blank))


def _readings(columns: Sequence[Column], decimal: str) -> dict[Column, cells.Reading]:
    """A sheet's columns are read together, as they share their decimal mark."""
    readings: dict[Column, cells.Reading] = {}
    for sheet in dict.fromkeys(column.sheet for column in columns):
        of_sheet = [column for column in columns if column.sheet is sheet]
        by_index = cells.numbers(sheet, [column.index for column in of_sheet], decimal)
        readings |= {column: by_index[column.index] for column in of_sheet}
    return readings


def _typed(column: Column, reading: cells.Reading | None) -> Column:
    if reading is None:
        return texts_of(column)
    if not reading.failures:
        return _numbers(column, reading)
    if on_disk := _vectors_on_disk(column):
        return on_disk
    texts = texts_of(column)
    if texts.are_dates:
        return texts
    if texts.are_vectors:
        return _vectors(texts)
    if cells.mostly_numbers(column.sheet, column.index):
        return _numbers(column, reading)  # which names the cell that is none
    return texts


def _numbers(column: Column, reading: cells.Reading) -> Numbers:
    bad = reading.unread | too_large(reading.values)
    mapped.release(reading.values)
    if bad.any():
        row = int(bad.argmax())
        problem = "is not a number" if reading.unread[row] else f"is not within ±{LARGEST_VALUE:g}"
        raise column.bad_cell(row, problem, " If its values are categories, add it to dataset.categorical.")
    return Numbers(column.sheet, column.index, column.rows, reading.values)


def _saved_vectors(column: Column, form: Form) -> Vectors:
    on_disk = _vectors_on_disk(column)
    if on_disk and on_disk.form == form:
        return on_disk
    return _vectors(texts_of(column), form)


def _vectors_on_disk(column: Column) -> Vectors | None:
    matrix = long_vectors.by_node(column.sheet, column.index, column.rows)
    if matrix is None:
        return None
    return Vectors(column.sheet, column.index, column.rows, matrix, sets=False)


def _vectors(column: Texts, form: Form | None = None) -> Vectors:
    lists = [_list_of(column, code) for code in range(len(column.texts))]
    if form:
        sets, width = form["sets"], form["width"]
    else:
        sets = vectors.are_sets(lists, from_json=suffix(column.sheet.path) == ".json")
        width = _width(column, lists, sets)
    by_text = _memberships(column, lists, width) if sets else _values(column, lists, width)
    return Vectors(column.sheet, column.index, column.rows, by_text[column.codes], sets)


def _list_of(column: Texts, code: int) -> np.ndarray:
    text = column.texts[code]
    if text.lower() in cells.BLANKS:
        return np.empty(0)
    numbers = vectors.entries(text)
    if numbers is None or too_large(numbers).any():
        raise column.bad_text(code, "was cut short when it was saved" if "..." in text else "is not a list of numbers")
    return numbers


def _width(column: Texts, lists: Sequence[np.ndarray], sets: bool) -> int:
    """One more than the largest feature number, or else the length that most nodes' lists have."""
    if sets:
        return int(np.nanmax(np.concatenate(lists))) + 1
    lengths = np.array([len(numbers) for numbers in lists])[column.codes]
    if not lengths.any():
        return 0
    return int(np.bincount(lengths[lengths > 0]).argmax())


def _memberships(column: Texts, lists: Sequence[np.ndarray], width: int) -> sp.csr_array:
    """`[texts, width]`, with a 1 for each feature that a text lists."""
    require_memory(BYTES_PER_FEATURE * width, f"{width:,} features, as {quoted(column.name)} numbers them,", SMALLER)
    numbers = np.concatenate(lists)
    codes = np.repeat(np.arange(len(lists)), [len(entries) for entries in lists])
    valid = vectors.are_feature_numbers(numbers)
    if not valid.all():
        raise column.bad_text(codes[valid.argmin()], "is not a list of feature numbers")
    known = numbers < width  # like a new category, a new feature counts as blank
    positions = (codes[known], numbers[known].astype(np.int64))
    return sp.csr_array((np.ones(known.sum(), bool), positions), (len(lists), width)).astype(np.float64)


def _values(column: Texts, lists: Sequence[np.ndarray], width: int) -> np.ndarray:
    """`[texts, width]`, with NaN for a blank."""
    require_memory(BYTES_PER_VALUE * width * len(column.codes), f"Column {quoted(column.name)}", SMALLER)
    values = np.full((len(lists), width), np.nan)
    for code, numbers in enumerate(lists):
        if len(numbers) == width:
            values[code] = numbers
        elif len(numbers):
            raise column.bad_text(code, f"has {counted(len(numbers), 'number')}, and not {width:,}")
    return values
