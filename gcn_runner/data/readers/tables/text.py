"""Delimited text, perhaps packed with gzip, as a `Sheet`.

DuckDB reads the cells of a tidied copy. It is not asked to detect anything: it would take all the rows above
a longer one for a title and drop them without a word, and a long line can keep it busy for minutes.
"""

import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb

from gcn_runner.data.limits import LONGEST_LINE, SMALLER, require_within
from gcn_runner.data.readers.opening import streamed
from gcn_runner.data.readers.tables import layout
from gcn_runner.data.readers.tables.layout import SEPARATORS, Record, Tidier
from gcn_runner.data.readers.tables.sheet import BYTES_PER_CELL, TOP_ROWS, Sheet, Slot, trimmed
from gcn_runner.data.wording import counted, quoted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Csv

SAMPLE_ROWS = 2048  # these give the separator and the number of columns
BATCH_CHARACTERS = 2 * LONGEST_LINE
BYTES_PER_CHARACTER = 2  # that a loaded table takes at the least
OTHER_LANGUAGES = {"JSON": re.compile(r'\s*(\[\s*\{\s*"|\{\s*"[^"]*"\s*:)'), "XML": re.compile(r"\s*<\?xml")}
# DuckDB drops all that follows an unclosed quote without a word. It has not, if this added row arrives.
LAST_ROW = "gcn-run:end-of-file"
# No unquoted cell is a line break, so NULL marks only the cells that a short row lacks.
OPTIONS = f"""auto_detect = false, skip = 0, header = false, comment = '', quote = '"', escape = '"',
    null_padding = true, nullstr = '\n', allow_quoted_nulls = false, max_line_size = {4 * LONGEST_LINE},
    compression = 'none', hive_partitioning = false"""


@dataclass(frozen=True, eq=False)
class Text:
    """A file whose copy is in UTF-8, with one kind of line end, and blank lines in place of comments."""

    slot: Slot
    path: Path
    separator: str
    lines: int
    has_quotes: bool

    def records(self, strict: bool = False) -> Iterator[Record]:
        with self.slot.copy.open(encoding="utf-8", newline="") as copy:
            yield from layout.records(copy, self.separator, strict)

    @cached_property
    def sample(self) -> list[list[str]]:
        return [record.cells for record in itertools.islice(self.records(), SAMPLE_ROWS)]

    @cached_property
    def width(self) -> int:
        return max([1, *map(len, self.sample)])

    def where(self, row: int) -> str:
        """DuckDB keeps no line numbers, so this reads the file again."""
        record = next(itertools.islice(self.records(), row, None), Record(row + 1, []))
        return f"line {record.line}"

    def load(self) -> Sheet:
        db, role, copy = self.slot.db, self.slot.role, self.slot.copy
        self.slot.require_within(self.lines - TOP_ROWS, self.width, self.path)
        require_memory(BYTES_PER_CELL * self.lines * self.width + copy.stat().st_size, f"Reading {self.path}", SMALLER)
        with copy.open("a", encoding="utf-8", newline="") as out:
            out.write(f"\n{LAST_ROW}\n")
        try:
            self._create_table()
        except duckdb.InvalidInputException as error:
            reason = str(error).splitlines()[0].replace(str(copy), str(self.path))
            raise self._unreadable(reason) from error
        ((last_rows,),) = db.execute(f"DELETE FROM {role} WHERE c0 = '{LAST_ROW}'").fetchall()
        if not last_rows:
            raise self._unreadable("its last rows cannot be read")
        return Sheet(db, role, self.path, self.where, separator=self.separator)

    def _create_table(self) -> None:
        columns = [f"c{column}" for column in range(self.width)]
        cells = ", ".join(f"{trimmed(column)} AS {column}" for column in columns)
        self.slot.db.execute(
            f"""CREATE TABLE {self.slot.role} AS SELECT {cells}
            FROM read_csv($file, delim = $separator, columns = $columns, parallel = $parallel, {OPTIONS})
            WHERE CASE WHEN ascii(c0) BETWEEN 33 AND 126 THEN true -- spares most rows the search
                ELSE regexp_matches(concat({", ".join(columns)}), '[^\\s\\pZ]') END""",
            {
                "file": str(self.slot.copy),
                "separator": self.separator,
                "columns": dict.fromkeys(columns, "VARCHAR"),
                "parallel": not self.has_quotes,  # it cannot pad rows in parallel if cells may hold line breaks
            },
        )

    def _unreadable(self, reason: str) -> UserError:
        for line, cells in self.records(strict=True):
            if not cells:
                return self.broken_quote(line)
            if len(cells) > self.width:
                return ragged(f"{self.path}, line {line}", cells, self.width, self.separator)
        return UserError(f"{self.path} is not a table ({reason}).\nSave it as CSV, or set dataset.separator.")

    def broken_quote(self, line: int) -> UserError:
        return UserError(
            f"{self.path}, line {line}: a quote is not closed, or text follows it.\n"
            'Put quotes around the whole cell, and write a quote inside it as "". '
            f"If the separator is not {self.separator!r}, set dataset.separator."
        )


def read_text(slot: Slot, path: Path, dataset: Csv, notes: list[str]) -> Text:
    batches = line_batches(slot, path, dataset.encoding)
    first_batch = next(batches, [""])
    tidier = Tidier(layout.elect(first_batch[:SAMPLE_ROWS], SEPARATORS.get(dataset.separator)))
    lines = 1
    has_quotes = False
    with slot.copy.open("w", encoding="utf-8", newline="") as out:
        for batch in itertools.chain([first_batch], batches):
            text = tidier.tidied(batch)
            lines += len(batch)
            has_quotes |= '"' in text
            out.write(text)
    if tidier.comments:
        notes.append(f"Skipped {counted(tidier.comments, 'comment line')} in {path.name}.")
    return Text(slot, path, tidier.layout.separator, lines, has_quotes)


def line_batches(slot: Slot, path: Path, encoding: str) -> Iterator[list[str]]:
    """A file's lines, some megabytes at a time. It is refused as soon as it passes a limit."""
    line_count = 0
    characters = 0
    for text in _pieces(path, slot.role, encoding):
        if not characters:
            text = text.removeprefix("\ufeff")
            _refuse_other_languages(path, text)
        lines = io.StringIO(text).readlines() or [""]  # `splitlines` also splits at characters that a cell may hold
        longest = max(lines, key=len)
        if len(longest) > LONGEST_LINE:
            raise UserError(
                f"{path}, line {line_count + lines.index(longest) + 1} is past the limit of {LONGEST_LINE:,} "
                "characters in a line.\nA table has a line for each node, or for each edge."
            )
        line_count += len(lines)
        characters += len(text)
        slot.require_within(line_count - TOP_ROWS, 0, path)
        require_within(characters, "bytes", path)
        require_memory(BYTES_PER_CHARACTER * characters, f"Reading {path}", SMALLER)
        yield lines


def _pieces(path: Path, setting: str, encoding: str) -> Iterator[str]:
    """A file's text, in pieces of bounded size. Each ends with a line, unless that line is too long."""
    try:
        with streamed(path, setting, encoding) as file:
            while text := file.read(BATCH_CHARACTERS):
                yield text + file.readline(LONGEST_LINE + 1)
    except UnicodeError as error:
        raise UserError(
            f"{path} is not {encoding} text.\nSave it as CSV in UTF-8, or name its encoding, as in "
            "dataset.encoding=cp1252 or dataset.encoding=utf-16."
        ) from error
    except LookupError as error:
        raise UserError(f"dataset.encoding={encoding} is not a text encoding.\nTry utf-8 or cp1252.") from error


def _refuse_other_languages(path: Path, text: str) -> None:
    for language, start in OTHER_LANGUAGES.items():
        if start.match(text):
            raise UserError(f"{path} holds {language}, and not a table.\nSave it as CSV.")


def ragged(place: str, cells: Sequence[str], width: int, separator: str) -> UserError:
    return UserError(
        f"{place}: {quoted(separator.join(cells))} has {counted(len(cells), 'cell')}, and the table has "
        f"{counted(width, 'column')}.\nGive each row a cell for each column, with quotes around any that holds "
        f"{separator!r}. If that is not the separator, set dataset.separator."
    )
