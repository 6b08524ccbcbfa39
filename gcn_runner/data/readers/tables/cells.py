"""Numbers from a table's text, with a decimal point or a decimal comma."""

from collections.abc import Iterator, Sequence

import numpy as np

from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError

# What stands for "not known" in a column of numbers.
BLANKS = "('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-')"
# A number as people dress it: 12%, $5, (3.1), 1 200, 4 kg.
NUMBER_LIKE = r"[-+−($€£]*\s*\p{Nd}[\p{Nd}.,''\pZ]*([-%)$€£]| \pL{1,3})?"

# Each row's number, NaN where there is none, and whether the cell holds other text than a blank.
Numbers = tuple[np.ndarray, np.ndarray]


def is_blank(column: int) -> str:
    return f"lower(coalesce(c{column}, '')) IN {BLANKS}"


def numbers(table: Sheet, columns: Sequence[int], decimal: str) -> Iterator[Numbers]:
    if decimal != "auto":
        return _parsed(table, {column: _ungrouped(f"c{column}", decimal) for column in columns})
    with_points = _parsed(table, {column: f"c{column}" for column in columns})
    return (_either_mark(table, column, *found) for column, found in zip(columns, with_points, strict=True))


def _either_mark(table: Sheet, column: int, values: np.ndarray, unread: np.ndarray) -> Numbers:
    """The reading with decimal points that is given, or one with decimal commas if it reads more cells."""
    cell = f"c{column}"
    if not unread.any():
        if table.separator == ";":  # where semicolons are usual, so is 1.234 for a thousand and more
            _require_unambiguous(table, column, ".")
        return values, unread
    if table.first(f"contains({cell}, ',')") is None:
        return values, unread
    with_commas = f"CASE WHEN NOT contains({cell}, '.') THEN replace({cell}, ',', '.') END"
    other_values, other_unread = next(_parsed(table, {column: with_commas}))
    if other_unread.sum() >= unread.sum():
        return values, unread
    if table.separator != ";" and not other_unread.any():
        _require_unambiguous(table, column, ",")
    return other_values, other_unread


def mostly_numbers(table: Sheet, column: int) -> bool:
    """Whether a column was meant to hold numbers, though some or all of its cells do not parse."""
    like = f"regexp_full_match(c{column}, '{NUMBER_LIKE}') OR try_cast(c{column} AS DOUBLE) IS NOT NULL"
    like = f"({like}) AND NOT contains(c{column}, '_')"
    return bool(table.scalar(f"SELECT avg(({like})::INT) > 0.5 FROM {table.data} WHERE NOT {is_blank(column)}"))


def separator_hint(text: str) -> str:
    """How to have a number read that has marks between its digits."""
    grouped = any(mark in text for mark in ",.' \xa0\u202f") and text[-1:].isdigit() and not text[0].isalpha()
    return " For thousands separators, set dataset.decimal=point or comma." if grouped else ""


def _parsed(table: Sheet, texts: dict[int, str]) -> Iterator[Numbers]:
    """Numbers from SQL for the text of each column. DuckDB alone would read 1_2 as 12."""
    casts = [
        f"""CASE WHEN contains({text}, '_') THEN NULL ELSE coalesce(
            try_cast({text} AS DOUBLE),
            try_cast(replace({text}, '−', '-') AS DOUBLE),
            CASE WHEN {is_blank(column)} THEN 'nan'::DOUBLE END
        ) END"""
        for column, text in texts.items()
    ]
    return ((np.ma.filled(values, np.nan), np.ma.getmaskarray(values)) for values in table.values(casts))


def _ungrouped(cell: str, decimal: str) -> str:
    """SQL for the cell with a decimal point, and without marks that stand between groups of three digits."""
    point, group = (".", r"[,''\pZ]") if decimal == "point" else (",", r"[.''\pZ]")
    grouped = rf"[-+−]?\d{{1,3}}({group}\d{{3}})+([{point}]\d*)?"
    plain = f"""CASE
        WHEN regexp_full_match({cell}, '{grouped}') THEN regexp_replace({cell}, '{group}', '', 'g')
        WHEN NOT regexp_matches({cell}, '{group}') THEN {cell} END"""
    return f"replace({plain}, ',', '.')"


def _require_unambiguous(table: Sheet, column: int, mark: str) -> None:
    """Refuse a column in which every `mark` could as well separate thousands."""
    marked = f"contains(c{column}, '{mark}')"
    grouped = rf"regexp_full_match(c{column}, '[-+−]?[1-9]\d{{0,2}}[{mark}]\d{{3}}')"
    if (row := table.first(marked)) is not None and table.first(f"{marked} AND NOT {grouped}") is None:
        raise UserError(
            f"{table.place(row)}: in column {quoted(table.title(column))}, the {mark!r} of "
            f"{quoted(table.cell(row, column))} may mark decimals or thousands.\n"
            "Name the decimal mark: dataset.decimal=point or dataset.decimal=comma."
        )
