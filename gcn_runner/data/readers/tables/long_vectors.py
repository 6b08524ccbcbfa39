"""A large table's column of lists, each of the same length, such as embeddings. It is read a block at a time."""

from collections.abc import Iterator

import numpy as np

from gcn_runner import mapped
from gcn_runner.data.disk import NO_DISK, Spool
from gcn_runner.data.features import too_large
from gcn_runner.data.readers.tables.nodes import ABSENT
from gcn_runner.data.readers.tables.sheet import BYTES_PER_NUMBER, Sheet


def by_node(sheet: Sheet, column: int, rows: np.ndarray) -> np.ndarray | None:
    """`[nodes, width]`, with NaN for a blank. None for any other column, which is left to the usual way."""
    if sheet.disk is NO_DISK:
        return None
    by_row = _by_row(sheet, column)
    if by_row is None:
        return None
    return sheet.disk.stacked(_in_order(by_row, rows))


def _by_row(sheet: Sheet, column: int) -> np.ndarray | None:
    cell = f"c{column}"
    as_list = f"CASE WHEN NOT contains({cell}, '_') THEN try_cast({cell} AS DOUBLE[]) END"  # DuckDB reads 1_2 as 12
    width = sheet.scalar(f"SELECT max(len({as_list})) FROM (FROM {sheet.data} WHERE {cell} <> '' LIMIT 1)")
    if not width:
        return None

    spool = Spool(sheet.disk)
    for span in mapped.spans(sheet.rows, BYTES_PER_NUMBER * width):
        entries = sheet.db.execute(
            f"""SELECT row, unnest({as_list}) AS value FROM {sheet.data}
            WHERE row >= {span.start} AND row < {span.stop}"""
        ).fetchnumpy()
        places = entries["row"] - span.start
        lengths = np.bincount(places, minlength=span.stop - span.start)
        values = np.ma.filled(entries["value"], np.nan)
        if not np.isin(lengths, (0, width)).all() or too_large(values).any():
            return None
        block = np.full((len(lengths), width), np.nan)
        block[places[::width]] = values.reshape(-1, width)
        spool.append(block)
        if not _are_blank(sheet, column, span.start + np.flatnonzero(lengths == 0)):
            return None
    return spool.array()


def _are_blank(sheet: Sheet, column: int, rows: np.ndarray) -> bool:
    """A cell that gave no numbers may also hold text."""
    if not len(rows):
        return True
    query = f"SELECT bool_and(c{column} IN ('', '[]')) FROM {sheet.data} WHERE row IN (SELECT unnest($rows))"
    return sheet.scalar(query, {"rows": rows.tolist()})


def _in_order(by_row: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    for nodes in mapped.spans(len(rows), by_row[0].nbytes):
        is_absent = rows[nodes] == ABSENT
        block = np.empty((len(is_absent), by_row.shape[1]))
        mapped.take(by_row, np.where(is_absent, 0, rows[nodes]), out=block)
        block[is_absent] = np.nan
        yield block
