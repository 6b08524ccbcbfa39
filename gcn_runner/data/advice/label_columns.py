"""Columns of a node table that may hold labels, though no setting says so."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gcn_runner.data.readers.tables.sheet import Sheet

LABEL_PIECE = re.compile(r"(?i)(labels?|class|target|y)[\W_\d].*")
TRUE = ("1", "1.0", "true")
FALSE = ("0", "0.0", "false", "")
FEW_ROWS = 8  # among fewer, columns may add up to 1 by chance


def few_valued(sheet: Sheet, columns: Sequence[int]) -> list[int]:
    """The columns with a few values that repeat."""
    return [column for column in columns if 1 < len(set(sheet.top_of(column))) <= len(sheet.top) / 3]


def is_named_as_piece(name: str) -> bool:
    """
    >>> is_named_as_piece("label_red"), is_named_as_piece("y2"), is_named_as_piece("year")
    (True, True, False)
    """
    return LABEL_PIECE.fullmatch(name) is not None


def pieces(sheet: Sheet, columns: Sequence[int]) -> Iterator[list[int]]:
    """Groups of 0/1 columns that may be one label in pieces, the likeliest first."""
    binary = [column for column in columns if _is_binary(sheet, column)]
    named = [column for column in binary if is_named_as_piece(sheet.names[column])]
    if len(named) > 1:
        yield named
    if sheet.rows >= FEW_ROWS:
        yield from _one_hot_runs(sheet, binary)


def _is_binary(sheet: Sheet, column: int) -> bool:
    return all(cell.lower() in TRUE + FALSE for cell in sheet.top_of(column))


def _one_hot_runs(sheet: Sheet, binary: Sequence[int]) -> Iterator[list[int]]:
    """Runs of neighbouring columns that have exactly one 1 in each row."""
    truths = sheet.values([f"lower(coalesce(c{column}, '')) IN {TRUE}" for column in binary])
    ones = dict(zip(binary, truths, strict=True))
    for first in binary:
        last = first
        total = ones[first].astype(np.int8)
        while total.max() == 1 and total.min() == 0 and last + 1 in ones:
            last += 1
            total += ones[last]
        if last > first and (total == 1).all():
            yield list(range(first, last + 1))
