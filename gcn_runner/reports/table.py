"""Tables as text, CSV, Markdown and LaTeX. In each of them, the user's words stay words."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tabulate import tabulate

from gcn_runner.console import printable
from gcn_runner.files import write_text

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# Markdown reads an underscore as emphasis only at the edge of a word.
MARKDOWN_SIGN = re.compile(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])")
LATEX_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: "{" + char + "}" for char in "[]*"}  # after a row's end, these would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "λ": r"$\lambda$"}
    | {"†": r"$^\dagger$", "≈": r"$\approx$", "≠": r"$\neq$", "²": r"$^2$"}
)
MARKDOWN_BOLD = "**%s**"
LATEX_BOLD = r"\textbf{%s}"
COLUMN_GAP = "  "


class Number(float):
    """A cell that is a plain number in CSV, and `text` wherever people read it."""

    text: str
    bold: bool

    def __new__(cls, value: float, text: str, bold: bool = False) -> Self:
        number = super().__new__(cls, value)
        number.text = text
        number.bold = bold
        return number


@dataclass(frozen=True)
class Table:
    """Rows that have the same keys, which are its columns.

    Attributes:
        csv_only: Columns that would make it too wide to read.
        headings: What a paper would call some columns. LaTeX shows these, and makes words of the other keys.
    """

    rows: Sequence[Mapping[str, Any]]
    notes: Sequence[str] = ()
    csv_only: Sequence[str] = ()
    headings: Mapping[str, str] = field(default_factory=dict)

    def write(self, stem: Path) -> None:
        write_text(stem.with_suffix(".md"), self.markdown())
        write_text(stem.with_suffix(".tex"), self.latex())
        write_text(stem.with_suffix(".csv"), self.csv())

    def text(self) -> str:
        header = [_shown(column) for column in self._columns]
        grid = [header, *self._body(str, MARKDOWN_BOLD)]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        paddings = [str.rjust if self._is_numeric(column) else str.ljust for column in self._columns]
        lines = []
        for cells in grid:
            padded = [pad(cell, width) for cell, pad, width in zip(cells, paddings, widths, strict=True)]
            lines.append(COLUMN_GAP.join(padded).rstrip())
        return "\n".join([*lines, *self.notes])

    def markdown(self) -> str:
        table = self._tabulated("pipe", self._columns, markdown_text, MARKDOWN_BOLD)
        notes = [markdown_text(_shown(note)) for note in self.notes]
        return "\n\n".join([table, *notes]) + "\n"

    def latex(self) -> str:
        """A `tabular`, and the notes as comments from which to write its caption."""
        header = [self.headings.get(column) or _as_words(column) for column in self._columns]
        table = self._tabulated("latex_raw", header, latex_text, LATEX_BOLD)
        for rule in (r"\toprule", r"\midrule", r"\bottomrule"):
            table = table.replace(r"\hline", rule, 1)  # tabulate's own booktabs style would escape the bold
        comments = [f"% {_shown(note)}" for note in self.notes]
        return "\n".join([table, *comments, r"% Needs \usepackage{booktabs}."]) + "\n"

    def csv(self) -> str:
        if not self.rows:
            return ""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(map(spreadsheet_text, self.rows[0]))
        for row in self.rows:
            writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row.values())
        return text.getvalue()

    @property
    def _columns(self) -> list[str]:
        """Those that people see."""
        if not self.rows:
            return []
        return [column for column in self.rows[0] if column not in self.csv_only]

    def _is_numeric(self, column: str) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)

    def _body(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        def typeset(value: Any) -> str:
            text = escape(_shown(value))
            return bold % text if isinstance(value, Number) and value.bold else text

        columns = self._columns
        return [[typeset(row[column]) for column in columns] for row in self.rows]

    def _tabulated(self, style: str, header: Sequence[str], escape: Callable[[str], str], bold: str) -> str:
        header = [escape(_shown(heading)) for heading in header]
        sides = ["right" if self._is_numeric(column) else None for column in self._columns]
        return tabulate(self._body(escape, bold), header, style, disable_numparse=True, stralign=None, colalign=sides)


def spreadsheet_text(text: str) -> str:
    """
    >>> [spreadsheet_text(text) for text in ("=1+1", "-1", "007")]
    ["'=1+1", '-1', '007']
    """
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def markdown_text(text: str) -> str:
    return MARKDOWN_SIGN.sub(r"\\\g<0>", text)


def latex_text(text: str) -> str:
    return text.translate(LATEX_ESCAPES)


def _shown(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, Number):
        return value.text
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
    return printable(" ".join(str(value).splitlines()))


def _as_words(key: str) -> str:
    """
    >>> _as_words("mean_rank"), _as_words("train.weight_decay"), _as_words("K")
    ('Mean rank', 'Train weight decay', 'K')
    """
    words = re.sub(r"[._]", " ", key)
    return words[:1].upper() + words[1:]
