"""Numbers from a table's text. The decimal mark is the file's: one column that settles it settles all."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError

# What stands for "not known" in a column of numbers.
BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")
NUMBER = r"[-+−]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# A number as people dress it: 12%, $5, (3.1), 1 200, 4 kg.
NUMBER_LIKE = r"[-+−($€£]*\s*\p{Nd}[\p{Nd}.,''\pZ]*([-%)$€£]| \pL{1,3})?"

# Each row's number, NaN where there is none, and whether the cell holds other text than a blank.
Reading = tuple[np.ndarray, np.ndarray]


def is_number(cell: str) -> bool:
    return cell.lower() in BLANKS or re.fullmatch(NUMBER, cell.replace(",", ".")) is not None


def numbers(sheet: Sheet, columns: Sequence[int], decimal: str) -> dict[int, Reading]:
    if decimal != "auto":
        return dict(zip(columns, _with_mark(sheet, columns, decimal), strict=True))
    readings = dict(zip(columns, _parsed(sheet, {column: f"c{column}" for column in columns}), strict=True))
    unread = (sheet.cell(int(bad.argmax()), column) for column, (_, bad) in readings.items() if bad.any())
    # Where semicolons are usual, so is 1.234 for a thousand and more.
    if sheet.separator == ";" or any(re.fullmatch(r"[-+−]?[\d.,'\s]+([eE][-+]?\d+)?", cell) for cell in unread):
        marked = sheet.values([rf"regexp_matches(coalesce(c{column}, ''), '[.,''\pZ]')" for column in columns])
        readings |= _settled(sheet, [column for column, found in zip(columns, marked, strict=True) if found.any()])
    return readings


def _settled(sheet: Sheet, columns: Sequence[int]) -> dict[int, Reading]:
    """Each column by the mark that reads more of it or, where both read it, by the one that the others need."""
    point, comma = (dict(zip(columns, _with_mark(sheet, columns, mark), strict=True)) for mark in ("point", "comma"))
    failures = {column: (int(point[column][1].sum()), int(comma[column][1].sum())) for column in columns}
    needs_comma = {by_point > 0 for by_point, by_comma in failures.values() if (by_point > 0) != (by_comma > 0)}
    chosen = {}
    for column, (by_point, by_comma) in failures.items():
        use_comma = by_comma < by_point
        if by_point == by_comma == 0 and not np.array_equal(point[column][0], comma[column][0], equal_nan=True):
            use_comma = True in needs_comma if len(needs_comma) == 1 else _customary_comma(sheet, column)
        chosen[column] = (comma if use_comma else point)[column]
    return chosen


def _customary_comma(sheet: Sheet, column: int) -> bool:
    """Where nothing else tells, a comma marks decimals among semicolons, and a point does elsewhere."""
    row = sheet.first(f"regexp_matches(c{column}, '[.,]')") or 0
    cell = sheet.cell(row, column)
    if ("," in cell) != (sheet.separator == ";"):
        raise UserError(
            f"{sheet.place(row)}: in column {quoted(sheet.title(column))}, the {',' if ',' in cell else '.'!r} of "
            f"{quoted(cell)} may mark decimals or thousands.\n"
            "Name the decimal mark: dataset.decimal=point or dataset.decimal=comma."
        )
    return "," in cell


def mostly_numbers(sheet: Sheet, column: int) -> bool:
    """Whether a column was meant to hold numbers, though some or all of its cells do not parse."""
    like = f"regexp_full_match(c{column}, '{NUMBER_LIKE}') OR try_cast(c{column} AS DOUBLE) IS NOT NULL"
    like = f"({like}) AND NOT contains(c{column}, '_')"
    return bool(sheet.scalar(f"SELECT avg(({like})::INT) > 0.5 FROM {sheet.data} WHERE NOT {_is_blank(column)}"))


def _is_blank(column: int) -> str:
    return f"lower(coalesce(c{column}, '')) IN {BLANKS}"


def _parsed(sheet: Sheet, texts: dict[int, str]) -> Iterator[Reading]:
    """Numbers from SQL for the text of each column. DuckDB alone would read 1_2 as 12."""
    casts = [
        f"""CASE WHEN contains(c{column}, '_') THEN NULL ELSE coalesce(
            try_cast({text} AS DOUBLE),
            try_cast(replace({text}, '−', '-') AS DOUBLE),
            CASE WHEN {_is_blank(column)} THEN 'nan'::DOUBLE END
        ) END"""
        for column, text in texts.items()
    ]
    return ((np.ma.filled(values, np.nan), np.ma.getmaskarray(values)) for values in sheet.values(casts))


def _with_mark(sheet: Sheet, columns: Sequence[int], decimal: str) -> Iterator[Reading]:
    """The numbers by this decimal mark. Any other mark must stand between groups of three digits."""
    point, group = (".", r"[,''\pZ]") if decimal == "point" else (",", r"[.''\pZ]")
    grouped = rf"[-+−]?[1-9]\d{{0,2}}({group}\d{{3}})+([{point}]\d*)?"

    def plain(cell: str) -> str:
        return f"""replace(CASE
            WHEN regexp_full_match({cell}, '{grouped}') THEN regexp_replace({cell}, '{group}', '', 'g')
            WHEN NOT regexp_matches({cell}, '{group}') THEN {cell} END, ',', '.')"""

    return _parsed(sheet, {column: plain(f"c{column}") for column in columns})
