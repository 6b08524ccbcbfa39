"""The edges of an edge table, which need not have a header."""

import re
import unicodedata

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.edges import WEIGHT_RULE, bad_weights, symmetrized
from gcn_runner.data.readers.tables import cells, columns
from gcn_runner.data.readers.tables.sheet import ONE_SPACE, Sheet
from gcn_runner.data.wording import counted, quoted
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv


def read_edges(table: Sheet, nodes: Sheet, count: int, dataset: Csv, notes: list[str]) -> sp.csr_array:
    """The adjacency matrix. The database must hold the table `ids`."""
    if not table.top:
        return symmetrized(np.empty((2, 0), np.int32), None, count, table.place, notes)
    index, header = _first_row(table, dataset)
    table = table.below(index, notes, header)
    if len(table.names) < 2:
        raise UserError(
            f"{table.path} has one column, {quoted(table.top[index][0] or '')}.\n"
            "An edge needs a source and a target. If the file has both, set dataset.separator."
        )
    source, target, weight = _columns(table, dataset, header, notes)
    ends = np.stack([table.positions(source, "ids"), table.positions(target, "ids")])
    if (unknown := (ends < 0).any(axis=0)).any():
        row = int(unknown.argmax())
        name = table.cell(row, source if ends[0, row] < 0 else target)
        problem = f"{quoted(name)} is not an id in {nodes.path.name}" if name else "an end of the edge is blank"
        cure = f"Add the node, or mend or delete the edge ({counted(int(unknown.sum()), 'edge')} in all)."
        if not name and table.separator == " ":
            cure = ONE_SPACE
        elif re.fullmatch(r"\d+\.0+|0\d+|[\d.]+[eE]\+\d+", name):
            cure += " Ids are matched as typed: 7, 7.0 and 007 differ."
        elif row == 0 and not header:
            cure += " If this line names the columns, set dataset.header=true."
        raise UserError(f"{table.place(row)}: {problem}.\n{cure}")
    weights = None if weight is None else _weights(table, weight, dataset.decimal)
    table.db.execute("DROP TABLE edges")  # the text takes more memory than all that follows
    return symmetrized(ends, weights, count, table.place, notes)


def _first_row(table: Sheet, dataset: Csv) -> tuple[int, bool]:
    """Where the table starts, and whether with a header. A row that may be an edge is never skipped."""
    texts = [[unicodedata.normalize("NFC", cell or "") for cell in row] for row in table.top]
    query = "SELECT key FROM ids WHERE key IN (SELECT unnest(?))"
    ids = {key for (key,) in table.db.execute(query, [[cell for row in texts for cell in row]]).fetchall()}
    untitled = None
    for index, row in enumerate(texts):
        known = [cell in ids for cell in row]
        named = None not in (columns.position(row, key, getattr(dataset, key)) for key in ("source", "target"))
        if named and dataset.header is not False and not any(known):
            return index, True
        is_comment = row[0].startswith(("#", "%")) and not (columns.filled(row) > 1 and known[1])
        is_title = not known[0] and (is_comment or (columns.filled(row) < 2 and not any(known)))
        if not is_title and untitled is None:
            untitled = index
        if not is_title and (known[0] or sum(known) > 1):
            break
    return untitled or 0, bool(dataset.header)


def _columns(table: Sheet, dataset: Csv, header: bool, notes: list[str]) -> tuple[int, int, int | None]:
    """The source, target and weight. Without names to go by, they are the first three columns."""
    source = columns.if_named(table, "source", dataset.source)
    target = columns.if_named(table, "target", dataset.target)
    weight = columns.if_named(table, "weight", dataset.weight)
    usable = [column for column, name in enumerate(table.names) if name or not header]  # not pandas' index
    free = (column for column in usable if column not in (source, target, weight))
    source = next(free, None) if source is None else source
    target = next(free, None) if target is None else target
    if source is None or target is None or len({source, target, weight}) < 3:
        raise table.lacks("two columns for the ends", "Set dataset.source and dataset.target to different ones.")
    others = [column for column in free if table.first(f"c{column} <> ''") is not None]
    if not header:
        if dataset.weight == columns.AUTO and len(others) == 1:
            weight = others.pop()
        weighted = "" if weight is None else f", and column {weight + 1} is its weight"
        notes.append(f"{table.path.name} has no header: every row is an edge{weighted}.")
    if others and weight is None and dataset.weight is not None:
        notes.append(f"The edges have no weights. To use {quoted(table.title(others[0]))}, set dataset.weight.")
    return source, target, weight


def _weights(table: Sheet, column: int, decimal: str) -> np.ndarray:
    weights, _ = next(cells.numbers(table, [column], decimal))
    if (bad := bad_weights(weights)).any():
        row = int(bad.argmax())
        text = table.cell(row, column)
        hint = cells.separator_hint(text) if np.isnan(weights[row]) else ""
        raise UserError(
            f"{table.place(row)}: the weight is {quoted(text) if text else 'blank'}.\n"
            f"{WEIGHT_RULE} Mend it, or set dataset.weight=null to use no weights.{hint}"
        )
    return weights
