"""The ids and the splits of a node table."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gcn_runner.data.masks import PARTS
from gcn_runner.data.readers.tables.roles import PART_NAMES, TRUTHS, SplitColumns
from gcn_runner.data.readers.tables.sheet import Sheet, folded
from gcn_runner.data.wording import quoted, without
from gcn_runner.errors import UserError

ABSENT = -1  # the row of a node that a table lacks
# So that the order of a file's rows changes no result, its nodes are numbered in the `natural` order of their ids.
NATURAL = "rtrim(key, '0123456789'), length(key), key"


@dataclass(frozen=True, eq=False)
class Ids:
    """The nodes. They are also in the SQL table `ids`, whose `rowid` is the node.

    Attributes:
        column: The id column of `sheet`.
        names: The id of each node.
        rows: The first row of each node, or `ABSENT`.
    """

    sheet: Sheet
    column: int
    names: list[str]
    rows: np.ndarray

    @classmethod
    def of(cls, sheet: Sheet, column: int, order: str = NATURAL) -> "Ids":
        first_rows = f"""SELECT arg_min(c{column}, row) AS id, min(row) AS row
            FROM {sheet.data} GROUP BY nfc_normalize(c{column})"""
        return cls._from_query(sheet, column, first_rows, order)

    def extended(self, table: str) -> "Ids":
        """These nodes and those in an SQL table, which the node table lacks."""
        query = f"SELECT id, row FROM ids UNION ALL SELECT id, {ABSENT} FROM {table}"
        return self._from_query(self.sheet, self.column, query, NATURAL)

    @classmethod
    def _from_query(cls, sheet: Sheet, column: int, query: str, order: str) -> "Ids":
        sheet.db.execute(
            f"CREATE OR REPLACE TABLE ids AS SELECT nfc_normalize(id) AS key, * FROM ({query}) ORDER BY {order}"
        )
        nodes = sheet.db.execute("SELECT id, row FROM ids").fetchnumpy()
        return cls(sheet, column, nodes["id"].tolist(), np.asarray(nodes["row"]))

    @property
    def has_repeats(self) -> bool:
        return int(np.count_nonzero(self.rows != ABSENT)) < self.sheet.rows

    def first_rows(self) -> np.ndarray:
        """For each row, the first row with its id."""
        if not self.has_repeats:
            return np.arange(self.sheet.rows)
        return self.rows[self.sheet.positions(self.column, "ids")]

    def among(self, cells: Iterable[str]) -> set[str]:
        """Those of the cells that are ids."""
        cells_by_key = {unicodedata.normalize("NFC", cell): cell for cell in cells}
        query = "SELECT key FROM ids WHERE key IN (SELECT unnest(?::VARCHAR[]))"
        return {cells_by_key[key] for (key,) in self.sheet.db.execute(query, [list(cells_by_key)]).fetchall()}


def by_node(values: np.ndarray, rows: np.ndarray, blank: float) -> np.ndarray:
    """From a value for each row to one for each node. `ABSENT` picks the blank that is appended."""
    blank_row = np.full((1, *values.shape[1:]), blank, values.dtype)
    return np.concatenate([values, blank_row])[rows]


def require_ids(sheet: Sheet, column: int) -> None:
    if not sheet.rows:
        has = "a header, but no nodes" if sheet.separator else "no nodes"
        raise UserError(f"{sheet.path} has {has}.\nAdd a row for each node.")
    row = sheet.first(f"coalesce(c{column}, '') = ''")
    if row is not None:
        raise UserError(
            f"{sheet.place(row)}: the id, in column {quoted(sheet.title(column))}, is blank.\n"
            "Give the node an id, or delete the row if it is not a node."
        )


def require_unique(sheet: Sheet, column: int, advice: str = "") -> None:
    repeats = sheet.db.execute(
        f"""SELECT min(row, 2) AS rows FROM {sheet.data}
        GROUP BY nfc_normalize(c{column}) HAVING count(*) > 1 ORDER BY rows[2] LIMIT 1"""
    ).fetchall()
    if not repeats:
        return
    first, second = repeats[0][0]
    cure = "set dataset.id to another column" if sheet.has_header else "add a first column of ids if it has none"
    raise UserError(
        f"{sheet.place(second)}: the id {quoted(sheet.cell(second, column))} is also on "
        f"{sheet.where(first + sheet.start)}.\nGive each node one row, or {cure}. {advice}".rstrip()
    )


def require_agreement(ids: Ids, columns: Iterable[int]) -> None:
    """Refuse rows of one node that differ in any of these columns."""
    sheet = ids.sheet
    first_rows = ids.first_rows()
    for column in columns:
        _, codes = sheet.distinct(column)
        differs = codes != codes[first_rows]
        if differs.any():
            row = int(differs.argmax())
            name = sheet.title(column)
            raise UserError(
                f"{sheet.place(row)}: the id {quoted(sheet.cell(row, ids.column))} is also on "
                f"{sheet.where(first_rows[row] + sheet.start)}, with another value of {quoted(name)}.\n"
                f"A node's rows may differ only in their labels. Make them agree, or set {without([name])}."
            )


def read_masks(sheet: Sheet, splits: Sequence[SplitColumns]) -> dict[str, np.ndarray]:
    """`[rows, splits]` masks by part."""
    if not splits:
        return {}
    masks = [_from_parts(sheet, split) if isinstance(split, int) else _from_truths(sheet, split) for split in splits]
    return {part: np.column_stack([of_split[part] for of_split in masks]) for part in PARTS}


def _from_parts(sheet: Sheet, column: int) -> dict[str, np.ndarray]:
    texts, codes = sheet.distinct(column)
    for code, text in enumerate(texts):
        if folded(text) not in PART_NAMES:
            raise UserError(
                f"{sheet.place(int((codes == code).argmax()))}: {quoted(text)} is not a part of a split.\n"
                "Write train, val or test, or leave the cell blank. To ignore it, set dataset.split=null."
            )
    parts = np.array([PART_NAMES[folded(text)] for text in texts])
    return {part: (parts == part)[codes] for part in PARTS}


def _from_truths(sheet: Sheet, columns: dict[str, int]) -> dict[str, np.ndarray]:
    masks = dict.fromkeys(PARTS, np.zeros(sheet.rows, bool))
    for part, column in columns.items():
        texts, codes = sheet.distinct(column)
        masks[part] = np.array([TRUTHS[folded(text)] for text in texts])[codes]
    in_several = np.sum(list(masks.values()), axis=0) > 1
    if in_several.any():
        row = int(in_several.argmax())
        names = " and ".join(quoted(sheet.title(column)) for part, column in columns.items() if masks[part][row])
        raise UserError(
            f"{sheet.place(row)}: the node is in {names}.\n"
            "Put each node in one part. To ignore the masks, set dataset.split=null."
        )
    return masks
