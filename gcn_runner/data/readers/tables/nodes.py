"""The ids, labels and splits of a node table."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gcn_runner.data import labels
from gcn_runner.data.graph import UNLABELLED
from gcn_runner.data.readers.tables.roles import PART_NAMES, TRUTHS, SplitColumns
from gcn_runner.data.readers.tables.sheet import Sheet, folded
from gcn_runner.data.spelling import lookalikes
from gcn_runner.data.wording import quoted
from gcn_runner.errors import UserError

ABSENT = -1  # the row of a node that a table lacks
LIKE_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "?", "-", "-1", "-1.0"}
# So that the order of a file's rows changes no result, its nodes are numbered in the `natural` order of their ids.
NATURAL = "rtrim(key, '0123456789'), length(key), key"


@dataclass(frozen=True, eq=False)
class Ids:
    """The nodes. They are also in the SQL table `ids`, whose `rowid` is the node.

    Attributes:
        column: The id column of `sheet`.
        names: The id of each node.
        rows: The row of each node, or `ABSENT`.
    """

    sheet: Sheet
    column: int
    names: list[str]
    rows: np.ndarray

    @classmethod
    def of(cls, sheet: Sheet, column: int, order: str = NATURAL) -> "Ids":
        require_unique(sheet, column)
        return cls._made(sheet, column, f"SELECT c{column} AS id, row FROM {sheet.data}", order)

    def extended(self, query: str) -> "Ids":
        """These nodes and those of an SQL query, which the node table lacks."""
        rows = f"SELECT id, row FROM ids UNION ALL SELECT *, {ABSENT} FROM ({query})"
        return self._made(self.sheet, self.column, rows, NATURAL)

    @classmethod
    def _made(cls, sheet: Sheet, column: int, rows: str, order: str) -> "Ids":
        sheet.db.execute(
            f"CREATE OR REPLACE TABLE ids AS SELECT nfc_normalize(id) AS key, * FROM ({rows}) ORDER BY {order}"
        )
        found = sheet.db.execute("SELECT id, row FROM ids").fetchnumpy()
        return cls(sheet, column, found["id"].tolist(), np.asarray(found["row"]))

    def among(self, cells: Iterable[str]) -> set[str]:
        """Those of the cells that are ids."""
        keys = {unicodedata.normalize("NFC", cell): cell for cell in cells}
        query = "SELECT key FROM ids WHERE key IN (SELECT unnest(?::VARCHAR[]))"
        return {keys[key] for (key,) in self.sheet.db.execute(query, [list(keys)]).fetchall()}


def by_node(values: np.ndarray, rows: np.ndarray, blank: float) -> np.ndarray:
    """From a value for each row to one for each node."""
    return np.append(values, np.array(blank, values.dtype))[rows]


def require_unique(sheet: Sheet, column: int) -> None:
    if not sheet.rows:
        raise UserError(
            f"{sheet.path} has {'a header, but ' * bool(sheet.separator)}no nodes.\nAdd a row for each node."
        )
    if (row := sheet.first(f"coalesce(c{column}, '') = ''")) is not None:
        raise UserError(
            f"{sheet.place(row)}: the id, in column {quoted(sheet.title(column))}, is blank.\n"
            "Give the node an id, or delete the row if it is not a node."
        )
    repeats = f"""SELECT min(row, 2) AS rows FROM {sheet.data}
        GROUP BY nfc_normalize(c{column}) HAVING count(*) > 1 ORDER BY rows[2] LIMIT 1"""
    for ((first, second),) in sheet.db.execute(repeats).fetchall():
        cure = "set dataset.id to another column" if sheet.has_header else "add a first column of ids if it has none"
        raise UserError(
            f"{sheet.place(second)}: the id {quoted(sheet.cell(second, column))} is also on "
            f"{sheet.where(first + sheet.start)}.\nGive each node one row, or {cure}."
        )


def read_labels(sheet: Sheet, column: int | None, unlabelled: Sequence[str], notes: list[str]) -> labels.Labels:
    """Each row's label, and the classes."""
    if column is None:
        return np.full(sheet.rows, UNLABELLED, np.int64), ()
    names, codes = sheet.distinct(column)
    by_row, classes = labels.from_names(["" if name in unlabelled else name for name in names], codes, sheet.place)
    notes += lookalikes(classes, "classes")
    notes += [
        f"The label {quoted(name)} is a class. If it means no label, add it to dataset.unlabelled."
        for name in classes
        if name.lower() in LIKE_NO_LABEL
    ]
    return by_row, classes


def read_masks(sheet: Sheet, splits: Sequence[SplitColumns]) -> dict[str, np.ndarray]:
    """`[splits, rows]` masks by part."""
    found = [_parts(sheet, split) if isinstance(split, int) else _masked(sheet, split) for split in splits]
    return {part: np.stack([split[part] for split in found]) for part in labels.PARTS if found}


def _parts(sheet: Sheet, column: int) -> dict[str, np.ndarray]:
    names, codes = sheet.distinct(column)
    for code, name in enumerate(names):
        if folded(name) not in PART_NAMES:
            raise UserError(
                f"{sheet.place(int((codes == code).argmax()))}: {quoted(name)} is not a part of a split.\n"
                "Write train, val or test, or leave the cell blank. To ignore it, set dataset.split=null."
            )
    parts = np.array([PART_NAMES[folded(name)] for name in names])
    return {part: (parts == part)[codes] for part in labels.PARTS}


def _masked(sheet: Sheet, columns: dict[str, int]) -> dict[str, np.ndarray]:
    masks = dict.fromkeys(labels.PARTS, np.zeros(sheet.rows, bool))
    for part, column in columns.items():
        names, codes = sheet.distinct(column)
        masks[part] = np.array([TRUTHS[folded(name)] for name in names])[codes]
    if (shared := np.sum(list(masks.values()), axis=0) > 1).any():
        row = int(shared.argmax())
        both = " and ".join(quoted(sheet.title(column)) for part, column in columns.items() if masks[part][row])
        raise UserError(
            f"{sheet.place(row)}: the node is in {both}.\n"
            "Put each node in one part. To ignore the masks, set dataset.split=null."
        )
    return masks
