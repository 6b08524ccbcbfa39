"""Where the data of a text table starts, and whether a header names its columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

from gcn_runner.data.readers.tables import roles
from gcn_runner.data.readers.tables.cells import is_number
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.readers.tables.text import ragged
from gcn_runner.data.wording import counted, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

Row = Sequence[str | None]


def node_sheet(sheet: Sheet, dataset: Csv, notes: list[str]) -> Sheet:
    """The header is the first row that names the id and label columns; failing that, the fullest row, or none."""
    top = sheet.top
    if not top:
        raise UserError(f"{sheet.path} is empty.\nIt needs a row for each node.")

    def names(row: Row, key: str) -> bool:
        return roles.position(row, key, getattr(dataset, key) or roles.AUTO) is not None

    def merit(index: int) -> tuple[int, int]:
        named = names(top[index], "id") + names(top[index], "label")
        # In a row of data, a cell may happen to be "y". Below the fullest row, one name is not enough.
        return (named if index <= fullest or named == 2 else 0), index == fullest

    most = max(map(_filled, top))
    # One name may be missing: that of the row numbers which pandas and R write.
    fullest = next(index for index, row in enumerate(top) if _filled(row) + (row[0] == "" and _filled(row) > 1) >= most)
    index = max(range(len(top)), key=merit)
    if not names(top[index], "id"):
        first = next((at for at, row in enumerate(top) if _filled(row) > 1 and not _is_remark(row)), index)
        if _is_data(sheet, first) and not (first > index and names(top[index], "label")):
            return _below(sheet, first, False, notes)
    return _below(sheet, index, True, notes)


def _is_data(sheet: Sheet, index: int) -> bool:
    """Whether a row holds no names: it starts with a number, repeats one, or has only words that recur below."""
    row = [cell for cell in sheet.top[index] if cell is not None]
    numbers = [cell for cell in row if cell and is_number(cell)]
    if len(row) < 2 or (row[:3] == ["0", "1", "2"] and len(numbers) == len(set(numbers))):
        return False  # pandas numbers columns that have no names
    if row[0] in numbers or len(set(numbers)) < len(numbers):
        return True
    query = f"SELECT count(*) > 1 FROM {sheet.role} WHERE c{{}} = ?"
    words = [(column, cell) for column, cell in enumerate(row) if column and _is_word(cell)]
    return row[0] != "" and all(sheet.db.execute(query.format(at), [cell]).fetchall()[0][0] for at, cell in words)


def _is_word(cell: str) -> bool:
    """Whether a cell has letters, other than those of numbers such as 1e-5."""
    return re.search(r"[^\W\d_]", re.sub(r"(?<=\d)[eE](?=[-+]?\d)", "", cell)) is not None and not is_number(cell)


def names_ends(row: Row, dataset: Csv) -> bool:
    return None not in (roles.position(row, key, getattr(dataset, key)) for key in ("source", "target"))


def edge_sheet(sheet: Sheet, ids: Ids, dataset: Csv, notes: list[str]) -> Sheet:
    """The first row that is no title starts the table. A row that may be an edge is never skipped."""
    known_ids, untitled = ids.among([cell for row in sheet.top for cell in row if cell]), None
    for index, row in enumerate(sheet.top):
        known = [cell in known_ids for cell in row]
        if names_ends(row, dataset) and dataset.header is not False and not any(known):
            return _below(sheet, index, True, notes)
        is_comment = _is_remark(row) and not (_filled(row) > 1 and known[1])
        is_title = not known[0] and (is_comment or (_filled(row) < 2 and not any(known)))
        if not is_title and untitled is None:
            untitled = index
        if not is_title and (known[0] or sum(known) > 1):
            break
    index, header = untitled or 0, dataset.header
    cells = [cell for cell in sheet.top[index] if cell]
    if header is None:  # words above ids that are all numbers can only be names
        plain = len(cells) == 2 or (len(cells) == 3 and roles.position(cells, "weight", roles.AUTO) == 2)
        header = plain and all(map(_is_word, cells)) and all(name.isdecimal() for name in ids.names)
        if header:
            notes.append(f"In {sheet.path.name}, {some(cells)} are taken for the header.")
    if not header:
        _refuse_size_line(sheet, index, cells, len(ids.names))
    return _below(sheet, index, header, notes)


def _refuse_size_line(sheet: Sheet, index: int, cells: list[str], nodes: int) -> None:
    """Many formats start with the number of nodes, that of the edges, or both."""
    edges = sheet.rows - index - 1
    sizes = [int(cell) if cell.isdecimal() else -1 for cell in cells]
    counts = {edges, edges / 2}  # each edge may be listed both ways
    both = nodes in sizes and counts & set(sizes) and set(sizes) <= {nodes, *counts}
    square = len(sizes) == 3 and sizes[0] == sizes[1] >= nodes and sizes[2] in counts
    if edges >= 10 and (both or square or sizes in ([nodes], [edges])):
        raise UserError(
            f"{sheet.place(index)}: {quoted(' '.join(cells))} is a size line, which counts nodes and edges.\n"
            "If the file is in Matrix Market format, rename it to end in .mtx. Otherwise delete that line."
        )


def _below(sheet: Sheet, index: int, header: bool, notes: list[str]) -> Sheet:
    """The sheet that starts at `top[index]`, with or without a header. Every row must fit that one."""
    cells = [cell for cell in sheet.top[index] if cell is not None]
    table = replace(sheet, start=index + header, names=tuple(cell if header else "" for cell in cells))
    if index:
        first = next(cell for cell in sheet.top[0] if cell)
        notes.append(f"Skipped {counted(index, 'title row')} in {sheet.path.name}, from {quoted(first)}.")
    needed = max(column for column, cell in enumerate(cells) if cell) + 1
    extra = [f"c{column} <> ''" for column in range(len(cells), len(sheet.top[0]))]
    if (row := table.first(" OR ".join([f"c{needed - 1} IS NULL", *extra]))) is not None:
        found = sheet.db.execute(f"FROM {sheet.role} WHERE rowid = {row + table.start}").fetchall()[0]
        raise ragged(table.place(row), [cell for cell in found if cell is not None], needed, sheet.separator)
    seen: set[str] = set()
    for name in filter(None, table.names):
        if name in seen and not (sheet.role == "edges" and name == cells[0] == cells[1]):  # as the two ends may
            raise UserError(f"{table.place(-1)}: two columns are named {quoted(name)}.\nRename one.")
        seen.add(name)
    return table


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _is_remark(row: Row) -> bool:
    return (row[0] or "").startswith(("#", "%"))
