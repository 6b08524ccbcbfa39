"""A graph from a node table and an edge table."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gcn_runner.data.advice import node_tables
from gcn_runner.data.advice.leaks import leaks
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.features import Treatment
from gcn_runner.data.graph import Graph, is_labelled
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.masks import splits_of
from gcn_runner.data.readers import opening
from gcn_runner.data.readers.tables import edge_files, formats, headers, nodes, parquet, roles
from gcn_runner.data.readers.tables.edge_table import read_edges
from gcn_runner.data.readers.tables.feature_sources import Source, joined
from gcn_runner.data.readers.tables.label_table import LabelTable
from gcn_runner.data.readers.tables.node_features import NodeFeatures
from gcn_runner.data.readers.tables.nodes import NATURAL, Ids
from gcn_runner.data.readers.tables.roles import NodeRoles
from gcn_runner.data.readers.tables.sheet import Sheet, Slot, slots
from gcn_runner.data.readers.tables.text import read_text
from gcn_runner.data.wording import some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

# Besides text, by setting.
SUFFIXES = {"nodes": parquet.SUFFIXES, "edges": edge_files.SUFFIXES, "feature_file": (".json", *parquet.SUFFIXES)}
WORD = re.compile(r"[\W_]*[^\W_]+")  # with the marks before it


@dataclass(frozen=True, eq=False)
class Tables:
    """A graph's sheets, as loaded.

    Attributes:
        id: The id column of `nodes`.
        edges: Loads the edges. Some files make sense only beside the ids.
        order: SQL for the order in which the nodes are numbered.
        lists_nodes: If not, `nodes` is empty, and the nodes are those that the edges name.
    """

    name: str
    nodes: Sheet
    id: int
    edges: Callable[[Ids], Sheet]
    features: Sheet | None = None
    order: str = NATURAL
    lists_nodes: bool = True


def read_csv(dataset: Csv, treatment: Treatment | None, reader: LabelReader, disk: Disk = NO_DISK) -> Graph:
    for setting, suffixes in SUFFIXES.items():
        path = getattr(dataset, setting)
        if path:
            opening.refuse_other_kinds(path, setting, suffixes)
    if dataset.edges is None or (dataset.nodes is None and reader.needs_labels):
        raise _lacks_tables(dataset, reader)

    notes: list[str] = []
    paths = [path for setting in SUFFIXES if (path := getattr(dataset, setting))]
    with slots(*SUFFIXES, disk=parquet.disk_for(paths, disk)) as (node_slot, edge_slot, feature_slot):
        if dataset.nodes is None:
            sheet = formats.no_nodes(node_slot, dataset.edges)
        else:
            node_tables.refuse_ogb_parts(dataset.nodes, dataset.edges)
            sheet = node_file(node_slot, dataset.nodes, dataset, notes)
        id_column = roles.id_column(sheet, dataset.id) if dataset.nodes else 0
        notes += node_tables.doubt_last_row(sheet, id_column)
        features = node_file(feature_slot, dataset.feature_file, dataset, notes) if dataset.feature_file else None
        edges = partial(edge_files.read_edge_file, edge_slot, dataset.edges, dataset, notes)
        name = _name(dataset.nodes, dataset.edges)
        tables = Tables(name, sheet, id_column, edges, features, lists_nodes=dataset.nodes is not None)
        return build(tables, dataset, treatment, reader, notes)


def _lacks_tables(dataset: Csv, reader: LabelReader) -> UserError:
    if not reader.needs_labels:
        return UserError("dataset=csv needs a table of edges.\nSet dataset.edges=edges.csv.")
    settings = " ".join(f"dataset.{key}={key}.csv" for key in ("nodes", "edges") if getattr(dataset, key) is None)
    cure = f"Set {settings}."
    if dataset.edges:
        cure += f" {reader.advice_without_labels()}"
    return UserError(f"dataset=csv needs a table of nodes and a table of edges.\n{cure}")


def node_file(slot: Slot, path: Path, dataset: Csv, notes: list[str]) -> Sheet:
    """A file of any format with a row for each node."""
    if parquet.is_parquet(path):
        return parquet.read_parquet(slot, path)
    if opening.suffix(path) == ".json":
        return formats.read_json_features(slot, path, dataset.encoding)
    text = read_text(slot, path, dataset, notes)
    if len(text.sample) == 1:  # however wide it is
        raise UserError(f"{path} has one row: a header, but no nodes.\nAdd a row for each node.")
    return headers.node_sheet(text.load(), dataset, notes)


def build(tables: Tables, dataset: Csv, treatment: Treatment | None, reader: LabelReader, notes: list[str]) -> Graph:
    """Assign the roles and check the nodes, and only then read the edges, which are many more."""
    sheet = tables.nodes
    node_roles = _node_roles(tables, dataset, treatment, reader)
    others = _feature_candidates(sheet, node_roles, dataset.features)
    ids = Ids.of(sheet, tables.id, tables.order)
    if tables.lists_nodes:
        notes.append(_roles_note(sheet, node_roles))
        _check_ids(ids, node_roles, others, reader)
    label_table = LabelTable(sheet, node_roles.labels, others, ids.first_rows(), dataset, treatment is not None)
    labels_by_row = reader.read_table(label_table, notes)
    masks_by_row = nodes.read_masks(sheet, node_roles.splits)

    edge_notes: list[str] = []
    adjacency, ids = read_edges(tables.edges(ids), ids, dataset, edge_notes)
    labels = nodes.by_node(labels_by_row.values, ids.rows, labels_by_row.blank)
    masks = {part: nodes.by_node(mask, ids.rows, False).T for part, mask in masks_by_row.items()}
    splits = splits_of(masks, is_labelled(labels), sheet.path.name, notes)

    sources = [Source(sheet, node_roles, ids.rows)]
    if tables.features:
        sources.append(joined(tables.features, ids, node_roles, dataset, notes))
    node_features = NodeFeatures(sources, dataset, notes)
    if treatment is None:
        columns = node_features.screened()
        notes += leaks(columns, labels, reader)
        features, treatment = node_features.fit(columns)
    else:
        features = node_features.apply(treatment)
    notes += edge_notes
    return Graph(
        tables.name, adjacency, features, labels, labels_by_row.names, splits, ids.names, treatment, tuple(notes)
    )


def _node_roles(tables: Tables, dataset: Csv, treatment: Treatment | None, reader: LabelReader) -> NodeRoles:
    if not tables.lists_nodes:
        return NodeRoles(tables.id)
    if treatment is None:
        features = dataset.features or ()
    else:
        features = (*treatment.get("columns", ()), *treatment.get("categories", ()))
    sheet = tables.nodes
    node_roles = roles.node_roles(sheet, tables.id, dataset, sheet.find_all(features), lenient=treatment is not None)
    return node_roles if reader.uses_labels else node_roles.without_labels()


def _feature_candidates(sheet: Sheet, node_roles: NodeRoles, words: Sequence[str] | None) -> list[int]:
    """The node table's columns that `dataset.features` leaves as possible features."""
    free = set(sheet.columns) - node_roles.set_aside
    if words is None:
        return sorted(free)
    picked = sheet.find_all(words)
    if picked or not words:
        free &= picked
    dropped = sheet.find_all([word.removeprefix("-") for word in words if word.startswith("-")])
    return sorted(free - dropped)


def _check_ids(ids: Ids, node_roles: NodeRoles, others: Sequence[int], reader: LabelReader) -> None:
    sheet = ids.sheet
    nodes.require_ids(sheet, ids.column)
    if not ids.has_repeats:
        return
    if not reader.merges_rows:
        nodes.require_unique(sheet, ids.column, reader.advice_on_repeated_ids())
    split_columns = [column for column, role in node_roles.taken.items() if role == "split"]
    features = [column for column in others if not sheet.is_unnamed(column)]
    nodes.require_agreement(ids, split_columns + features)


def _roles_note(sheet: Sheet, node_roles: NodeRoles) -> str:
    def clause(columns: Sequence[int], predicate: str) -> str:
        verb = "is" if len(columns) == 1 else "are"
        return f"{some(map(sheet.title, columns), 3)} {verb} {predicate}"

    clauses = [] if sheet.has_header else ["which has no header"]
    for role in ("id", "label", "split"):
        columns = [column for column, taken_as in node_roles.taken.items() if taken_as == role]
        if columns:
            clauses.append(clause(columns, f"the {role}"))
    if node_roles.idle:
        clauses.append("and " + clause(sorted(node_roles.idle), "unused"))
    return f"In {sheet.path.name}, {', '.join(clauses)}."


def _name(nodes: Path | None, edges: Path) -> str:
    """The words that both file names start with, or else the first table's name, or else its folder's.

    >>> _name(Path("/a/roads_towns.csv"), Path("/a/roads_edges.csv")), _name(Path("/a/nodes.csv"), Path("e"))
    ('roads', 'a')
    >>> _name(None, Path("/a/roads_edges.csv"))
    'roads'
    """
    if nodes is None:
        return _name_without("edge", edges)
    shared = ""
    node_words, edge_words = (WORD.findall(opening.plain(path).stem) for path in (nodes, edges))
    for word, other in zip(node_words, edge_words, strict=False):
        if word != other:
            break
        shared += word
    return shared or _name_without("node", nodes)


def _name_without(noun: str, path: Path) -> str:
    stem = re.sub(rf"(?i)(^|[\W_]){noun}s?$", "", opening.plain(path).stem)
    return stem or path.parent.name or "csv"
