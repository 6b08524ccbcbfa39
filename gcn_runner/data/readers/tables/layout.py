"""How a text file sets its cells apart, and which of its lines are comments."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gcn_runner.data.limits import LONGEST_LINE

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
COMMENT_MARKS = ("#", "%")
MARKED = re.compile(r" *[#%]")
MARKED_WITH_GAP = re.compile(r" *[#%]+( |$)")

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))  # a cell may hold a long vector


class Record(NamedTuple):
    line: int  # where it starts
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """A way to split lines, and how well it suits a file.

    Attributes:
        aligned: Whether a run of spaces is one separator.
        width: How many cells most rows have.
        votes: How many of the sampled rows have that many.
    """

    separator: str
    aligned: bool = False
    width: int = 1
    votes: int = 0


def elect(lines: list[str], separator: str | None) -> Layout:
    """The layout that gives the most rows one width. Spaces count only where no mark splits most rows."""
    lines = [line for line in lines if line.strip() and not MARKED.match(line)] or lines
    if separator == " ":
        return _by_spaces(lines)
    if separator:
        return _tally(lines, separator)
    candidates = [_tally(lines, mark) for mark in SEPARATORS.values() if mark != " "]
    best = max(candidates, key=lambda layout: (layout.votes, layout.width))
    if best.votes <= len(lines) / 2:
        best = max(best, _by_spaces(lines), key=lambda layout: layout.votes)
    return best if best.votes else Layout(",")


def _by_spaces(lines: list[str]) -> Layout:
    return max(_tally(lines, " ", aligned=True), _tally(lines, " "), key=lambda layout: layout.votes)


def _tally(lines: list[str], separator: str, aligned: bool = False) -> Layout:
    if not any(separator in line for line in lines):
        return Layout(separator, aligned)
    if aligned:
        lines = [_unaligned(line) for line in lines]
    widths = Counter(len(record.cells) for record in records(lines, separator) if len(record.cells) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return Layout(separator, aligned, width, widths[width])


def records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Record]:
    """The filled rows. A row with broken quotes ends them, as a row of no cells."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        yield Record(line, [])


@dataclass
class Tidier:
    """Takes a file's lines in order, blanks its comments, and leaves one space between aligned cells."""

    layout: Layout
    comments: int = 0
    has_begun: bool = False
    in_quotes: bool = False

    def tidied(self, lines: list[str]) -> str:
        text = "".join(lines)
        if any(mark in text for mark in COMMENT_MARKS):
            text = "".join(map(self._uncommented, lines))
        else:
            self.has_begun = True
            self.in_quotes ^= _has_odd_quotes(text)
        return _unaligned(text) if self.layout.aligned else text

    def _uncommented(self, line: str) -> str:
        if self.in_quotes or not MARKED.match(line):
            self.has_begun |= bool(line.strip())
            self.in_quotes ^= _has_odd_quotes(line)
            return line
        if not self.has_begun and self.layout.separator == " ":
            line = re.sub(r"^ *([#%]) +", r"\1", line)  # so that the mark is no cell of a header
        if self._is_comment(line):
            self.comments += 1
            return "\n"
        return line

    def _is_comment(self, line: str) -> bool:
        """A marked line above the data may be the header. Below, an id may start with #, as a hashtag does."""
        separator, width = self.layout.separator, self.layout.width
        if self.has_begun:
            return MARKED_WITH_GAP.match(line) is not None or (width > 1 and separator not in line)
        if _has_odd_quotes(line):
            return True
        if separator == " ":
            return len(line.split()) != width
        return not 0 < line.rstrip().count(separator) <= width


def _has_odd_quotes(text: str) -> bool:
    return text.count('"') % 2 == 1


def _unaligned(text: str) -> str:
    """
    >>> _unaligned('  a \\t"b  c" ')
    'a "b  c"'
    """
    pieces = text.split('"')
    outside_quotes = pieces[::2]
    pieces[::2] = [re.sub(r"  +", " ", piece.replace("\t", " ")) for piece in outside_quotes]
    return '"'.join(pieces).replace(" \n", "\n").replace("\n ", "\n").strip(" ")
