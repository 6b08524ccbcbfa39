"""Delimited text, perhaps packed with gzip, as a `Sheet`.

DuckDB reads the cells of a tidied copy. It is not asked to detect anything: it would take all the rows above
a longer one for a title and drop them without a word, and a long line can keep it busy for minutes.
"""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import duckdb

from gcn_runner.data.limits import SMALLER, require_within
from gcn_runner.data.readers.opening import opened
from gcn_runner.data.readers.tables.sheet import BYTES_PER_CELL, TOP_ROWS, Sheet, Slot, trimmed
from gcn_runner.data.wording import counted, quoted
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory
from gcn_runner.settings.datasets import Csv

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
SAMPLE_ROWS = 2048  # these give the separator and the number of columns
LONGEST_LINE = 2_000_000
COMMENT = re.compile(r" *[#%]")
# DuckDB drops all that follows an unclosed quote without a word. It has not, if this added row arrives.
LAST_ROW = "gcn-run:end-of-file"
# No unquoted cell is a line break, so NULL marks only the cells that a short row lacks.
OPTIONS = f"""auto_detect = false, skip = 0, header = false, comment = '', quote = '"', escape = '"',
    null_padding = true, nullstr = '\n', allow_quoted_nulls = false, max_line_size = {4 * LONGEST_LINE},
    compression = 'none', hive_partitioning = false"""

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))  # a cell may hold a long vector


@dataclass(frozen=True, eq=False)
class Text:
    """A file whose copy is in UTF-8, with one kind of line end, and blank lines in place of comments."""

    slot: Slot
    path: Path
    separator: str
    lines: int
    has_quotes: bool

    def records(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each filled row's first line and its cells. A row with broken quotes ends them, as a row of no cells."""
        with self.slot.copy.open(encoding="utf-8", newline="") as text:
            yield from _records(text, self.separator, strict)

    @cached_property
    def sample(self) -> list[list[str]]:
        return [cells for _, cells in itertools.islice(self.records(), SAMPLE_ROWS)]

    @cached_property
    def width(self) -> int:
        return max([1, *map(len, self.sample)])

    def where(self, row: int) -> str:
        """DuckDB keeps no line numbers, so this reads the file again."""
        return f"line {next(itertools.islice(self.records(), row, None), [row + 1])[0]}"

    def load(self) -> Sheet:
        db, role, copy = self.slot.db, self.slot.role, self.slot.copy
        require_memory(BYTES_PER_CELL * self.lines * self.width + copy.stat().st_size, f"Reading {self.path}", SMALLER)
        columns = [f"c{column}" for column in range(self.width)]
        with copy.open("a", encoding="utf-8", newline="") as out:
            out.write(f"\n{LAST_ROW}\n")
        try:
            db.execute(
                f"""CREATE TABLE {role} AS SELECT {", ".join(f"{trimmed(name)} AS {name}" for name in columns)}
                FROM read_csv($file, delim = $separator, columns = $columns, parallel = $parallel, {OPTIONS})
                WHERE CASE WHEN ascii(c0) BETWEEN 33 AND 126 THEN true -- spares most rows the search
                    ELSE regexp_matches(concat({", ".join(columns)}), '[^\\s\\pZ]') END""",
                {
                    "file": str(copy),
                    "separator": self.separator,
                    "columns": dict.fromkeys(columns, "VARCHAR"),
                    "parallel": not self.has_quotes,  # it cannot pad rows in parallel if cells may hold line breaks
                },
            )
        except duckdb.InvalidInputException as error:
            raise self._unreadable(str(error).splitlines()[0].replace(str(copy), str(self.path))) from error
        if db.execute(f"DELETE FROM {role} WHERE c0 = '{LAST_ROW}'").fetchall() == [(0,)]:
            raise self._unreadable("its last rows cannot be read")
        return Sheet(db, role, self.path, self.where, separator=self.separator)

    def _unreadable(self, reason: str) -> UserError:
        for line, cells in self.records(strict=True):
            if not cells:
                return UserError(
                    f"{self.path}, line {line}: a quote is not closed, or text follows it.\n"
                    'Put quotes around the whole cell, and write a quote inside it as "". '
                    f"If the separator is not {self.separator!r}, set dataset.separator."
                )
            if len(cells) > self.width:
                return ragged(f"{self.path}, line {line}", cells, self.width, self.separator)
        return UserError(f"{self.path} is not a table ({reason}).\nSave it as CSV, or set dataset.separator.")


def read_text(slot: Slot, path: Path, dataset: Csv, notes: list[str]) -> Text:
    batches = _batches(path, slot.role, dataset.encoding)
    first = next(batches, [""])
    first[0] = first[0].removeprefix("\ufeff")
    if found := re.match(r'\s*(?:(\[\s*\{\s*"|\[?\s*\{\s*"[^"]*"\s*:)|<\?xml)', "".join(first[:3])):
        raise UserError(f"{path} holds {'JSON' if found[1] else 'XML'}, and not a table.\nSave it as CSV.")
    layout = _Layout.of(first[:SAMPLE_ROWS], SEPARATORS.get(dataset.separator))
    lines, has_quotes = 1, False
    with slot.copy.open("w", encoding="utf-8", newline="") as out:
        for batch in itertools.chain([first], batches):
            chunk = layout.tidied(batch)
            lines, has_quotes = lines + len(batch), has_quotes or '"' in chunk
            out.write(chunk)
    if layout.comments:
        notes.append(f"Skipped {counted(layout.comments, 'comment line')} in {path.name}.")
    return Text(slot, path, layout.separator, lines, has_quotes)


def _batches(path: Path, role: str, encoding: str) -> Iterator[list[str]]:
    """The file's lines, some megabytes at a time."""
    count = 0
    try:
        with opened(path, role, 2, encoding) as text:
            while lines := text.readlines(2 * LONGEST_LINE):
                if len(longest := max(lines, key=len)) > LONGEST_LINE:
                    raise UserError(
                        f"{path}, line {count + lines.index(longest) + 1} is past the limit of {LONGEST_LINE:,} "
                        "characters in a line.\nA table has a line for each node, or for each edge."
                    )
                count += len(lines)
                require_within(count - TOP_ROWS, "edges" if role == "edges" else "nodes", path)
                yield lines
    except UnicodeError as error:
        raise UserError(
            f"{path} is not {encoding} text.\nSave it as CSV in UTF-8, or name its encoding, as in "
            "dataset.encoding=cp1252 or dataset.encoding=utf-16."
        ) from error
    except LookupError as error:
        raise UserError(f"dataset.encoding={encoding} is not a text encoding.\nTry utf-8 or cp1252.") from error


@dataclass
class _Layout:
    """How a file sets its cells apart, and how far `tidied` has come in it.

    Attributes:
        aligned: Whether a run of spaces is one separator.
        width: How many cells most rows have.
    """

    separator: str
    aligned: bool
    width: int
    comments: int = 0
    begun: bool = False
    in_quotes: bool = False

    @classmethod
    def of(cls, lines: list[str], separator: str | None) -> "_Layout":
        """The layout that gives the most rows one width. Spaces count only where no mark splits most rows."""
        lines = [line for line in lines if line.strip() and not COMMENT.match(line)] or lines

        def vote(mark: str, aligned: bool = False) -> tuple[int, int, _Layout]:
            rows = _records(map(_unaligned, lines) if aligned else lines, mark) if mark in "".join(lines) else ()
            widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
            count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
            return count, width, cls(mark, aligned, width)

        marks = [separator] if separator else [mark for mark in SEPARATORS.values() if mark != " "]
        votes = [max(map(vote, marks), key=lambda found: found[:2])] if separator != " " else []
        if separator == " " or (not separator and votes[0][0] <= len(lines) / 2):
            votes += [vote(" ", aligned=True), vote(" ")]
        count, _, layout = max(votes, key=lambda found: found[0])
        return layout if count or separator else cls(",", False, 1)

    def tidied(self, lines: list[str]) -> str:
        chunk = "".join(lines)
        if "#" in chunk or "%" in chunk:
            chunk = "".join(map(self._uncommented, lines))
        else:
            self.begun, self.in_quotes = True, self.in_quotes ^ (chunk.count('"') % 2 == 1)
        return _unaligned(chunk) if self.aligned else chunk

    def _uncommented(self, line: str) -> str:
        if self.in_quotes or not COMMENT.match(line):
            self.begun |= bool(line.strip())
            self.in_quotes ^= line.count('"') % 2 == 1
            return line
        if self.begun:  # an id may start with #, as a hashtag does
            is_comment = re.match(r" *[#%]+( |$)", line) or (self.width > 1 and self.separator not in line)
        elif self.separator == " ":  # a comment above the data may be the header
            line = re.sub(r"^ *([#%]) +", r"\1", line)
            is_comment = len(line.split()) != self.width
        else:
            is_comment = not 0 < line.rstrip().count(self.separator) <= self.width
        if is_comment or (not self.begun and line.count('"') % 2 == 1):
            self.comments += 1
            return "\n"
        return line


def _unaligned(text: str) -> str:
    """
    >>> _unaligned('  a \\t"b  c" ')
    'a "b  c"'
    """
    pieces = text.split('"')
    pieces[::2] = (re.sub(r"  +", " ", piece.replace("\t", " ")) for piece in pieces[::2])
    return '"'.join(pieces).replace(" \n", "\n").replace("\n ", "\n").strip(" ")


def _records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        yield line, []


def ragged(place: str, cells: Sequence[str], width: int, separator: str) -> UserError:
    return UserError(
        f"{place}: {quoted(separator.join(cells))} has {counted(len(cells), 'cell')}, and the table has "
        f"{counted(width, 'column')}.\nGive each row a cell for each column, with quotes around any that holds "
        f"{separator!r}. If that is not the separator, set dataset.separator."
    )
