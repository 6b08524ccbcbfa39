"""Edge files that are no list of edges, and first lines that are no edge."""

from gcn_runner.data.readers.tables import roles
from gcn_runner.data.readers.tables.cells import is_number
from gcn_runner.data.readers.tables.layout import COMMENT_MARKS
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import TOP_ROWS, Sheet
from gcn_runner.data.readers.tables.text import SAMPLE_ROWS, Text
from gcn_runner.data.wording import Caution, quoted
from gcn_runner.errors import UserError

WIDE = 5  # a list of edges with no names for its columns has fewer of them
FEW_WEIGHTS = 16  # fewer different numbers than these may be ids by chance
FEW_EDGES = 10  # among fewer, an edge may give the graph's size by chance

Rows = list[list[str]]


def require_list_of_edges(text: Text, ids: Ids) -> None:
    """Refuse a matrix, edges that run across the file, and lists of neighbours."""
    rows = [[cell.strip() for cell in row] for row in text.sample if row and not row[0].startswith(COMMENT_MARKS)]
    if not rows:
        return
    width = max(map(len, rows))
    height = len(rows) if len(text.sample) < SAMPLE_ROWS else text.lines - 1
    if _is_matrix(rows, height, width, len(ids.names)):
        raise UserError(
            f"{text.path} is an adjacency matrix, with a column for each node, and not a list of edges.\n"
            "Write a line for each edge, or save the matrix with scipy.io.mmwrite('edges.mtx', matrix)."
        )
    if width >= WIDE > len(rows) and width > 2 * len(rows):
        raise UserError(
            f"In {text.path} the edges run across the file: it has {width:,} columns and only {len(rows)} row(s).\n"
            "Transpose it, so that each edge has a line: numpy.savetxt(..., edge_index.T, fmt='%d')."
        )
    if roles.numbers_the_edges(rows[0][0]) or not _lists_neighbours(rows, ids):
        return
    if height > len(ids.names) + 1 and width == 3:
        raise UserError(
            f"The first column of {text.path} numbers the edges, and is not an end of them.\n"
            "Set dataset.source=column2 dataset.target=column3 dataset.weight=null."
        )
    raise UserError(
        f"{text.path} is an adjacency list: each line is a node and its neighbours.\n"
        "Rename it to end in .adjlist, with no header. If it is a list of edges after all, set "
        "dataset.source=column1 dataset.target=column2."
    )


def _is_matrix(rows: Rows, height: int, width: int, nodes: int) -> bool:
    """Whether the rows are a square of numbers, perhaps with names along its top and its side."""
    is_square = abs(height - width) <= 1 and width - len(rows[-1]) <= 1
    is_wide = width >= WIDE or width == nodes == WIDE - 1
    entries = {cell.lower() for row in rows[1:TOP_ROWS] for cell in row[1:TOP_ROWS]}
    return is_square and is_wide and all(map(is_number, entries - {"true", "false"}))


def _lists_neighbours(rows: Rows, ids: Ids) -> bool:
    """Whether no two lines start alike, and the cells past the second are ids. Weights could be, but of few nodes."""
    nodes = len(ids.names)
    starts = {row[0] for row in rows}
    if len(rows) <= 3 or len(starts) < len(rows):
        return False
    further = {cell for row in rows[1:] for cell in row[2:TOP_ROWS] if cell}
    if len(further) <= min(len(rows), nodes) / 4:
        return False
    share_of_ids = len(ids.among(further)) / len(further)
    lengths = {sum(map(bool, row)) for row in rows[1:]}
    could_be_weights = lengths == {3} and all(map(is_number, further))
    if not could_be_weights:
        return share_of_ids > 0.7
    has_line_for_each_node = len(rows) >= min(nodes, SAMPLE_ROWS - TOP_ROWS)
    return has_line_for_each_node and len(further) >= FEW_WEIGHTS and share_of_ids > 0.95


def refuse_size_line(sheet: Sheet, row: int, ids: Ids) -> None:
    """Many formats start with the number of nodes, that of the edges, or both."""
    cells = [cell for cell in sheet.top[row] if cell]
    edges = sheet.rows - row - 1
    if edges < FEW_EDGES or not all(cell.isdecimal() for cell in cells):
        return
    nodes = len(ids.names) or _count_ends(sheet, row + 1)
    if _are_sizes([int(cell) for cell in cells], nodes, edges):
        raise UserError(
            f"{sheet.place(row)}: {quoted(' '.join(cells))} is a size line, which counts nodes and edges.\n"
            "If the file is in Matrix Market format, rename it to end in .mtx. Otherwise delete that line."
        )


def _count_ends(sheet: Sheet, first_row: int) -> int:
    if len(sheet.top[0]) < 2:
        return 0
    ends = f"SELECT unnest([c0, c1]) AS id FROM {sheet.data} WHERE row >= {first_row}"
    return sheet.scalar(f"SELECT count(DISTINCT id) FROM ({ends})")


def _are_sizes(numbers: list[int], nodes: int, edges: int) -> bool:
    edge_counts = {edges, edges / 2}  # each edge may be listed both ways
    if numbers in ([nodes], [edges]):
        return True
    if len(numbers) == 3 and numbers[0] == numbers[1] >= nodes and numbers[2] in edge_counts:
        return True
    return nodes in numbers and not edge_counts.isdisjoint(numbers) and set(numbers) <= {nodes, *edge_counts}


def doubt_first_edge(sheet: Sheet) -> list[str]:
    """A warning if the first edge is 0,1, which is also the header that pandas gives to columns without names."""
    is_first_line = not sheet.start and sheet.where(0) == "line 1"
    if sheet.separator == " " or not is_first_line or not roles.is_numbered_header(sheet.top[0]):
        return []
    if sheet.first("row > 0 AND least(c0, c1) = '0' AND greatest(c0, c1) = '1'") is not None:
        return []  # the edge is there either way
    line = sheet.separator.join(filter(None, sheet.top[0]))
    return [
        Caution(
            f"{sheet.place(0)}: {quoted(line)} is read as an edge, but may be a header, as pandas writes one. "
            "If it is, set dataset.header=true. If it is an edge, dataset.header=false ends this warning."
        )
    ]
