"""Node tables that are a part of something else, or end in a row that is no node."""

import re
from pathlib import Path

from gcn_runner.data.readers import opening
from gcn_runner.data.readers.tables.sheet import Sheet, folded
from gcn_runner.data.wording import Caution, quoted
from gcn_runner.errors import UserError

OGB_NODE_FILE = re.compile(r"node-(label|feat)\.csv")
SUM_WORDS = ("total", "totals", "grand total", "sum")


def refuse_ogb_parts(nodes: Path, edges: Path) -> None:
    if opening.plain(edges).name == "edge.csv" and OGB_NODE_FILE.match(nodes.name):
        raise UserError(
            f"{nodes} has no ids: it is a part of an OGB folder.\n{opening.WHOLE.format(path=nodes.parent)}"
        )


def doubt_last_row(sheet: Sheet, id_column: int) -> list[str]:
    """A warning if the last row looks like a spreadsheet's row of sums."""
    if not sheet.rows:
        return []
    name = sheet.cell(sheet.rows - 1, id_column)
    if folded(name).rstrip(":") not in SUM_WORDS:
        return []
    return [Caution(f"The last row of {sheet.path.name}, {quoted(name)}, is a node. Delete it if it is a sum.")]
