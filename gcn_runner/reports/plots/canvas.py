"""What all plots share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from gcn_runner.console import printable
from gcn_runner.files import replacing

STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.usetex": False,
}
SCREEN_DPI = 110
PRINT_DPI = 300


def literal(text: str, most: int = 60) -> str:
    """The user's text, cut to `most` characters, and safe from matplotlib's own readings of it."""
    if len(text) > most:
        text = text[: most - 1] + "…"
    if text.startswith("_"):  # a legend would leave this label out
        text = " " + text
    return printable(text).replace("$", r"\$")  # or $...$ would be maths


@contextmanager
def canvas(
    path: Path, rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.0, 3.8), **options: Any
) -> Iterator[list[Any]]:
    """Yield a grid of axes, row by row, and save it as `path` and as a PDF beside it.

    `size` is the width and the height of each, in inches. The `options` are those of `Figure.subplots`.
    """
    width, height = size
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        yield list(figure.subplots(rows, columns, squeeze=False, **options).flat)
        with replacing(path) as scratch:
            figure.savefig(scratch, format="png", dpi=SCREEN_DPI)
        figure.set_layout_engine("none")  # the same layout serves, and finding it is slow
        with replacing(path.with_suffix(".pdf")) as scratch:
            figure.savefig(scratch, format="pdf", dpi=PRINT_DPI, metadata={"CreationDate": None})
