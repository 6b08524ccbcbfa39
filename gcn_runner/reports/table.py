"""Tables as text, CSV, Markdown and LaTeX. In each of them, the user's words stay words."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from gcn_runner.console import printable
from gcn_runner.files import write_text

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # after a row's end, these would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "λ": r"$\lambda$"}
    | {"†": r"$^\dagger$", "≈": r"$\approx$"}
)


class Percent(float):
    """A fraction, which stays one in CSV and is shown as a percentage."""

    @classmethod
    def of(cls, value: float | None) -> "Percent | None":
        return None if value is None else cls(value)


class Score(Percent):
    """A fraction too, shown in percent with its ± and its marks.

    >>> Score(0.815, 0.006, after="†").text, Score(0.815, digits=2).text
    ('81.5 ± 0.6†', '81.50')
    """

    def __new__(cls, mean: float, *_: Any, **__: Any) -> "Score":
        return super().__new__(cls, mean)

    def __init__(
        self,
        mean: float,
        spread: float | None = None,
        *,
        digits: int = 1,
        before: str = "",
        after: str = "",
        bold: bool = False,
    ) -> None:
        self.spread, self.after, self.bold = spread, after, bold
        self.text = before + " ± ".join(f"{100 * n:.{digits}f}" for n in (mean, spread) if n is not None) + after


class Rank(float):
    """A mean of places, shown with two decimals."""


def spreadsheet_text(text: str) -> str:
    """
    >>> [spreadsheet_text(text) for text in ("=1+1", "-1", "007")]
    ["'=1+1", '-1', '007']
    """
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _shown(value: Any) -> str:
    if isinstance(value, Score):
        return value.text
    if isinstance(value, Rank):
        return f"{value:.2f}"
    if isinstance(value, Percent):
        return f"{value:.1%}"
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
    return "" if value is None else printable(" ".join(str(value).splitlines()))


@dataclass(frozen=True)
class Table:
    """Rows of the same keys. The columns in `csv_only` would make it too wide to read."""

    rows: Sequence[Mapping[str, Any]]
    notes: Sequence[str] = ()
    csv_only: Sequence[str] = ()
    booktabs: bool = False  # whether its LaTeX needs that package

    @property
    def _columns(self) -> list[str]:
        return [key for key in (self.rows[0] if self.rows else ()) if key not in self.csv_only]

    def _cells(self, escape: Callable[[str], str] = str, bold: str = "**%s**") -> list[list[str]]:
        """The header and then the rows."""
        values = [self._columns, *([row[key] for key in self._columns] for row in self.rows)]
        return [[(bold if getattr(v, "bold", False) else "%s") % escape(_shown(v)) for v in row] for row in values]

    def _tabulated(self, style: str, escape: Callable[[str], str], bold: str) -> str:
        header, *body = self._cells(escape, bold)
        sides = ["right" if right else None for right in self._numeric()]
        return tabulate(body, header, style, disable_numparse=True, stralign=None, colalign=sides)

    def _numeric(self) -> list[bool]:
        return [not any(isinstance(row[key], str) for row in self.rows) for key in self._columns]

    def text(self) -> str:
        cells = self._cells()
        layout = list(zip([max(map(len, column)) for column in zip(*cells, strict=True)], self._numeric(), strict=True))
        lines = [
            "  ".join(cell.rjust(n) if right else cell.ljust(n) for cell, (n, right) in zip(row, layout, strict=True))
            for row in cells
        ]
        return "\n".join([*map(str.rstrip, lines), *self.notes])

    def markdown(self) -> str:
        table = self._tabulated("pipe", markdown_text, "**%s**")
        return "\n\n".join([table, *(markdown_text(_shown(note)) for note in self.notes)]) + "\n"

    def latex(self) -> str:
        """A `tabular`, and the notes as comments from which to write its caption."""
        table = self._tabulated("latex_raw", lambda text: text.translate(LATEX), r"\textbf{%s}")
        for rule in (r"\toprule", r"\midrule", r"\bottomrule") if self.booktabs else ():
            table = table.replace(r"\hline", rule, 1)  # tabulate's own booktabs style would escape the bold
        needs = [r"% Needs \usepackage{booktabs}."] * self.booktabs
        return "\n".join([table, *(f"% {_shown(note)}" for note in self.notes), *needs]) + "\n"

    def csv(self) -> str:
        text = io.StringIO()
        for row in [list(self.rows[0]), *(row.values() for row in self.rows)] if self.rows else []:
            csv.writer(text).writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
        return text.getvalue()

    def write(self, stem: Path) -> None:
        for suffix, content in (("md", self.markdown()), ("tex", self.latex()), ("csv", self.csv())):
            write_text(stem.with_suffix(f".{suffix}"), content)
