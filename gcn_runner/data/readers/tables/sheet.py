"""A delimited text file as a DuckDB table of trimmed text, which can name the line of any of its rows.

DuckDB finds the separator and reads the cells. It is not allowed to skip rows: left to itself, it takes
all the rows above a longer one for a title, and drops them without a word.
"""

import csv
import itertools
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.wording import counted, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.machine import cores, require_memory
from gcn_runner.settings.datasets import Csv

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "pipe": "|"}
TOP_ROWS = 50  # the header must be among these
SAMPLE_ROWS = 2048  # these give the separator and the number of columns
QUERY_COLUMNS = 64  # a query for each column would make a wide table slow
BYTES_PER_CELL = 40
# DuckDB drops all that follows an unclosed quote without a word. It has not, if this added row arrives.
LAST_ROW = "gcn-run:end-of-file"
ONE_SPACE = "Each space starts a new cell, so put just one between cells, or use commas or tabs."
# No unquoted cell is a line break, so NULL marks only the cells that a short row lacks.
OPTIONS = """header = false, comment = '', quote = '"', escape = '"', compression = 'none',
    null_padding = true, nullstr = '\n', allow_quoted_nulls = false, hive_partitioning = false"""


@dataclass(frozen=True, eq=False)
class Sheet:
    """Column i is `c{i}` in SQL. Rows count from the first one of data, and leave out blank rows.

    Attributes:
        role: "nodes" or "edges": the setting that names the file, and the table's name in SQL.
        copy: The file as UTF-8.
        top: The first rows. A cell that a row lacks is None.
        start: How many rows lie above the data.
        names: The name of each column, or "" if it has none.
    """

    db: duckdb.DuckDBPyConnection
    role: str
    path: Path
    copy: Path
    separator: str
    top: list[tuple[str | None, ...]]
    start: int = 0
    names: tuple[str, ...] = ()

    @property
    def data(self) -> str:
        """SQL for the rows of data, each with its number as `row`."""
        return f"(SELECT rowid - {self.start} AS row, * FROM {self.role} WHERE rowid >= {self.start})"

    def values(self, expressions: Sequence[str]) -> Iterator[np.ndarray]:
        """Each SQL expression's value for each row of data. NULL is masked."""
        for first in range(0, len(expressions), QUERY_COLUMNS):
            batch = expressions[first : first + QUERY_COLUMNS]
            named = ", ".join(f"{expression} AS v{index}" for index, expression in enumerate(batch))
            for values in self.db.execute(f"SELECT {named} FROM {self.role}").fetchnumpy().values():
                yield values[self.start :]

    def first(self, condition: str) -> int | None:
        """The first row of data that meets an SQL condition."""
        return self.scalar(f"SELECT min(row) FROM {self.data} WHERE {condition}")

    def scalar(self, query: str) -> Any:
        return self.db.execute(query).fetchall()[0][0]

    def cell(self, row: int, column: int) -> str:
        return self.scalar(f"SELECT c{column} FROM {self.role} WHERE rowid = {row + self.start}") or ""

    def distinct(self, column: int) -> tuple[list[str], np.ndarray]:
        """A column's different values, and each row's position among them."""
        self.db.execute(
            f"""CREATE OR REPLACE TABLE texts AS SELECT nfc_normalize(coalesce(c{column}, '')) AS key
            FROM {self.data} GROUP BY key ORDER BY min(row)"""
        )
        return self.db.execute("FROM texts").fetchnumpy()["key"].tolist(), self.positions(column, "texts")

    def positions(self, column: int, keys: str) -> np.ndarray:
        """For each row, where its cell is in the column `key` of the SQL table `keys`, or -1."""
        found = self.db.execute(
            f"""SELECT data.row::INT AS row, coalesce({keys}.rowid, -1)::INT AS position
            FROM {self.data} AS data LEFT JOIN {keys} ON nfc_normalize(coalesce(c{column}, '')) = key"""
        ).fetchnumpy()
        positions = np.empty(len(found["row"]), np.int32)
        positions[found["row"]] = found["position"]  # a join keeps no order
        return positions

    def line(self, row: int) -> int:
        """The line on which a row starts. DuckDB keeps no line numbers, so this reads the file again."""
        filled = (line for line, cells in _records(self.copy, self.separator) if "".join(cells).strip())
        return next(itertools.islice(filled, row + self.start, None), row + self.start + 1)

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.line(row)}"

    def title(self, column: int) -> str:
        return self.names[column] or f"column{column + 1}"

    @cached_property
    def titles(self) -> list[str]:
        return [self.title(column) for column in range(len(self.names))]

    def find(self, name: str) -> int | None:
        """The column with this name: exactly, or else in any letter case."""
        return index_of(name, self.titles)

    def lacks(self, what: str, cure: str) -> UserError:
        if len(self.names) == 1:
            cure += " If it should have more, look for a quote that is not closed, or set dataset.separator."
        return UserError(f"{self.path} has no {what}. Its columns are {some(self.titles, 12)}.\n{cure}")

    def below(self, index: int, notes: list[str], header: bool = True) -> "Sheet":
        """The table that starts at `top[index]`, with or without a header. Every row must fit that one."""
        cells = [cell for cell in self.top[index] if cell is not None]
        table = replace(self, start=index + header, names=tuple(cell if header else "" for cell in cells))
        if index:
            first = next(cell for cell in self.top[0] if cell)
            notes.append(f"Skipped {counted(index, 'title row')} in {self.path.name}, from {quoted(first)}.")
        needed = max(column for column, cell in enumerate(cells) if cell) + 1
        extra = [f"c{column} <> ''" for column in range(len(cells), len(self.top[0]))]
        if (row := table.first(" OR ".join([f"c{needed - 1} IS NULL", *extra]))) is not None:
            found = self.db.execute(f"FROM {self.role} WHERE rowid = {row + table.start}").fetchall()[0]
            raise _ragged(table.place(row), [cell for cell in found if cell is not None], needed, self.separator)
        seen: set[str] = set()
        for name in filter(None, table.names):
            if name in seen:
                raise UserError(f"{table.place(-1)}: two columns are named {quoted(name)}.\nRename one.")
            seen.add(name)
        return table


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def index_of(name: str, cells: Sequence[str | None]) -> int | None:
    if name in cells:
        return cells.index(name)
    wanted = folded(name)
    return next((index for index, cell in enumerate(cells) if cell and folded(cell) == wanted), None)


@contextmanager
def database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A private database that fetches no extensions, and a folder for its scratch files."""
    with tempfile.TemporaryDirectory(prefix="gcn-run-") as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "disabled_optimizers": "common_subexpressions",  # its time is quadratic in a table's width
            "python_enable_replacements": False,
            "temp_directory": folder,
            "threads": cores(),
        }
        with duckdb.connect(config=config) as db:
            db.execute("SET enable_progress_bar = false")
            try:
                yield db, Path(folder)
            except duckdb.OutOfMemoryException as error:
                raise UserError(f"The tables do not fit in memory.\n{SMALLER}") from error


def require_readable(path: Path, role: str) -> None:
    """What can be refused without reading the file."""
    try:
        size = path.stat().st_size
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.\nCheck dataset.{role}.") from error
    require_within(size, "bytes", path)
    require_memory(2 * size, f"Reading {path}", SMALLER)


def read_table(db: duckdb.DuckDBPyConnection, folder: Path, path: Path, role: str, dataset: Csv) -> Sheet:
    # DuckDB sees only the copy, so it never takes the user's path for a URL or a pattern.
    copy = folder / f"{role}.csv"
    lines, has_quotes = _copy_as_utf8(path, copy, role, dataset.encoding)
    separator, width = ",", 0
    try:
        separator = SEPARATORS.get(dataset.separator) or _separator(db, copy)
        sample = itertools.islice(_records(copy, separator), SAMPLE_ROWS)
        width = max([1, *(len(cells) for _, cells in sample)])
        require_memory(BYTES_PER_CELL * lines * width + copy.stat().st_size, f"Reading {path}", SMALLER)
        columns = [f"c{column}" for column in range(width)]
        with copy.open("a", encoding="utf-8", newline="") as out:
            out.write(f"\n{LAST_ROW}\n")
        db.execute(
            f"""CREATE TABLE {role} AS SELECT {", ".join(f"{_trimmed(name)} AS {name}" for name in columns)}
            FROM read_csv($file, delim = $separator, columns = $columns, parallel = $parallel,
                auto_detect = false, skip = 0, {OPTIONS})
            WHERE CASE WHEN ascii(c0) BETWEEN 33 AND 126 THEN true -- spares most rows the search
                ELSE regexp_matches(concat({", ".join(columns)}), '[^\\s\\pZ]') END""",
            {
                "file": str(copy),
                "separator": separator,
                "columns": dict.fromkeys(columns, "VARCHAR"),
                "parallel": not has_quotes,  # it cannot pad rows in parallel if cells may hold line breaks
            },
        )
    except duckdb.InvalidInputException as error:
        reason = str(error).splitlines()[0].replace(str(copy), str(path))
        raise _unreadable(path, copy, separator, width, reason) from error
    if db.execute(f"DELETE FROM {role} WHERE c0 = '{LAST_ROW}'").fetchall() == [(0,)]:
        raise _unreadable(path, copy, separator, width, "its last rows cannot be read")
    top = db.execute(f"FROM {role} LIMIT {TOP_ROWS}").fetchall()
    return Sheet(db, role, path, copy, separator, top)


def _trimmed(cell: str) -> str:
    """Plain `trim` leaves tabs and line breaks, but is three times as fast as one that is told of them."""
    has_control = f"contains({cell}, '\t') OR contains({cell}, '\n')"
    return f"trim(CASE WHEN {has_control} THEN trim({cell}, ' \t\n') ELSE {cell} END)"


def _copy_as_utf8(path: Path, copy: Path, role: str, encoding: str) -> tuple[int, bool]:
    """Give the text one encoding and one kind of line end. Return its lines, and whether it has quotes."""
    lines, has_quotes = 0, False
    try:
        with path.open(encoding=encoding) as text, copy.open("w", encoding="utf-8", newline="") as out:
            while chunk := text.read(1 << 22):
                lines += chunk.count("\n")
                has_quotes |= '"' in chunk
                require_within(lines - TOP_ROWS, role, path)
                out.write(chunk)
    except UnicodeError as error:
        raise UserError(
            f"{path} is not {encoding} text.\nSave it as CSV in UTF-8, or name its encoding, as in "
            "dataset.encoding=cp1252 or dataset.encoding=utf-16."
        ) from error
    except LookupError as error:
        raise UserError(f"dataset.encoding={encoding} is not a text encoding.\nTry utf-8 or cp1252.") from error
    except OSError as error:
        raise UserError(
            f"Cannot read {path}: {error.strerror}.\nCheck dataset.{role}, and the space in {copy.parents[1]}."
        ) from error
    return lines + 1, has_quotes


def _separator(db: duckdb.DuckDBPyConnection, copy: Path) -> str:
    query = f"""SELECT Delimiter, len(Columns)
        FROM sniff_csv(?, all_varchar = true, sample_size = {SAMPLE_ROWS}, {OPTIONS})"""
    separator, width = db.execute(query, [str(copy)]).fetchall()[0]
    if width > 1:
        return separator
    top = itertools.islice(_records(copy, " "), TOP_ROWS)
    # Many edge lists have spaces, which DuckDB does not try.
    return " " if any(len(cells) > 1 for _, cells in top) else ","


def _records(copy: Path, separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells. A row with broken quotes ends them, as a row of no cells."""
    with copy.open(encoding="utf-8-sig", newline="") as text:
        reader = csv.reader(text, delimiter=separator, skipinitialspace=separator != " ", strict=strict)
        line = 1
        try:
            for cells in reader:
                if cells:
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error:
            yield line, []


def _unreadable(path: Path, copy: Path, separator: str, width: int, reason: str) -> UserError:
    for line, cells in _records(copy, separator, strict=True):
        if not cells:
            return UserError(
                f"{path}, line {line}: a quote is not closed, or text follows it.\n"
                'Put quotes around the whole cell, and write a quote inside it as "". '
                f"If the separator is not {separator!r}, set dataset.separator."
            )
        if 0 < width < len(cells):
            return _ragged(f"{path}, line {line}", cells, width, separator)
    return UserError(f"{path} is not a table ({reason}).\nSave it as CSV, or set dataset.separator.")


def _ragged(place: str, cells: Sequence[str], width: int, separator: str) -> UserError:
    cure = f"Give each row a cell for each column, with quotes around any that holds {separator!r}."
    return UserError(
        f"{place}: {quoted(separator.join(cells))} has {counted(len(cells), 'cell')}, and the table has "
        f"{counted(width, 'column')}.\n{ONE_SPACE if separator == ' ' else cure} "
        "If that is not the separator, set dataset.separator."
    )
