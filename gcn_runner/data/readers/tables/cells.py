"""Numbers from a table's text. The decimal mark is the file's: one column that settles it settles all."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gcn_runner.data.disk import Spool
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError

# What stands for "not known" in a column of numbers.
BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")
NUMBER = re.compile(r"[-+−]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
MARKED_NUMBER = re.compile(r"[-+−]?[\d.,'\s]+([eE][-+]?\d+)?")
# For SQL. A number as people dress it: 12%, $5, (3.1), 1 200, 4 kg.
NUMBER_LIKE = r"[-+−($€£]*\s*\p{Nd}[\p{Nd}.,''\pZ]*([-%)$€£]| \pL{1,3})?"


class Reading(NamedTuple):
    """A column as numbers, by row."""

    values: np.ndarray  # NaN where there is none. Those of a large table are mapped
    unread: np.ndarray  # whether the cell holds other text than a number or a blank

    @property
    def failures(self) -> int:
        return int(self.unread.sum())


def is_number(cell: str) -> bool:
    """Whether a cell may stand in a column of numbers."""
    return cell.lower() in BLANKS or NUMBER.fullmatch(cell.replace(",", ".")) is not None


def numbers(sheet: Sheet, columns: Sequence[int], decimal: str) -> dict[int, Reading]:
    if decimal != "auto":
        return _with_mark(sheet, columns, decimal)
    readings = _parsed(sheet, {column: f"c{column}" for column in columns})
    if _may_have_other_marks(sheet, readings):
        marked = sheet.values([rf"regexp_matches(coalesce(c{column}, ''), '[.,''\pZ]')" for column in columns])
        readings |= _settled(sheet, [column for column, rows in zip(columns, marked, strict=True) if rows.any()])
    return readings


def numbers_beside(sheet: Sheet, column: int, others: Sequence[int], decimal: str) -> Reading:
    """One column's numbers. The `others` are read only if it leaves its decimal mark in doubt."""
    try:
        return numbers(sheet, [column], decimal)[column]
    except UserError:
        return numbers(sheet, [column, *others], decimal)[column]


def mostly_numbers(sheet: Sheet, column: int) -> bool:
    """Whether a column was meant to hold numbers, though some or all of its cells do not parse."""
    is_like = f"regexp_full_match(c{column}, '{NUMBER_LIKE}') OR try_cast(c{column} AS DOUBLE) IS NOT NULL"
    is_like = f"({is_like}) AND NOT contains(c{column}, '_')"
    return bool(sheet.scalar(f"SELECT avg(({is_like})::INT) > 0.5 FROM {sheet.data} WHERE NOT {_is_blank(column)}"))


def _may_have_other_marks(sheet: Sheet, readings: Mapping[int, Reading]) -> bool:
    if sheet.separator == ";":  # where semicolons are usual, so is 1.234 for a thousand and more
        return True
    for column, reading in readings.items():
        if reading.failures and MARKED_NUMBER.fullmatch(sheet.cell(int(reading.unread.argmax()), column)):
            return True
    return False


def _settled(sheet: Sheet, columns: Sequence[int]) -> dict[int, Reading]:
    """Each column by the mark that reads more of it or, where both read it, by the one that the others need."""
    readings = {mark: _with_mark(sheet, columns, mark) for mark in ("point", "comma")}
    needed = {_needed_mark(readings["point"][column], readings["comma"][column]) for column in columns} - {""}
    settled = {}
    for column in columns:
        by_point, by_comma = readings["point"][column], readings["comma"][column]
        if by_point.failures or by_comma.failures:
            mark = "comma" if by_comma.failures < by_point.failures else "point"
        elif np.array_equal(by_point.values, by_comma.values, equal_nan=True):
            mark = "point"
        elif len(needed) == 1:
            (mark,) = needed
        else:
            mark = _customary_mark(sheet, column)
        settled[column] = readings[mark][column]
    return settled


def _needed_mark(by_point: Reading, by_comma: Reading) -> str:
    """The mark that reads a whole column, if only one does."""
    if by_point.failures and not by_comma.failures:
        return "comma"
    if by_comma.failures and not by_point.failures:
        return "point"
    return ""


def _customary_mark(sheet: Sheet, column: int) -> str:
    """Where nothing else tells, a comma marks decimals among semicolons, and a point does elsewhere."""
    row = sheet.first(f"regexp_matches(c{column}, '[.,]')") or 0
    cell = sheet.cell(row, column)
    sign = "," if "," in cell else "."
    customary = "," if sheet.separator == ";" else "."
    if sign != customary:
        raise UserError(
            f"{sheet.place(row)}: in column {quoted(sheet.title(column))}, the {sign!r} of {quoted(cell)} may mark "
            "decimals or thousands.\nName the decimal mark: dataset.decimal=point or dataset.decimal=comma."
        )
    return "comma" if sign == "," else "point"


def _with_mark(sheet: Sheet, columns: Sequence[int], decimal: str) -> dict[int, Reading]:
    """The numbers by this decimal mark. Any other mark must stand between groups of three digits."""
    decimal_sign = "." if decimal == "point" else ","
    group_signs = r"[,''\pZ]" if decimal == "point" else r"[.''\pZ]"
    grouped = rf"[-+−]?[1-9]\d{{0,2}}({group_signs}\d{{3}})+([{decimal_sign}]\d*)?"

    def plain(cell: str) -> str:
        return f"""replace(CASE
            WHEN regexp_full_match({cell}, '{grouped}') THEN regexp_replace({cell}, '{group_signs}', '', 'g')
            WHEN NOT regexp_matches({cell}, '{group_signs}') THEN {cell} END, ',', '.')"""

    return _parsed(sheet, {column: plain(f"c{column}") for column in columns})


def _parsed(sheet: Sheet, texts: Mapping[int, str]) -> dict[int, Reading]:
    """Numbers from SQL for the text of each column. DuckDB alone would read 1_2 as 12."""
    casts = [
        f"""CASE WHEN contains(c{column}, '_') THEN NULL ELSE coalesce(
            try_cast({text} AS DOUBLE),
            try_cast(replace({text}, '−', '-') AS DOUBLE),
            CASE WHEN {_is_blank(column)} THEN 'nan'::DOUBLE END
        ) END"""
        for column, text in texts.items()
    ]
    if not casts:
        return {}
    values = Spool(sheet.disk)
    unread = []
    for parsed in sheet.values(casts):
        values.append(np.ma.filled(parsed, np.nan)[None])
        unread.append(np.ma.getmaskarray(parsed))
    return dict(zip(texts, map(Reading, values.array(), unread), strict=True))


def _is_blank(column: int) -> str:
    return f"lower(coalesce(c{column}, '')) IN {BLANKS}"
