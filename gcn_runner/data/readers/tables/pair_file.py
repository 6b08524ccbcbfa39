"""A file of pairs of nodes to score. It is read as an edge file is, but its rows keep their order and their repeats."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gcn_runner.data.readers import opening
from gcn_runner.data.readers.tables import edge_files, formats
from gcn_runner.data.readers.tables.edge_table import edge_roles
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet, slots
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

FOUND = dict.fromkeys(("id", "source", "target", "separator", "decimal"), "auto")
PLAIN_FORM = "Save pairs= as a CSV file in UTF-8, with the header source,target and an id in each cell."


def read_pairs(path: Path, names: Sequence[str], encoding: str, notes: list[str]) -> np.ndarray:
    """`[2, pairs]`: the positions in `names` of each row's ends."""
    if not path.is_file():
        raise UserError(f"pairs={path} is not a file.")
    layout = Csv.model_validate(
        FOUND | {"name": "csv", "nodes": None, "edges": path, "header": None, "encoding": encoding}
    )
    with slots("nodes", "edges") as (node_slot, pair_slot):
        rows = ([name] for name in names)
        ids = Ids.of(formats.from_rows(node_slot, Path("the graph"), ["id"], rows, formats.numbered("node")), 0)
        try:
            opening.refuse_other_kinds(path, "edges", edge_files.SUFFIXES)
            sheet = edge_files.read_edge_file(pair_slot, path, layout, notes, ids)
            columns = edge_roles(sheet, layout, notes=[]).ends
        except UserError as error:
            fault, _, cure = str(error).partition("\n")
            if "dataset" not in cure:
                raise
            raise UserError(f"{fault}\n{PLAIN_FORM}") from error  # the data set's settings do not reach this file
        if not sheet.rows:
            raise UserError(f"{path} has no pairs.\n{PLAIN_FORM}")
        return np.stack([_nodes_in(sheet, column, ids) for column in columns])


def _nodes_in(sheet: Sheet, column: int, ids: Ids) -> np.ndarray:
    positions = sheet.positions(column, "ids")
    if (positions >= 0).all():
        return ids.rows[positions]
    row = int(positions.argmin())
    cell = sheet.cell(row, column)
    if not cell:
        raise UserError(f"{sheet.place(row)}: an end of the pair is blank.\nMend or delete the pair.")
    raise UserError(
        f"{sheet.place(row)}: {quoted(cell)} is not a node of the graph, whose first is {quoted(ids.names[0])}.\n"
        "Ids are matched as typed. If the ends are in other columns, name those source and target."
    )
