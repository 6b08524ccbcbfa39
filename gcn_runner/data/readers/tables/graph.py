"""A graph from a node table and an edge table."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gcn_runner.data import labels
from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.data.readers import opening
from gcn_runner.data.readers.tables import edge_files, formats, headers, nodes, roles, screening
from gcn_runner.data.readers.tables.edge_table import read_edges
from gcn_runner.data.readers.tables.node_features import NodeFeatures, Source
from gcn_runner.data.readers.tables.nodes import ABSENT, NATURAL, Ids
from gcn_runner.data.readers.tables.roles import NodeRoles
from gcn_runner.data.readers.tables.sheet import Sheet, Slot, folded, slots
from gcn_runner.data.readers.tables.text import read_text
from gcn_runner.data.wording import Caution, counted, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

SUFFIXES = {"nodes": formats.PARQUET, "edges": edge_files.SUFFIXES, "feature_file": (".json", *formats.PARQUET)}


@dataclass(frozen=True, eq=False)
class Tables:
    """A graph's sheets, as loaded.

    Attributes:
        id: The id column of `nodes`.
        edges: Loads the edges. Some files make sense only beside the ids.
        order: SQL for the order in which the nodes are numbered.
    """

    name: str
    nodes: Sheet
    id: int
    edges: Callable[[Ids], Sheet]
    features: Sheet | None = None
    order: str = NATURAL


def read_csv(dataset: Csv, treatment: Treatment | None, labelled: bool = True) -> Graph:
    for setting, suffixes in SUFFIXES.items():
        if path := getattr(dataset, setting):
            opening.refuse_other_kinds(path, setting, suffixes)
    if dataset.nodes is None or dataset.edges is None:
        missing = [f"dataset.{key}={key}.csv" for key in ("nodes", "edges") if getattr(dataset, key) is None]
        raise UserError(f"dataset=csv needs a table of nodes and a table of edges.\nSet {' '.join(missing)}.")
    if opening.plain(dataset.edges).name == "edge.csv" and re.match(r"node-(label|feat)\.csv", dataset.nodes.name):
        whole = opening.WHOLE.format(path=dataset.nodes.parent)
        raise UserError(f"{dataset.nodes} has no ids: it is a part of an OGB folder.\n{whole}")
    notes: list[str] = []
    with slots(*SUFFIXES) as (node_slot, edge_slot, feature_slot):
        sheet = _node_file(node_slot, dataset.nodes, dataset, notes)
        column = roles.id_column(sheet, dataset.id)
        last = sheet.cell(sheet.rows - 1, column) if sheet.rows else ""
        if folded(last).rstrip(":") in ("total", "totals", "grand total", "sum"):
            notes.append(f"The last row of {sheet.path.name}, {quoted(last)}, is a node. Delete it if it is a sum.")
        extra = _node_file(feature_slot, dataset.feature_file, dataset, notes) if dataset.feature_file else None
        edges = partial(edge_files.read_edge_file, edge_slot, dataset.edges, dataset, notes)
        tables = Tables(_name(dataset.nodes, dataset.edges), sheet, column, edges, extra)
        return build(tables, dataset, treatment, labelled, notes)


def _node_file(slot: Slot, path: Path, dataset: Csv, notes: list[str]) -> Sheet:
    if opening.suffix(path) in formats.PARQUET:
        return formats.read_parquet(slot, path)
    if opening.suffix(path) == ".json":
        return formats.read_json_features(slot, path, dataset.encoding)
    text = read_text(slot, path, dataset, notes)
    if len(text.sample) == 1:  # however wide it is
        raise UserError(f"{path} has one row: a header, but no nodes.\nAdd a row for each node.")
    return headers.node_sheet(text.load(), dataset, notes)


def build(tables: Tables, dataset: Csv, treatment: Treatment | None, labelled: bool, notes: list[str]) -> Graph:
    """Assign the roles and check the nodes, and only then read the edges, which are many more."""
    sheet, predicting = tables.nodes, treatment is not None
    known = [*treatment.get("columns", ()), *treatment.get("categories", ())] if treatment else dataset.features or ()
    found = roles.node_roles(
        sheet, tables.id, dataset.label, dataset.split, {*map(sheet.find, known)} - {None}, predicting
    )
    notes.append(_roles_note(sheet, found))
    ids = Ids.of(sheet, found.id, tables.order)
    training = labelled and not predicting
    read = partial(nodes.read_labels, sheet, found.label, dataset.unlabelled, notes)
    by_row, classes = labels.if_usable(read, sheet.rows, training, notes)
    masks = nodes.read_masks(sheet, found.splits)
    if training:
        dropped = {sheet.find(name[1:]) for name in known if name.startswith("-")}
        picked = {sheet.find(name) for name in known} - {None}
        free = {*range(len(sheet.names))} - {*found.taken, *found.idle, *dropped}
        others = sorted(free & picked if picked or dataset.features == () else free)
        _require_classes(sheet, found.label, others, (by_row, classes), notes)

    edge_notes: list[str] = []
    adjacency, ids = read_edges(tables.edges(ids), ids, dataset, edge_notes)
    targets = nodes.by_node(by_row, ids.rows, UNLABELLED)
    masks = {part: np.stack([nodes.by_node(mask, ids.rows, False) for mask in rows]) for part, rows in masks.items()}
    splits = labels.own_splits(masks, targets, sheet.path.name, notes)
    sources = [Source(sheet, found, ids.rows)]
    if tables.features:
        sources.append(_joined(tables.features, ids, found, notes))
    reader = NodeFeatures(sources, dataset, dataset.decimal, notes)
    features, treatment = reader.fit(targets) if treatment is None else (reader.apply(treatment), treatment)
    return Graph(
        tables.name, adjacency, features, targets, classes, splits, ids.names, treatment, (*notes, *edge_notes)
    )


def _roles_note(sheet: Sheet, found: NodeRoles) -> str:
    said = []
    for role in ("id", "label", "split"):
        if names := [sheet.title(column) for column, taken in found.taken.items() if taken == role]:
            said.append(f"{some(names, 3)} {'is' if len(names) == 1 else 'are'} the {role}")
    if found.idle:
        said.append(
            f"and {some(map(sheet.title, sorted(found.idle)), 3)} {'is' if len(found.idle) == 1 else 'are'} unused"
        )
    return f"In {sheet.path.name}, {'which has no header, ' * (not sheet.has_header)}{', '.join(said)}."


def _require_classes(
    sheet: Sheet, column: int | None, others: Sequence[int], found: labels.Labels, notes: list[str]
) -> None:
    """Refuse what training cannot take for classes. `others` are the columns that would be features."""
    candidates = screening.label_candidates(sheet, others)
    offer = f"Set dataset.label={candidates[0]} if that holds the classes." if len(candidates) == 1 else ""
    if column is None:
        if pieces := next(screening.label_pieces(sheet, others), None):
            raise sheet.lacks(
                "label column",
                f"If {some(map(sheet.title, pieces))} are a one-hot label, with a column for each class, put each "
                "node's one class in a column named label in their place. If not, set dataset.label to another.",
            )
        raise sheet.lacks("label column", offer or "Set dataset.label to one of them.")
    title = quoted(sheet.title(column))
    for pieces in screening.label_pieces(sheet, sorted([column, *others])) if len(found[1]) == 2 else ():
        if column in pieces and (len(pieces) > 2 or screening.LABEL_PIECE.fullmatch(sheet.title(column))):
            drops = ",".join(f"-{sheet.title(piece)}" for piece in pieces if piece != column)
            raise UserError(
                f"In {sheet.path}, {some(map(sheet.title, pieces))} are a one-hot label, with a column for each "
                f"class.\nPut each node's one class in a column named label in their place. To tell only {title} "
                f"from the rest, add dataset.features=[{drops}]."
            )
    offer = offer or "Set dataset.label to the column of classes."
    labels.require_classes(found, f"Column {title} of {sheet.path}", sheet.place, "a blank", notes, offer)


def _joined(sheet: Sheet, ids: Ids, found: NodeRoles, notes: list[str]) -> Source:
    """A feature file's rows by node. Its id column goes by the name in the node table, or by a usual one."""
    column = sheet.find(ids.sheet.title(ids.column)) if sheet.has_header else 0
    column = roles.optional(sheet, "id", roles.AUTO) if column is None else column
    column = column or 0
    nodes.require_unique(sheet, column)
    positions = sheet.positions(column, "ids")
    if not (matched := positions >= 0).any():
        raise UserError(
            f"{sheet.place(0)}: {quoted(sheet.cell(0, column))} is not an id in {ids.sheet.path.name}, and nor is any "
            f"other in column {quoted(sheet.title(column))}.\nGive both files a column of ids with the same name."
        )
    rows = np.full(len(ids.names), ABSENT)
    rows[positions[matched]] = np.flatnonzero(matched)
    if strangers := int((~matched).sum()):
        notes.append(f"Left out {counted(strangers, 'row')} of {sheet.path.name} with an id that is no node's.")
    if absent := [ids.names[node] for node in np.flatnonzero(rows == ABSENT)]:
        notes.append(Caution(f"{sheet.path.name} lacks {counted(len(absent), 'node')}, left blank: {some(absent, 3)}."))
    repeated = [sheet.find(ids.sheet.title(taken)) for taken in found.taken] if sheet.has_header else []
    return Source(sheet, NodeRoles(column, idle={at for at in repeated if at is not None}), rows)


def _name(nodes: Path, edges: Path) -> str:
    """The words that both file names start with, or else the node table's name, or else its folder's.

    >>> _name(Path("/a/roads_towns.csv"), Path("/a/roads_edges.csv")), _name(Path("/a/nodes.csv"), Path("e"))
    ('roads', 'a')
    """
    nodes, edges = opening.plain(nodes), opening.plain(edges)
    words = zip(*(re.findall(r"[\W_]*[^\W_]+", path.stem) for path in (nodes, edges)), strict=False)
    shared = "".join(word for word, _ in itertools.takewhile(lambda pair: pair[0] == pair[1], words))
    return shared or re.sub(r"(?i)(^|[\W_])nodes?$", "", nodes.stem) or nodes.parent.name or "csv"
