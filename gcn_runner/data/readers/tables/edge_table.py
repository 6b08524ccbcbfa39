"""From a sheet with a row for each edge to an adjacency matrix."""

import re

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.edges import WEIGHT_RULE, bad_weights, symmetrized
from gcn_runner.data.readers.tables import cells, roles
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import Caution, counted, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv


def read_edges(sheet: Sheet, ids: Ids, dataset: Csv, notes: list[str]) -> tuple[sp.csr_array, Ids]:
    """The adjacency matrix, and its nodes: `dataset.missing=add` makes more of them."""
    source, target, weight = _roles(sheet, dataset, notes)
    ends = np.stack([sheet.positions(column, "ids") for column in (source, target)])
    kept: np.ndarray | slice = slice(None)
    if (unknown := (ends < 0).any(axis=0)).any():
        strangers = f"""SELECT min(id) AS id FROM (SELECT unnest([c{source}, c{target}]) AS id FROM {sheet.data})
            WHERE nfc_normalize(id) NOT IN (SELECT key FROM ids) GROUP BY nfc_normalize(id)"""
        _require_missing_is_meant(sheet, ids, (source, target), ends, strangers, dataset, notes)
        lacking = f"that {ids.sheet.path.name} lacks"
        if dataset.missing == "drop":
            kept = np.flatnonzero(~unknown)
            notes.append(f"Dropped {counted(int(unknown.sum()), 'edge')} to ids {lacking}.")
        else:
            before, ids = len(ids.names), ids.extended(strangers)
            ends = np.stack([sheet.positions(column, "ids") for column in (source, target)])
            notes.append(f"Added {counted(len(ids.names) - before, 'unlabelled node')} {lacking}.")
    weights = None if weight is None else _weights(sheet, weight, (source, target), dataset.decimal)[kept]
    sheet.db.execute(f"DROP TABLE {sheet.role}")  # the text takes more memory than all that follows
    return symmetrized(ends[:, kept], weights, len(ids.names), sheet.place, notes), ids


def _roles(sheet: Sheet, dataset: Csv, notes: list[str]) -> tuple[int, int, int | None]:
    """The source, target and weight. Without names to go by, they are the first three columns."""
    if len(sheet.names) < 2:
        raise UserError(
            f"{sheet.path} has one column, {quoted(sheet.names[0] or sheet.cell(0, 0))}.\n"
            "An edge needs a source and a target. If the file has both, set dataset.separator."
        )
    source, target, weight = (
        roles.if_named(sheet, key, getattr(dataset, key)) for key in ("source", "target", "weight")
    )
    usable = [
        at
        for at, name in enumerate(sheet.names)
        if not (sheet.has_header and roles.EDGE_INDEX.fullmatch(roles.bare(name)))
    ]
    free = (column for column in usable if column not in (source, target, weight))
    source = next(free, None) if source is None else source
    target = next(free, None) if target is None else target
    if source is None or target is None or len({source, target, weight}) < 3:
        raise sheet.lacks("two columns for the ends", "Set dataset.source and dataset.target to different ones.")
    others = [column for column in free if sheet.first(f"c{column} <> ''") is not None]
    if not sheet.has_header:
        if dataset.weight == roles.AUTO and len(others) == 1:
            weight = others.pop()
        weighted = "" if weight is None else f", and column {weight + 1} is its weight"
        notes.append(f"{sheet.path.name} has no header: every row is an edge{weighted}.")
    numeric = [column for column in others if all(cells.is_number(row[column] or "") for row in sheet.top)]
    if numeric and weight is None and dataset.weight is not None:
        notes.append(
            Caution(f"The edges have no weights. To use {quoted(sheet.title(numeric[0]))}, set dataset.weight.")
        )
    elif others and weight is None:
        notes.append(f"The edges have no weights. Not used in {sheet.path.name}: {some(map(sheet.title, others))}.")
    return source, target, weight


def _require_missing_is_meant(
    sheet: Sheet, ids: Ids, columns: tuple[int, int], ends: np.ndarray, strangers: str, dataset: Csv, notes: list[str]
) -> None:
    """Refuse edges to unknown ids, unless `dataset.missing` allows them. It is offered only where it would be right."""
    unknown = (ends < 0).any(axis=0)
    blank = sheet.first(" OR ".join(f"coalesce(c{column}, '') = ''" for column in columns))
    if blank is not None:
        hint = " If this line names the columns, set dataset.header=true." * (blank == 0 and not sheet.has_header)
        raise UserError(f"{sheet.place(blank)}: an end of the edge is blank.\nMend or delete the edge.{hint}")
    row = int(unknown.argmax())
    name = sheet.cell(row, columns[0] if ends[0, row] < 0 else columns[1])
    problem = f"{sheet.place(row)}: {quoted(name)} is not an id in {ids.sheet.path.name}."
    sheet.db.execute(f"CREATE TABLE strangers AS {strangers}")
    if cause := _other_column(ids) or _unnamed_header(sheet, columns, ends, dataset) or _several_ids(name, ids):
        raise UserError(f"{problem}\n{cause}")
    if (ends < 0).all():
        raise UserError(
            f"{problem}\n{_other_spelling(ids) or 'No edge ends at an id. Check that the files belong together.'}"
        )
    doubt = _other_spelling(ids) or _other_start(sheet, ids, ends)
    if dataset.missing == "error":
        cure = doubt or "Set dataset.missing=drop to leave such edges out, or dataset.missing=add to add the nodes."
        if not doubt and re.fullmatch(r"\d+\.0+|0\d+|[\d.]+[eE]\+\d+", name):
            cure = f"Ids are matched as typed: 7, 7.0 and 007 differ. {cure}"
        otherwise = " If the nodes are really absent, see dataset.missing." * bool(doubt)
        raise UserError(f"{problem[:-1]} ({counted(int(unknown.sum()), 'edge')} in all).\n{cure}{otherwise}")
    if doubt:
        notes.append(Caution(doubt))


def _other_column(ids: Ids) -> str | None:
    """Whether the edges go by another column of the node table."""
    nodes = ids.sheet
    for column, name in enumerate(nodes.titles):
        if column != ids.column and len({row[column] for row in nodes.top}) == len(nodes.top):
            found = f"SELECT avg((id IN (SELECT c{column} FROM {nodes.data}))::INT) > 0.9, count(*) FROM strangers"
            held, count = nodes.db.execute(found).fetchall()[0]
            if held and count > nodes.rows / 4:
                return f"The edges go by the column {quoted(name)}. Set dataset.id={name}."
    return None


def _unnamed_header(sheet: Sheet, columns: tuple[int, int], ends: np.ndarray, dataset: Csv) -> str | None:
    """Whether the first row has two words that occur nowhere else."""
    if sheet.has_header or dataset.header is not None or (ends[:, 0] >= 0).any():
        return None
    first = [sheet.cell(0, column) for column in columns]
    query = f"SELECT count(*) FROM {sheet.data} WHERE c{columns[0]} IN ?::VARCHAR[] OR c{columns[1]} IN ?::VARCHAR[]"
    if any(map(cells.is_number, first)) or sheet.db.execute(query, [first, first]).fetchall()[0][0] > 1:
        return None
    return "If this line names the columns, set dataset.header=true. If it is an edge, set dataset.header=false."


def _several_ids(cell: str, ids: Ids) -> str | None:
    parts = set(re.findall(r"""[^][\s,;|'"]+""", cell))
    if len(parts) < 2 or ids.among(parts) != parts:
        return None
    return "It holds several, as in an adjacency list. Give each edge a line: pandas' explode does that."


def _other_spelling(ids: Ids) -> str | None:
    def loose(cell: str) -> str:
        return f"coalesce(try_cast({cell} AS DOUBLE)::VARCHAR, lower({cell}))"

    query = f"SELECT strangers.id, ids.id FROM strangers JOIN ids ON {loose('strangers.id')} = {loose('key')}"
    for stranger, known in ids.sheet.db.execute(f"{query} ORDER BY ALL LIMIT 1").fetchall():
        return (
            f"Ids are matched as typed, so {quoted(stranger)} is not {quoted(known)}. Spell them alike in both files."
        )
    return None


def _other_start(sheet: Sheet, ids: Ids, ends: np.ndarray) -> str | None:
    """Whether one file counts the nodes from 0, and the other from 1."""
    count, strangers = len(ids.names), sheet.db.execute("FROM strangers LIMIT 2").fetchall()
    for start, stranger, unused in ((0, count, 0), (1, 0, count - 1)):
        counts_from_start = (ids.names[0], ids.names[-1]) == (str(start), str(start + count - 1))
        if counts_from_start and strangers == [(str(stranger),)] and not (ends == unused).any():
            return f"The ids count from {start}, and the edges seem to count from {1 - start}. Number them alike."
    return None


def _weights(sheet: Sheet, column: int, ends: tuple[int, int], decimal: str) -> np.ndarray:
    others = [other for other in range(len(sheet.names)) if other not in (column, *ends)]
    try:
        weights, _ = cells.numbers(sheet, [column], decimal)[column]
    except UserError:  # the decimal mark is in doubt, which another column may settle
        weights, _ = cells.numbers(sheet, [column, *others], decimal)[column]
    if (bad := bad_weights(weights)).any():
        row = int(bad.argmax())
        text = sheet.cell(row, column)
        raise UserError(
            f"{sheet.place(row)}: the weight is {quoted(text) if text else 'blank'}.\n"
            f"{WEIGHT_RULE} Mend it, or set dataset.weight=null to use no weights."
        )
    return weights
