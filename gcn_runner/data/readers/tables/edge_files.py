"""An edge file of any format as a `Sheet` with a row for each edge."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from gcn_runner.data.advice import edge_shapes
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.readers.opening import suffix
from gcn_runner.data.readers.tables import formats, headers, parquet, roles
from gcn_runner.data.readers.tables.layout import COMMENT_MARKS, Record
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import TOP_ROWS, Sheet, Slot
from gcn_runner.data.readers.tables.text import Text, line_batches, read_text
from gcn_runner.data.wording import Caution, quoted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Csv

SUFFIXES = (".mtx", *parquet.SUFFIXES)
BYTES_PER_NETWORKX_EDGE = 1000
# A line of networkx's write_edgelist, such as: 0 4 {'weight': 2}
WITH_ATTRIBUTES = re.compile(r"[^{\t,;|]+?(?P<separator>[ \t,;|])(?:(?!\1)[^{])+\1\{('.*)?\}\s*")


class Neighbours(NamedTuple):
    """A line that joins one node to several."""

    line: int
    node: str
    others: list[str]


def read_edge_file(slot: Slot, path: Path, dataset: Csv, notes: list[str], ids: Ids) -> Sheet:
    if parquet.is_parquet(path):
        return parquet.read_parquet(slot, path)
    if suffix(path) == ".mtx":
        from gcn_runner.data.readers.tables.matrix_market import read_matrix_market  # imports scipy.io

        return read_matrix_market(slot, path, ids, notes)
    if suffix(path) == ".sif":
        return _from_neighbours(slot, path, _interactions(slot, path, dataset.encoding))

    text = read_text(slot, path, dataset, notes)
    if not text.sample:
        notes.append(Caution(f"{path.name} is empty. Check that it was saved whole."))
        return _from_neighbours(slot, path, [])
    if suffix(path) == ".adjlist":
        return _from_neighbours(slot, path, _adjacency_list(text))
    networkx_line = WITH_ATTRIBUTES.fullmatch(text.separator.join(text.sample[-1]))
    if networkx_line:
        return _networkx_edge_list(text, networkx_line["separator"], dataset)
    settings_name_ends = roles.AUTO not in (dataset.source, dataset.target)
    if not settings_name_ends and not any(headers.names_ends(row, dataset) for row in text.sample[:TOP_ROWS]):
        if {"name", "interaction"} <= set(text.sample[0]):
            return _cytoscape_table(text)
        edge_shapes.require_list_of_edges(text, ids)
    return headers.edge_sheet(text.load(), ids, dataset, notes)


def _from_neighbours(slot: Slot, path: Path, lists: Iterable[Neighbours]) -> Sheet:
    lines = []

    def edges() -> Iterator[tuple[str, str]]:
        for line, node, others in lists:
            for other in filter(str.strip, others):
                lines.append(line)
                yield node, other

    return formats.from_rows(slot, path, ("source", "target"), edges(), lambda row: f"line {lines[row]}")


def _records(text: Text) -> Iterator[Record]:
    for record in text.records(strict=True):
        if not record.cells:
            raise text.broken_quote(record.line)
        yield record


def _adjacency_list(text: Text) -> Iterator[Neighbours]:
    for line, (node, *others) in _records(text):
        if not node.startswith("#"):
            yield Neighbours(line, node.strip().removesuffix(":"), others)


def _interactions(slot: Slot, path: Path, encoding: str) -> Iterator[Neighbours]:
    """Cytoscape's SIF: a node, the kind of its edges, and their other ends. Among tabs, a name may have spaces."""
    lines = [line.rstrip() for batch in line_batches(slot, path, encoding) for line in batch]
    separator = "\t" if any("\t" in line for line in lines) else None
    for number, line in enumerate(lines, 1):
        cells = line.split(separator)
        if len(cells) == 2:
            raise UserError(
                f"{path}, line {number}: {quoted(line)} is not a node, a kind of edge and another node.\n"
                "Mend the line. If the file is a plain list of edges, rename it to end in .txt."
            )
        if len(cells) > 2:
            yield Neighbours(number, cells[0], cells[2:])


def _cytoscape_table(text: Text) -> Sheet:
    """Cytoscape's edge table has no columns for the ends. An edge's name is "source (interaction) target"."""
    header = text.sample[0]
    attributes = [name for name in header if name != "SUID"]

    def rows() -> Iterator[list[str]]:
        records = _records(text)
        next(records)
        for line, cells in records:
            edge = dict(zip(header, cells, strict=False))
            ends = edge.get("name", "").split(f" ({edge.get('interaction')}) ")
            if len(ends) != 2 or len(cells) != len(header):
                raise UserError(
                    f"{text.path}, line {line}: the name is not of the form 'source (interaction) target'.\n"
                    "Export the network from Cytoscape as SIF, or set dataset.source and dataset.target."
                )
            yield ends + [edge[name] for name in attributes]

    names = ["source", "target", *attributes]
    return formats.from_rows(text.slot, text.path, names, rows(), lambda row: text.where(row + 1))


def _networkx_edge_list(text: Text, separator: str, dataset: Csv) -> Sheet:
    import networkx as nx

    def is_heading(line: str) -> bool:
        return "{" not in line and (
            line.startswith(COMMENT_MARKS) or headers.names_ends(line.split(separator), dataset)
        )

    require_memory(BYTES_PER_NETWORKX_EDGE * text.lines, f"Reading {text.path}", SMALLER)
    lines = [text.separator.join(record.cells) for record in text.records()]
    while is_heading(lines[0]):
        del lines[0]
    delimiter = None if separator == " " else separator
    try:
        graph = nx.parse_edgelist(lines, comments=None, delimiter=delimiter, create_using=nx.MultiDiGraph)
    except TypeError as error:
        raise UserError(
            f"{text.path} is not all in the form of networkx's write_edgelist: {str(error)[:200]}\n"
            "Mend that line, or save the graph with networkx.write_weighted_edgelist."
        ) from error
    if graph.number_of_edges() < len(lines):
        raise UserError(f"{text.path} has a line with only one node.\nGive each edge both its ends.")
    return formats.from_edges(text.slot, text.path, graph.edges(data=True), dataset.weight)
