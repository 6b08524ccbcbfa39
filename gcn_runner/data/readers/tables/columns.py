"""Finds a table's header, and the columns that have a part to play."""

import re
from collections.abc import Sequence

from gcn_runner.data.readers.tables.sheet import Sheet, folded, index_of
from gcn_runner.data.wording import quoted

AUTO = "auto"
_END = "(node|vertex|user)?(id)?"
# By setting, best first. They are matched in lower case, without spaces and punctuation.
USUAL_NAMES = {
    "id": ("id", "nodeid", "node", "vertex(id)?", "name"),
    "label": ("labels?", "class", "target", "y"),
    "split": ("split",),
    "source": (f"(source|src|from|start){_END}", f"{_END}(1|a)|u"),
    "target": (f"(target|tgt|dst|dest|destination|to|end){_END}", f"{_END}(2|b)|v"),
    "weight": ("(edge)?weights?",),
}


def position(cells: Sequence[str | None], setting: str, name: str) -> int | None:
    """Which of a row's cells is the name of this column."""
    if name != AUTO:
        return index_of(name, cells)
    bare = [re.sub(r"[\W_]", "", folded(cell or "")) for cell in cells]
    for pattern in map(re.compile, USUAL_NAMES[setting]):
        for index, cell in enumerate(bare):
            if cell and not cell.isdigit() and pattern.fullmatch(cell):
                return index
    return None


def optional(table: Sheet, setting: str, name: str | None) -> int | None:
    if name is None:
        return None
    return position(table.names, setting, name) if name == AUTO else table.find(name)


def required(table: Sheet, setting: str, name: str) -> int:
    if (column := optional(table, setting, name)) is None:
        what = f"{setting} column" if name == AUTO else f"column {quoted(name)}"
        raise table.lacks(what, f"Set dataset.{setting} to one of them.")
    return column


def if_named(table: Sheet, setting: str, name: str | None) -> int | None:
    """A column that may be missing, unless the user named it."""
    return optional(table, setting, name) if name is None or name == AUTO else required(table, setting, name)


def filled(cells: Sequence[str | None]) -> int:
    return sum(map(bool, cells))
