"""A table of any format, held by DuckDB as trimmed text, which can say where each of its rows came from."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from gcn_runner import mapped
from gcn_runner.data import database
from gcn_runner.data.disk import NO_DISK, Disk
from gcn_runner.data.limits import MOST_COLUMNS, SMALLER, require_within
from gcn_runner.data.wording import Place, some
from gcn_runner.errors import UserError

TOP_ROWS = 50  # the header must be among these
QUERY_COLUMNS = 64  # a query for each column would make a wide table slow
BYTES_PER_CELL = 40
BYTES_PER_NUMBER = 8

Row = Sequence[str | None]  # a cell that a short row lacks is None


@dataclass(frozen=True, eq=False)
class Slot:
    """Where a table goes: a database, its name there, which is that of its setting, and a path for a copy.

    DuckDB sees only the copy, so it never takes the user's path for a URL or a pattern.
    """

    db: duckdb.DuckDBPyConnection
    role: str
    copy: Path
    disk: Disk

    def require_within(self, rows: int, columns: int, path: Path) -> None:
        require_within(rows, "edges" if self.role == "edges" else "nodes", path)
        if columns > MOST_COLUMNS:
            raise UserError(
                f"{path} is past the limit of {MOST_COLUMNS:,} columns.\n"
                "Put a node's features in one cell, as in [0.5, 2], or save the graph as an .npz file."
            )


@dataclass(frozen=True, eq=False)
class Sheet:
    """Column i is `c{i}` in SQL. Rows count from the first one of data, and leave out blank rows.

    Attributes:
        role: The table's name in SQL.
        path: What messages call it.
        where: Names a stored row, as in "line 7".
        names: The name of each column, or "" if it has none. Text has no names until its header is found.
        separator: That of a text file, and "" for any other format.
        start: How many stored rows lie above the data.
        disk: Where what is read from it goes, if it is a large table.
    """

    db: duckdb.DuckDBPyConnection
    role: str
    path: Path
    where: Place
    names: tuple[str, ...] = ()
    separator: str = ""
    start: int = 0
    disk: Disk = NO_DISK

    @cached_property
    def top(self) -> Sequence[Row]:
        """The first rows of data."""
        return self.db.execute(f"FROM {self.role} LIMIT {TOP_ROWS} OFFSET {self.start}").fetchall()

    def top_of(self, column: int) -> list[str]:
        """The first cells of a column."""
        return [row[column] or "" for row in self.top]

    @cached_property
    def rows(self) -> int:
        return self.scalar(f"SELECT count(*) FROM {self.role}") - self.start

    @property
    def columns(self) -> range:
        return range(len(self.names))

    @property
    def data(self) -> str:
        """SQL for the rows of data, each with its number as `row`."""
        return f"(SELECT rowid - {self.start} AS row, * FROM {self.role} WHERE rowid >= {self.start})"

    def values(self, expressions: Sequence[str]) -> Iterator[np.ndarray]:
        """Each SQL expression's value for each row of data. NULL is masked."""
        columns_that_fit = mapped.LARGE // (BYTES_PER_NUMBER * max(1, self.rows))
        at_once = max(1, min(QUERY_COLUMNS, columns_that_fit))
        for first in range(0, len(expressions), at_once):
            batch = expressions[first : first + at_once]
            selection = ", ".join(f"{expression} AS v{index}" for index, expression in enumerate(batch))
            for values in self.db.execute(f"SELECT {selection} FROM {self.role}").fetchnumpy().values():
                yield values[self.start :]

    def first(self, condition: str) -> int | None:
        """The first row of data that meets an SQL condition."""
        return self.scalar(f"SELECT min(row) FROM {self.data} WHERE {condition}")

    def scalar(self, query: str, parameters: Mapping[str, Any] | None = None) -> Any:
        return self.db.execute(query, parameters).fetchall()[0][0]

    def cell(self, row: int, column: int) -> str:
        return self.scalar(f"SELECT c{column} FROM {self.role} WHERE rowid = {row + self.start}") or ""

    def is_empty(self, column: int) -> bool:
        return self.first(f"c{column} <> ''") is None

    def distinct(self, column: int) -> tuple[list[str], np.ndarray]:
        """A column's different values in the order of their first rows, and each row's position among them."""
        self.db.execute(
            f"""CREATE OR REPLACE TABLE texts AS SELECT nfc_normalize(coalesce(c{column}, '')) AS key
            FROM {self.data} GROUP BY key ORDER BY min(row)"""
        )
        texts = self.db.execute("FROM texts").fetchnumpy()["key"].tolist()
        return texts, self.positions(column, "texts")

    def positions(self, column: int, keys: str) -> np.ndarray:
        """For each row, where its cell is in the column `key` of the SQL table `keys`, or -1."""
        matches = self.db.execute(
            f"""SELECT data.row::INT AS row, coalesce({keys}.rowid, -1)::INT AS position
            FROM {self.data} AS data LEFT JOIN {keys} ON nfc_normalize(coalesce(c{column}, '')) = key"""
        ).fetchnumpy()
        positions = np.empty(len(matches["row"]), np.int32)
        positions[matches["row"]] = matches["position"]  # a join keeps no order
        return positions

    def place(self, row: int) -> str:
        return f"{self.path}, {self.where(row + self.start)}"

    def title(self, column: int) -> str:
        return self.names[column] or f"column{column + 1}"

    @cached_property
    def titles(self) -> list[str]:
        return [self.title(column) for column in self.columns]

    @cached_property
    def has_header(self) -> bool:
        return any(self.names)

    def is_unnamed(self, column: int) -> bool:
        """Whether the header has a gap for this column, as pandas and R leave for an index."""
        return self.has_header and not self.names[column]

    def find(self, name: str) -> int | None:
        """The column with this name: exactly, or else in any letter case."""
        return index_of(name, self.titles)

    def find_all(self, names: Sequence[str]) -> set[int]:
        """The columns of those names that are there."""
        return {column for column in map(self.find, names) if column is not None}

    def lacks(self, what: str, cure: str) -> UserError:
        if self.separator and len(self.names) == 1:
            cure += " If it should have more, look for a quote that is not closed, or set dataset.separator."
        return UserError(f"{self.path} has no {what}. Its columns are {some(self.titles, 12)}.\n{cure}")


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def index_of(name: str, cells: Row) -> int | None:
    if name in cells:
        return cells.index(name)
    wanted = folded(name)
    for index, cell in enumerate(cells):
        if cell and folded(cell) == wanted:
            return index
    return None


def trimmed(cell: str) -> str:
    """SQL. Plain `trim` leaves tabs and line breaks, but is three times as fast as one that is told of them."""
    has_control = f"contains({cell}, '\t') OR contains({cell}, '\n')"
    return f"trim(CASE WHEN {has_control} THEN trim({cell}, ' \t\n') ELSE {cell} END)"


@contextmanager
def slots(*roles: str, disk: Disk = NO_DISK) -> Iterator[list[Slot]]:
    """A slot for each role, in a private database."""
    with disk.workroom() as folder, database.connect(folder) as db:
        try:
            yield [Slot(db, role, folder / role, disk) for role in roles]
        except duckdb.OutOfMemoryException as error:
            if disk is NO_DISK:
                raise UserError(f"The tables do not fit in memory.\n{SMALLER}") from error
            raise UserError(f"The tables fit neither in memory nor in {disk.folder}.\n{disk.cure}") from error
