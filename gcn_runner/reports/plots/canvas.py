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


def literal(text: str, most: int = 60) -> str:
    """The user's text, safe from matplotlib, which reads $...$ as maths and hides a label that starts with _."""
    text = printable(text if len(text) <= most else text[: most - 1] + "…")
    return " " * text.startswith("_") + text.replace("$", r"\$")


@contextmanager
def canvas(
    path: Path, rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.0, 3.8), **options: Any
) -> Iterator[list[Any]]:
    """Yield a grid of axes, each of about `size` inches, and save it as `path` and as a PDF beside it."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield list(figure.subplots(rows, columns, squeeze=False, **options).flat)
        with replacing(path) as scratch:
            figure.savefig(scratch, format="png", dpi=110)
        figure.set_layout_engine("none")  # the same layout serves, and finding it is slow
        with replacing(path.with_suffix(".pdf")) as scratch:
            figure.savefig(scratch, format="pdf", dpi=300, metadata={"CreationDate": None})
