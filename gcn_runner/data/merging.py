"""Sorts and merges a list of edges that is too long for memory, in DuckDB. `edges.py` does it for any other."""

from collections.abc import Iterable

import duckdb
import numpy as np
import scipy.sparse as sp

from gcn_runner import mapped
from gcn_runner.data import database
from gcn_runner.data.disk import Disk, Spool
from gcn_runner.data.edge_lists import Listing, Merged
from gcn_runner.errors import UserError

BYTES_PER_ENTRY = 48  # while a block of the matrix's rows is merged


def merged_on_disk(
    listings: Iterable[Listing], is_weighted: bool, nodes: int, dtype: type[np.floating], disk: Disk
) -> Merged:
    """The matrix is made a block of rows at a time, so that only one block is ever fetched from the database."""
    with disk.workroom() as folder, database.connect(folder) as db:
        database.spill_early(db, columns=4)
        try:
            entries_by_row = _insert(db, listings, nodes)
            return _merge(db, entries_by_row, is_weighted, dtype, disk)
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            reason = str(error).splitlines()[0]
            raise UserError(f"The edges cannot be sorted in {disk.folder} ({reason}).\n{disk.cure}") from error


def _insert(db: duckdb.DuckDBPyConnection, listings: Iterable[Listing], nodes: int) -> np.ndarray:
    """Fill the table `listed`. Returns how many entries each row of the matrix has, before any are merged."""
    db.execute("CREATE TABLE listed (source INTEGER, target INTEGER, weight DOUBLE)")
    entries_by_row = np.zeros(nodes, np.int64)
    for ends, weights in listings:
        sources, targets = np.ascontiguousarray(ends)
        if weights is None:
            db.register("block", {"source": sources, "target": targets})
        else:
            db.register("block", {"source": sources, "target": targets, "weight": weights})
        db.execute("INSERT INTO listed BY NAME FROM block")
        db.unregister("block")
        entries_by_row += np.bincount(ends.ravel(), minlength=nodes)
    return entries_by_row


def _entries_in(db: duckdb.DuckDBPyConnection, rows: slice, is_weighted: bool) -> dict[str, np.ndarray]:
    """One for each pair of nodes, in order. It `is_listed` unless the pair is listed only the other way round."""
    weights = "max(weight) AS weight, min(weight) < max(weight) AS differs"
    if not is_weighted:  # then the column is never read, which saves a third of the time
        weights = "1 AS weight, false AS differs"
    return db.execute(
        f"""SELECT i, j, {weights}, bool_or(is_listed) AS is_listed
        FROM (
            SELECT source AS i, target AS j, weight, true AS is_listed FROM listed
            UNION ALL SELECT target, source, weight, false FROM listed
        )
        WHERE i >= {rows.start} AND i < {rows.stop} GROUP BY i, j ORDER BY i, j"""
    ).fetchnumpy()


def _merge(
    db: duckdb.DuckDBPyConnection, entries_by_row: np.ndarray, is_weighted: bool, dtype: type[np.floating], disk: Disk
) -> Merged:
    nodes = len(entries_by_row)
    indptr = np.zeros(nodes + 1, np.int32)
    indices = Spool(disk)
    values = Spool(disk)
    directed = 0
    pairs = 0
    differing = 0
    for rows in mapped.uneven_spans(entries_by_row, most=max(1, mapped.LARGE // BYTES_PER_ENTRY)):
        start = rows.start
        stop = rows.stop
        entries = _entries_in(db, rows, is_weighted)
        lengths = np.bincount(entries["i"] - start, minlength=stop - start)
        indptr[start + 1 : stop + 1] = indptr[start] + np.cumsum(lengths)
        indices.append(entries["j"])
        values.append(entries["weight"].astype(dtype))

        stands_for_pair = entries["i"] <= entries["j"]
        directed += int(entries["is_listed"].sum())
        pairs += int(stands_for_pair.sum())
        differing += int(entries["differs"][stands_for_pair].sum())

    adjacency = sp.csr_array((values.array(), indices.array(), indptr), shape=(nodes, nodes))
    adjacency.has_canonical_format = True
    return Merged(adjacency, int(entries_by_row.sum()) // 2, directed, pairs, differing)
