"""The header, ids, labels and split of a node table."""

import numpy as np

from gcn_runner.data import labels
from gcn_runner.data.graph import Split
from gcn_runner.data.readers.tables import columns
from gcn_runner.data.readers.tables.sheet import Sheet, folded
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    **dict.fromkeys(("", "none", "na", "n/a", "unused", "unlabelled", "unlabeled"), ""),
}
LIKE_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "-1", "-1.0"}


def with_header(table: Sheet, dataset: Csv, notes: list[str]) -> Sheet:
    """The header is the first row that names the id and label columns; failing that, the fullest row."""
    if not table.top:
        raise UserError(f"{table.path} is empty.\nIt needs a header, and a row for each node.")

    def merit(index: int) -> tuple[int, int]:
        row = table.top[index]
        named = sum(columns.position(row, key, getattr(dataset, key)) is not None for key in ("id", "label"))
        # In a row of data, a cell may happen to be "y". Below the fullest row, one name is not enough.
        return (named if index <= fullest or named == 2 else 0), index == fullest

    most = max(map(columns.filled, table.top))
    # One name may be missing: that of the row numbers which pandas and R write.
    fullest = next(
        index
        for index, row in enumerate(table.top)
        if columns.filled(row) + (row[0] == "" and columns.filled(row) > 1) >= most
    )
    table = table.below(max(range(len(table.top)), key=merit), notes)
    if table.first("true") is None:
        raise UserError(f"{table.path} has a header, but no nodes.\nAdd a row for each node.")
    return table


def number_nodes(table: Sheet, column: int, notes: list[str]) -> tuple[list[str], np.ndarray]:
    """The id and the row of each node, and the SQL table `ids`, whose `rowid` is the node.

    Nodes are numbered in the `natural` order of their ids, so the order of the rows changes no result.
    """
    cell = f"c{column}"
    if (row := table.first(f"coalesce({cell}, '') = ''")) is not None:
        raise UserError(
            f"{table.place(row)}: the id, in column {quoted(table.title(column))}, is blank.\n"
            "Give the node an id, or delete the row if it is not a node."
        )
    table.db.execute(
        f"""CREATE TABLE ids AS SELECT nfc_normalize({cell}) AS key, {cell} AS id, row FROM {table.data}
        ORDER BY rtrim(key, '0123456789'), length(key), key"""
    )
    repeats = "SELECT min(row, 2) AS rows FROM ids GROUP BY key HAVING count(*) > 1 ORDER BY rows[2] LIMIT 1"
    for ((first, second),) in table.db.execute(repeats).fetchall():
        raise UserError(
            f"{table.place(second)}: the id {quoted(table.cell(second, column))} is also on line "
            f"{table.line(first)}.\nGive each node one row, or set dataset.id to another column."
        )
    found = table.db.execute("SELECT id, row FROM ids").fetchnumpy()
    last = table.cell(len(found["row"]) - 1, column)
    if folded(last).rstrip(":") in ("total", "totals", "grand total", "sum"):
        notes.append(f"The last row of {table.path.name}, {quoted(last)}, is a node. Delete it if it is a sum.")
    return found["id"].tolist(), found["row"]


def read_labels(table: Sheet, column: int, order: np.ndarray, dataset: Csv, notes: list[str]) -> labels.Labels:
    names, codes = table.distinct(column)
    names = ["" if name in dataset.unlabelled else name for name in names]
    by_row, classes = labels.from_names(names, codes, table.place)
    notes += labels.lookalikes(classes, "classes")
    notes += [
        f"The label {quoted(name)} is a class. If it means no label, add it to dataset.unlabelled."
        for name in classes
        if name.lower() in LIKE_NO_LABEL
    ]
    return by_row[order], classes


def read_split(
    table: Sheet, column: int, order: np.ndarray, targets: np.ndarray, notes: list[str]
) -> tuple[Split, ...]:
    names, codes = table.distinct(column)
    for code, name in enumerate(names):
        if folded(name) not in PART_NAMES:
            raise UserError(
                f"{table.place(int((codes == code).argmax()))}: {quoted(name)} is not a part of a split.\n"
                "Write train, val or test, or leave the cell blank. To ignore it, set dataset.split=null."
            )
    parts = np.array([PART_NAMES[folded(name)] for name in names])
    masks = {part: (parts == part)[codes[order]][None] for part in labels.PARTS}
    return labels.own_splits(masks, targets, table.path.name, notes)
