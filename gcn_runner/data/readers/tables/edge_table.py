"""From a sheet with a row for each edge to an adjacency matrix."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.advice.unknown_ids import UnknownIds
from gcn_runner.data.edges import WEIGHT_RULE, bad_weights, symmetrized
from gcn_runner.data.readers.tables import cells, roles
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import Caution, counted, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv


class EdgeRoles(NamedTuple):
    source: int
    target: int
    weight: int | None

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target


def read_edges(sheet: Sheet, ids: Ids, dataset: Csv, notes: list[str]) -> tuple[sp.csr_array, Ids]:
    """The adjacency matrix, and its nodes: the edges add to them under `dataset.missing=add`, or if there are none."""
    columns = edge_roles(sheet, dataset, notes)
    ends = _nodes_at_ends(sheet, columns)
    known = (ends >= 0).all(axis=0)
    kept: np.ndarray | slice = slice(None)
    if not known.all():
        _list_strangers(sheet, columns)
        notes += UnknownIds(sheet, columns.ends, ends, ids, dataset).require_meant()
        if dataset.missing == "drop" and ids.names:
            kept = np.flatnonzero(known)
            notes.append(f"Dropped {counted(int((~known).sum()), 'edge')} to ids that {ids.sheet.path.name} lacks.")
        else:
            ids = _with_strangers(ids, notes)
            ends = _nodes_at_ends(sheet, columns)
    if not ids.names:
        raise UserError(f"{sheet.path} has no edges, and there is no table of nodes.\nAdd a row for each edge.")
    weights = None
    if columns.weight is not None:
        weights = _weights(sheet, columns.weight, columns, dataset.decimal)[kept]
    sheet.db.execute(f"DROP TABLE {sheet.role}")  # the text takes more memory than all that follows
    return symmetrized(ends[:, kept], weights, len(ids.names), sheet.place, notes, disk=sheet.disk), ids


def read_all_edges(
    sheet: Sheet, ids: Ids, dataset: Csv, notes: list[str]
) -> tuple[sp.csr_array, list[str], np.ndarray]:
    """The adjacency matrix on the ids and any others that the edges name, those names, and whether an edge has each."""
    columns = edge_roles(sheet, dataset, notes)
    ends = _nodes_at_ends(sheet, columns)
    if (ends < 0).any():
        _list_strangers(sheet, columns)
        adding = dataset.model_copy(update={"missing": "add"})
        notes += UnknownIds(sheet, columns.ends, ends, ids, adding).require_meant()
        ids = ids.extended("strangers")
        ends = _nodes_at_ends(sheet, columns)
    weights = None if columns.weight is None else _weights(sheet, columns.weight, columns, dataset.decimal)
    nodes = len(ids.names)
    return symmetrized(ends, weights, nodes, sheet.place, notes), ids.names, np.isin(np.arange(nodes), ends)


def _nodes_at_ends(sheet: Sheet, columns: EdgeRoles) -> np.ndarray:
    """`[2, edges]`, with -1 for an unknown id."""
    return np.stack([sheet.positions(column, "ids") for column in columns.ends])


def _list_strangers(sheet: Sheet, columns: EdgeRoles) -> None:
    """Put the unknown ids in the SQL table `strangers`."""
    sheet.db.execute(
        f"""CREATE TABLE strangers AS SELECT min(id) AS id
        FROM (SELECT unnest([c{columns.source}, c{columns.target}]) AS id FROM {sheet.data})
        WHERE nfc_normalize(id) NOT IN (SELECT key FROM ids) GROUP BY nfc_normalize(id)"""
    )


def _with_strangers(ids: Ids, notes: list[str]) -> Ids:
    extended = ids.extended("strangers")
    added = len(extended.names) - len(ids.names)
    if ids.names:
        notes.append(f"Added {counted(added, 'unlabelled node')} that {ids.sheet.path.name} lacks.")
    else:
        notes.append(f"There is no table of nodes, so the nodes are the {counted(added, 'id')} that the edges name.")
    return extended


def edge_roles(sheet: Sheet, dataset: Csv, notes: list[str]) -> EdgeRoles:
    """The source, target and weight. Without names to go by, they are the first three columns."""
    if len(sheet.names) < 2:
        raise UserError(
            f"{sheet.path} has one column, {quoted(sheet.names[0] or sheet.cell(0, 0))}.\n"
            "An edge needs a source and a target. If the file has both, set dataset.separator."
        )
    source = roles.if_named(sheet, "source", dataset.source)
    target = roles.if_named(sheet, "target", dataset.target)
    weight = roles.if_named(sheet, "weight", dataset.weight)
    free = [column for column in sheet.columns if column not in (source, target, weight)]
    if sheet.has_header:
        free = [column for column in free if not roles.numbers_the_edges(sheet.names[column])]
    if source is None and free:
        source = free.pop(0)
    if target is None and free:
        target = free.pop(0)
    if source is None or target is None or len({source, target, weight}) < 3:
        raise sheet.lacks("two columns for the ends", "Set dataset.source and dataset.target to different ones.")

    unused = [column for column in free if not sheet.is_empty(column)]
    if not sheet.has_header:
        note = f"{sheet.path.name} has no header: every row is an edge"
        if dataset.weight == roles.AUTO and len(unused) == 1:
            weight = unused.pop()
        if weight is not None:
            note += f", and column {weight + 1} is its weight"
        notes.append(f"{note}.")
    if weight is None and unused:
        notes.append(_no_weights(sheet, unused, dataset))
    return EdgeRoles(source, target, weight)


def _no_weights(sheet: Sheet, unused: list[int], dataset: Csv) -> str:
    numeric = [column for column in unused if all(map(cells.is_number, sheet.top_of(column)))]
    if numeric and dataset.weight is not None:
        return Caution(f"The edges have no weights. To use {quoted(sheet.title(numeric[0]))}, set dataset.weight.")
    return f"The edges have no weights. Not used in {sheet.path.name}: {some(map(sheet.title, unused))}."


def _weights(sheet: Sheet, column: int, taken: EdgeRoles, decimal: str) -> np.ndarray:
    others = [other for other in sheet.columns if other not in taken]
    weights = cells.numbers_beside(sheet, column, others, decimal).values
    bad = bad_weights(weights)
    if bad.any():
        row = int(bad.argmax())
        cell = sheet.cell(row, column)
        weight = quoted(cell) if cell else "blank"
        raise UserError(
            f"{sheet.place(row)}: the weight is {weight}.\n"
            f"{WEIGHT_RULE} Mend it, or set dataset.weight=null to use no weights."
        )
    return weights
