"""Where the data of a text table starts, and whether a header names its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gcn_runner.data.advice import edge_shapes
from gcn_runner.data.readers.tables import roles
from gcn_runner.data.readers.tables.cells import is_number
from gcn_runner.data.readers.tables.layout import COMMENT_MARKS
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Row, Sheet
from gcn_runner.data.readers.tables.text import ragged
from gcn_runner.data.wording import counted, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

LETTER = re.compile(r"[^\W\d_]")
EXPONENT = re.compile(r"(?<=\d)[eE](?=[-+]?\d)")


def node_sheet(sheet: Sheet, dataset: Csv, notes: list[str]) -> Sheet:
    """The header is the first row that names the id and label columns; failing that, the fullest row, or none."""
    if not sheet.top:
        raise UserError(f"{sheet.path} is empty.\nIt needs a row for each node.")
    header = _likeliest_header(sheet.top, dataset)
    if _names_id(sheet.top[header], dataset):
        return _table_from(sheet, header, has_header=True, notes=notes)
    full_rows = (index for index, row in enumerate(sheet.top) if len(_filled(row)) > 1 and not _is_marked(row))
    first = next(full_rows, header)
    has_header_above = first > header and _names_label(sheet.top[header], dataset)
    if _is_data(sheet, first) and not has_header_above:
        return _table_from(sheet, first, has_header=False, notes=notes)
    return _table_from(sheet, header, has_header=True, notes=notes)


def named_sheet(sheet: Sheet, dataset: Csv, notes: list[str]) -> Sheet:
    """For a table that has to have a header, though its names may be numbers."""
    if not sheet.top:
        raise UserError(f"{sheet.path} is empty.\nIt needs a header, and a row for each example.")
    return _table_from(sheet, _likeliest_header(sheet.top, dataset), has_header=True, notes=notes)


def _likeliest_header(rows: Sequence[Row], dataset: Csv) -> int:
    most = max(len(_filled(row)) for row in rows)
    fullest = next(index for index, row in enumerate(rows) if _named_columns(row) >= most)

    def merit(index: int) -> tuple[int, bool]:
        known_names = _names_id(rows[index], dataset) + _names_label(rows[index], dataset)
        if index > fullest and known_names < 2:  # in a row of data, a cell may happen to be "y"
            return 0, False
        return known_names, index == fullest

    return max(range(len(rows)), key=merit)


def _named_columns(row: Row) -> int:
    """One name may be missing: that of the row numbers which pandas and R write."""
    count = len(_filled(row))
    return count + 1 if row[0] == "" and count > 1 else count


def _names_id(row: Row, dataset: Csv) -> bool:
    return roles.position(row, "id", dataset.id or roles.AUTO) is not None


def _names_label(row: Row, dataset: Csv) -> bool:
    names = roles.label_names(dataset.label) or [roles.AUTO]
    return roles.position(row, "label", names[0]) is not None


def _is_data(sheet: Sheet, index: int) -> bool:
    """Whether a row holds no names: it starts with a number, repeats one, or has only words that recur below."""
    row = [cell for cell in sheet.top[index] if cell is not None]
    numbers = [cell for cell in row if cell and is_number(cell)]
    repeats_a_number = len(set(numbers)) < len(numbers)
    if len(row) < 2:
        return False
    if row[:3] == ["0", "1", "2"] and not repeats_a_number:  # pandas numbers columns that have no names
        return False
    if row == ["0", "1"]:  # such a header if words follow, and else node 0 with its label
        return not any(_is_word(cell) for below in sheet.top[index + 1 :] for cell in _filled(below))
    if row[0] in numbers or repeats_a_number:
        return True
    if not row[0]:
        return False
    return all(_recurs(sheet, column, cell) for column, cell in enumerate(row) if column > 0 and _is_word(cell))


def _recurs(sheet: Sheet, column: int, cell: str) -> bool:
    return sheet.scalar(f"SELECT count(*) > 1 FROM {sheet.role} WHERE c{column} = $cell", {"cell": cell})


def _is_word(cell: str) -> bool:
    """Whether a cell has letters, other than those of numbers such as 1e-5."""
    return LETTER.search(EXPONENT.sub("", cell)) is not None and not is_number(cell)


def names_ends(row: Row, dataset: Csv) -> bool:
    source = roles.position(row, "source", dataset.source)
    target = roles.position(row, "target", dataset.target)
    return source is not None and target is not None


def edge_sheet(sheet: Sheet, ids: Ids, dataset: Csv, notes: list[str]) -> Sheet:
    """The first row that is no title starts the table. A row that may be an edge is never skipped."""
    known_ids = _ids_in(sheet.top, ids)
    untitled = []
    for index, row in enumerate(sheet.top):
        are_ids = [cell in known_ids for cell in row]
        if names_ends(row, dataset) and dataset.header is not False and not any(are_ids):
            return _table_from(sheet, index, has_header=True, notes=notes)
        if _is_title(row, are_ids):
            continue
        untitled.append(index)
        if are_ids[0] or sum(are_ids) > 1:
            break
    first = min(untitled, default=0)

    has_header = dataset.header
    if has_header is None and _is_edge_header(sheet, first, ids):
        has_header = True
        notes.append(f"In {sheet.path.name}, {some(_filled(sheet.top[first]))} are taken for the header.")
    if not has_header:
        edge_shapes.refuse_size_line(sheet, first, ids)
    table = _table_from(sheet, first, bool(has_header), notes)
    if has_header is None:
        notes += edge_shapes.doubt_first_edge(table)
    return table


def _ids_in(rows: Sequence[Row], ids: Ids) -> set[str]:
    """The cells that are ids. Without a node table, those are the ends that recur."""
    if ids.names:
        return ids.among(cell for row in rows for cell in _filled(row))
    uses = Counter(cell for row in rows if not _is_marked(row) for cell in set(_filled(row[:2])))
    return {cell for cell, count in uses.items() if count > 1}


def _is_title(row: Row, are_ids: Sequence[bool]) -> bool:
    if are_ids[0]:
        return False
    if len(_filled(row)) < 2:
        return _is_marked(row) or not any(are_ids)
    return _is_marked(row) and not are_ids[1]


def _is_edge_header(sheet: Sheet, index: int, ids: Ids) -> bool:
    """Whether a row with none of the usual names can still only be a header."""
    row = sheet.top[index]
    if row[0] == "" and roles.is_numbered_header(row[1:]):  # as pandas writes it above an index
        return True
    cells = _filled(row)
    names = ids.names or [cell for below in sheet.top[index + 1 :] for cell in _filled(below[:2])]
    if roles.is_numbered_header(row):
        return bool(names) and not any(name.isdecimal() for name in names)
    is_plain = len(cells) == 2 or (len(cells) == 3 and roles.position(cells, "weight", roles.AUTO) == 2)
    return is_plain and all(map(_is_word, cells)) and bool(names) and all(name.isdecimal() for name in names)


def _table_from(sheet: Sheet, index: int, has_header: bool, notes: list[str]) -> Sheet:
    """The sheet that starts at `top[index]`. Every row must fit that one."""
    cells = [cell for cell in sheet.top[index] if cell is not None]
    if has_header:
        table = replace(sheet, start=index + 1, names=tuple(cells))
    else:
        table = replace(sheet, start=index, names=("",) * len(cells))
    if index:
        title = _filled(sheet.top[0])[0]
        notes.append(f"Skipped {counted(index, 'title row')} in {sheet.path.name}, from {quoted(title)}.")
    _require_even_rows(table, cells, stored_width=len(sheet.top[0]))
    _require_distinct_names(table)
    return table


def _require_even_rows(table: Sheet, first_row: Sequence[str], stored_width: int) -> None:
    width = 1 + max(column for column, cell in enumerate(first_row) if cell)
    is_short = f"c{width - 1} IS NULL"
    is_long = [f"c{column} <> ''" for column in range(len(first_row), stored_width)]
    row = table.first(" OR ".join([is_short, *is_long]))
    if row is not None:
        (cells,) = table.db.execute(f"FROM {table.role} WHERE rowid = {row + table.start}").fetchall()
        raise ragged(table.place(row), [cell for cell in cells if cell is not None], width, table.separator)


def _require_distinct_names(table: Sheet) -> None:
    seen: set[str] = set()
    for name in filter(None, table.names):
        names_both_ends = table.role == "edges" and table.names[:2] == (name, name)
        if name in seen and not names_both_ends:
            raise UserError(f"{table.place(-1)}: two columns are named {quoted(name)}.\nRename one.")
        seen.add(name)


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _is_marked(row: Row) -> bool:
    return (row[0] or "").startswith(COMMENT_MARKS)
