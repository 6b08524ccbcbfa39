"""An edge file of any format as a `Sheet` with a row for each edge. Text of another shape is refused."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.opening import suffix
from gcn_runner.data.readers.tables import formats, headers, roles
from gcn_runner.data.readers.tables.cells import is_number
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import TOP_ROWS, Sheet, Slot
from gcn_runner.data.readers.tables.text import SAMPLE_ROWS, Text, read_text
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Csv

SUFFIXES = (".mtx", *formats.PARQUET)
WIDE = 5  # a list of edges with no names for its columns has fewer of them
# A line of networkx's write_edgelist, such as: 0 4 {'weight': 2}
WITH_ATTRIBUTES = re.compile(r"[^{\t,;|]+?([ \t,;|])(?:(?!\1)[^{])+\1\{('.*)?\}\s*")


def read_edge_file(slot: Slot, path: Path, dataset: Csv, notes: list[str], ids: Ids) -> Sheet:
    if suffix(path) in formats.PARQUET:
        return formats.read_parquet(slot, path)
    if suffix(path) == ".mtx":
        return _matrix_market(slot, path, ids, notes)
    text = read_text(slot, path, dataset, notes)
    if suffix(path) == ".adjlist" or not text.sample:
        return _adjacency_list(text)
    if found := WITH_ATTRIBUTES.fullmatch(text.separator.join(text.sample[-1])):
        return _networkx_edge_list(text, found[1], dataset)
    told = roles.AUTO not in (dataset.source, dataset.target)
    if not told and not any(headers.names_ends(row, dataset) for row in text.sample[:TOP_ROWS]):
        _require_list_of_edges(text, ids)
    return headers.edge_sheet(text.load(), ids, dataset, notes)


def _require_list_of_edges(text: Text, ids: Ids) -> None:
    rows = [[cell.strip() for cell in row] for row in text.sample if row and not row[0].startswith(("#", "%"))]
    if not rows:
        return
    width, height = max(map(len, rows)), len(rows) if len(text.sample) < SAMPLE_ROWS else text.lines - 1
    inner = {cell.lower() for row in rows[1:TOP_ROWS] for cell in row[1:TOP_ROWS]} - {"true", "false"}
    is_square = abs(height - width) <= 1 and width - len(rows[-1]) <= 1
    if is_square and (width >= WIDE or width == len(ids.names) == 4) and all(map(is_number, inner)):
        raise UserError(
            f"{text.path} is an adjacency matrix, with a column for each node, and not a list of edges.\n"
            "Write a line for each edge, or save the matrix with scipy.io.mmwrite('edges.mtx', matrix)."
        )
    if width >= WIDE and len(rows) <= 4 and width > 2 * len(rows):
        raise UserError(
            f"In {text.path} the edges run across the file: it has {width:,} columns and only {len(rows)} row(s).\n"
            "Transpose it, so that each edge has a line: numpy.savetxt(..., edge_index.T, fmt='%d')."
        )
    numbered = roles.EDGE_INDEX.fullmatch(roles.bare(rows[0][0]))  # a header says what the first column is
    if numbered or not _lists_neighbours(rows, ids):
        return
    if height > len(ids.names) + 1 and width == 3:
        raise UserError(
            f"The first column of {text.path} numbers the edges, and is not an end of them.\n"
            "Set dataset.source=column2 dataset.target=column3 dataset.weight=null."
        )
    raise UserError(
        f"{text.path} is an adjacency list: each line is a node and its neighbours.\n"
        "Rename it to end in .adjlist, with no header. If it is a list of edges after all, set "
        "dataset.source=column1 dataset.target=column2."
    )


def _lists_neighbours(rows: list[list[str]], ids: Ids) -> bool:
    """Whether no two lines start alike, and the cells past the second are ids. Weights could be, but of few nodes."""
    further = {cell for row in rows[1:] for cell in row[2:TOP_ROWS] if cell}
    lengths = {sum(map(bool, row)) for row in rows[1:]}
    if not len({row[0] for row in rows}) == len(rows) > 3 or len(further) <= min(len(rows), len(ids.names)) / 4:
        return False
    could_be_weights = lengths == {3} and all(map(is_number, further))
    if could_be_weights and (len(rows) < min(len(ids.names), SAMPLE_ROWS - TOP_ROWS) or len(further) < 16):
        return False
    return len(ids.among(further)) > (0.95 if could_be_weights else 0.7) * len(further)


def _adjacency_list(text: Text) -> Sheet:
    edges = [
        (line, cells[0].strip().removesuffix(":"), other)
        for line, cells in text.records()
        if cells and not cells[0].startswith("#")
        for other in cells[1:]
        if other.strip()
    ]
    rows = (ends for _, *ends in edges)
    return formats.from_rows(text.slot, text.path, ("source", "target"), rows, lambda row: f"line {edges[row][0]}")


def _networkx_edge_list(text: Text, separator: str, dataset: Csv) -> Sheet:
    import networkx as nx

    lines = [text.separator.join(cells) for _, cells in text.records()]
    while "{" not in lines[0] and (
        lines[0].startswith(("#", "%")) or headers.names_ends(lines[0].split(separator), dataset)
    ):
        del lines[0]
    require_memory(1000 * len(lines), f"Reading {text.path}", SMALLER)
    try:
        graph = nx.parse_edgelist(lines, None, separator.strip(" ") or None, nx.MultiDiGraph)
    except TypeError as error:
        raise UserError(
            f"{text.path} is not all in the form of networkx's write_edgelist: {str(error)[:200]}\n"
            "Mend that line, or save the graph with networkx.write_weighted_edgelist."
        ) from error
    if graph.number_of_edges() < len(lines):
        raise UserError(f"{text.path} has a line with only one node.\nGive each edge both its ends.")
    return formats.from_edges(text.slot, text.path, graph.edges(data=True), dataset.weight)


def _matrix_market(slot: Slot, path: Path, ids: Ids, notes: list[str]) -> Sheet:
    """A matrix has no ids. Its rows stand for the ids 1, 2, ... or 0, 1, ..., or else for the node table's rows."""
    from scipy.io import mminfo, mmread

    copy = formats.copy_to(slot, path)
    try:
        size, width, entries, _, field, _ = mminfo(copy)
        require_within(size, "nodes", path)
        require_within(entries, "edges", path)
        require_memory(200 * entries, f"Reading {path}", SMALLER)
        if size != width or field == "complex":
            raise UserError(f"{path} is a {field} matrix of {size:,} × {width:,}.\nIt must be square, and real.")
        matrix = sp.coo_array(mmread(copy))
    except UserError:
        raise
    except (ValueError, OverflowError) as error:
        raise UserError(f"{path} is not a Matrix Market file: {error}\nSave it with scipy.io.mmwrite.") from error
    slot.db.register("matrix", {"i": matrix.row, "j": matrix.col, "weight": matrix.data.astype(np.float64)})
    first = 0 if ids.among(["0"]) else 1
    if all(name.isdecimal() and int(name) < size + first for name in ids.names):
        query = f"SELECT i + {first}, j + {first}, weight FROM matrix"
        notes.append(f"The rows of {path.name} are the ids {first} to {size + first - 1}.")
    elif size == len(ids.names):
        query = "SELECT a.key, b.key, weight FROM matrix JOIN ids a ON a.row = i JOIN ids b ON b.row = j"
        notes.append(f"The rows of {path.name} are the nodes in the order of {ids.sheet.path.name}.")
    else:
        raise UserError(
            f"{path} has {size:,} rows, and {ids.sheet.path.name} has {len(ids.names):,} nodes.\n"
            f"Give the node table a row for each row of the matrix, or ids from 1 to {size}."
        )
    sheet = formats.from_query(slot, path, query, lambda row: "an entry")
    slot.db.unregister("matrix")
    return replace(sheet, names=("source", "target", "weight"))
