"""A sheet's columns by type: numbers, texts, or a vector in each cell. All have their values by node."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.features import Matrix, too_large
from gcn_runner.data.limits import LARGEST_VALUE, SMALLER
from gcn_runner.data.readers.opening import suffix
from gcn_runner.data.readers.tables import cells
from gcn_runner.data.readers.tables.nodes import ABSENT, by_node
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import counted, quoted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

SAMPLE_TEXTS = 200  # these tell what a column of text holds
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"\d{4}([-/.])\d\d?\1\d\d?",
    r"(19|20)\d\d-(0\d|1[0-2])",
    r"\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    rf"(\w{{3,9}},? )?(\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})",
)
DATE = re.compile(rf"(?:{'|'.join(_DAYS)})(,?[ T]\d\d?:\d\d.*)?", re.IGNORECASE)
WRAPPED = re.compile(r"(?:array\(|tensor\()?[\[({](.*?)[\])}]\)?", re.DOTALL)
ONE_NUMBER = re.compile(r"[-+−]?(\d{1,3}(,\d\d)*([.,'\s]\d{3})+([.,]\d+)?|\d*,\d+([eE][-+]?\d+)?)")


@dataclass(frozen=True, eq=False)
class Column:
    """Where a column is. `rows` has the row of each node, or `ABSENT`."""

    sheet: Sheet
    index: int
    rows: np.ndarray

    @property
    def name(self) -> str:
        return self.sheet.title(self.index)

    def refuse(self, row: int, problem: str, hint: str = "") -> UserError:
        return UserError(
            f"{self.sheet.place(row)}: {quoted(self.sheet.cell(row, self.index))} in column {quoted(self.name)} "
            f"{problem}.\nMend or blank the cell, or train without the column: "
            f"dataset.features=[-{self.name}].{hint}"
        )


@dataclass(frozen=True, eq=False)
class Numbers(Column):
    values: np.ndarray  # NaN is a blank


@dataclass(frozen=True, eq=False)
class Texts(Column):
    texts: list[str]  # "" is a blank
    codes: np.ndarray

    @property
    def are_dates(self) -> bool:
        sample = _sample(self.texts)
        return sum(DATE.fullmatch(text) is not None for text in sample) > 0.8 * len(sample)


@dataclass(frozen=True, eq=False)
class Vectors(Column):
    values: Matrix
    sets: bool  # whether a cell lists which features the node has, and not their values

    @property
    def form(self) -> dict[str, Any]:
        return {"width": int(self.values.shape[1]), "sets": self.sets}


def typed(columns: Sequence[Column], decimal: str, as_text: Collection[str] = ()) -> list[Column]:
    """Each column in the type that its cells suggest."""
    readings = _readings([column for column in columns if column.name not in as_text], decimal)
    return [_typed(column, readings.pop(column, None)) for column in columns]


def as_saved(columns: Sequence[Column], decimal: str, forms: Sequence[Mapping[str, Any] | None]) -> list[Column]:
    """Each column as numbers or, where it has a saved form, as vectors."""
    readings = _readings([column for column, form in zip(columns, forms, strict=True) if not form], decimal)
    return [
        _vectors(texts_of(column), form) if form else _numbers(column, readings.pop(column))
        for column, form in zip(columns, forms, strict=True)
    ]


def texts_of(column: Column) -> Texts:
    texts, codes = column.sheet.distinct(column.index)
    if "" not in texts and (column.rows == ABSENT).any():
        texts.append("")
    blank = texts.index("") if "" in texts else 0
    return Texts(column.sheet, column.index, column.rows, texts, by_node(codes, column.rows, blank))


def _readings(columns: Sequence[Column], decimal: str) -> dict[Column, cells.Reading]:
    sheets = {column.sheet for column in columns}
    found = {sheet: cells.numbers(sheet, [c.index for c in columns if c.sheet is sheet], decimal) for sheet in sheets}
    return {column: found[column.sheet][column.index] for column in columns}


def _typed(column: Column, reading: cells.Reading | None) -> Column:
    if reading is None:
        return texts_of(column)
    if not reading[1].any():
        return _numbers(column, reading)
    texts = texts_of(column)
    if texts.are_dates:
        return texts
    sample = _sample(texts.texts)
    if sum(map(_is_vector, sample)) > len(sample) / 2:
        return _vectors(texts)
    return _numbers(column, reading) if cells.mostly_numbers(column.sheet, column.index) else texts


def _sample(texts: Sequence[str]) -> list[str]:
    return [text for text in texts[:SAMPLE_TEXTS] if text.lower() not in cells.BLANKS]


def _numbers(column: Column, reading: cells.Reading) -> Numbers:
    values, unread = reading
    if (bad := unread | too_large(values)).any():
        row = int(bad.argmax())
        problem = "is not a number" if unread[row] else f"is not within ±{LARGEST_VALUE:g}"
        raise column.refuse(row, problem, " If its values are categories, add it to dataset.categorical.")
    return Numbers(column.sheet, column.index, column.rows, by_node(values, column.rows, np.nan))


def _entries(text: str) -> np.ndarray | None:
    """The numbers in a cell, or None if it holds anything else.

    >>> _entries("[0.5, -2]").tolist(), _entries("1 0 1").tolist(), _entries("[a, b]")
    ([0.5, -2.0], [1.0, 0.0, 1.0], None)
    """
    text = re.sub(r"np\.\w+\(([^)]*)\)", r"\1", text)  # as NumPy prints the items of a list
    inner = found[1] if (found := WRAPPED.fullmatch(text)) else text
    try:
        return None if "_" in inner else np.array(re.sub("[,;|]", " ", inner).replace("−", "-").split(), np.float64)
    except ValueError:
        return None


def _is_vector(text: str) -> bool:
    if (entries := _entries(text.replace("...", ""))) is None:  # NumPy prints a long one with a gap
        return False
    return WRAPPED.fullmatch(text) is not None or (len(entries) > 1 and not ONE_NUMBER.fullmatch(text))


def _vectors(column: Texts, form: Mapping[str, Any] | None = None) -> Vectors:
    def refuse(code: int, problem: str) -> UserError:
        return column.refuse(int(column.rows[(column.codes == code).argmax()]), problem)

    lists = []
    for code, text in enumerate(column.texts):
        entries = np.empty(0) if text.lower() in cells.BLANKS else _entries(text)
        if entries is None or too_large(entries).any():
            raise refuse(code, "was cut short when it was saved" if "..." in text else "is not a list of numbers")
        lists.append(entries)
    lengths, flat = np.array([len(entries) for entries in lists]), np.concatenate(lists)
    owners = np.repeat(np.arange(len(lists)), lengths)
    countable = (flat >= 0) & (flat == np.floor(flat))
    sets = form["sets"] if form else bool(countable.all()) and _are_sets(column, lists)
    if sets:
        if not countable.all():
            raise refuse(owners[countable.argmin()], "is not a list of feature numbers")
        width = form["width"] if form else int(flat.max()) + 1
        require_memory(200 * width, f"{width:,} features, as {quoted(column.name)} numbers them,", SMALLER)
        known = flat < width  # like a new category, a new feature counts as blank
        ends = owners[known], flat[known].astype(np.int64)
        values = sp.csr_array((np.ones(known.sum(), bool), ends), (len(lists), width)).astype(np.float64)
    else:
        width = form["width"] if form else int(np.bincount(lengths[column.codes])[1:].argmax() + 1) if flat.size else 0
        if (odd := (lengths != width) & (lengths > 0)).any():
            raise refuse(int(odd.argmax()), f"has {counted(lengths[odd.argmax()], 'number')}, and not {width:,}")
        require_memory(32 * width * len(column.codes), f"Column {quoted(column.name)}", SMALLER)
        values = np.full((len(lists), width), np.nan)
        values[lengths > 0] = flat.reshape(-1, width or 1)[:, :width]
    return Vectors(column.sheet, column.index, column.rows, values[column.codes], sets)


def _are_sets(column: Texts, lists: list[np.ndarray]) -> bool:
    """Whether lists of whole numbers say which features a node has. Then few hold a number twice."""
    lists = [entries for entries in lists if len(entries)]
    if not lists or np.mean([len(set(entries)) < len(entries) for entries in lists]) > 0.5:
        return False
    lengths = np.bincount([len(entries) for entries in lists])
    if lengths.max() < 0.9 * len(lists):
        return True
    # Lists of one length are values, unless they are JSON's and draw on one pool of numbers without a repeat.
    pool = np.unique(np.concatenate(lists))
    shared = lengths.argmax() == 1 or max(entries[0] for entries in lists) >= min(entries[-1] for entries in lists)
    no_repeats = all(len(set(entries)) == len(entries) for entries in lists)
    return bool(suffix(column.sheet.path) == ".json" and no_repeats and shared and len(pool) > pool.max() / 2)
