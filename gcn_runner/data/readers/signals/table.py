"""Examples from a table, with a row for each and a column for each node."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from gcn_runner.data.features import Treatment, too_large
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.limits import LARGEST_VALUE
from gcn_runner.data.readers.signals.examples import Examples
from gcn_runner.data.readers.tables import cells, roles
from gcn_runner.data.readers.tables.label_table import LabelTable
from gcn_runner.data.readers.tables.nodes import read_masks
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import Caution, counted, quoted, some, without
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv, SignalFiles

NO_ID = -1  # for the roles of a table that has no id column
USUAL_IDS = re.compile(r"id|(example|sample|subject|patient|participant|recording|trial)(id|name)?|name")


def examples_in(
    sheet: Sheet, name: str, dataset: SignalFiles, treatment: Treatment | None, reader: LabelReader, notes: list[str]
) -> Examples:
    if not sheet.rows:
        raise UserError(f"{sheet.path} has no examples.\nAdd a row for each.")
    settings = dataset.as_tables()
    is_predicting = treatment is not None
    node_names = dataset.features if treatment is None else treatment.get("nodes")
    known_nodes = sheet.find_all(node_names or ())
    id_column = _id_column(sheet, dataset.id, known_nodes, is_predicting)
    column_roles = roles.node_roles(sheet, id_column, settings, known_nodes, lenient=is_predicting)
    if is_predicting:
        columns = sorted(known_nodes)
    else:
        columns = _node_columns(sheet, column_roles.set_aside, dataset.features)
    notes.append(_roles_note(sheet, column_roles, columns))

    label_table = LabelTable(sheet, column_roles.labels, columns, np.arange(sheet.rows), settings, is_predicting)
    return Examples(
        name=name,
        title=sheet.path.name,
        labels=reader.read_table(label_table, notes),
        values=_values(sheet, columns, settings)[:, :, None],
        nodes=[sheet.title(column) for column in columns],
        masks={part: mask.T for part, mask in read_masks(sheet, column_roles.splits).items()},
        ids=None if id_column == NO_ID else _ids(sheet, id_column, is_predicting, notes),
    )


def _id_column(sheet: Sheet, name: str | None, known_nodes: Collection[int], may_be_absent: bool) -> int:
    """The one with a usual name, or else an index, or else a first column with another text in each row."""
    if name != roles.AUTO:
        find_column = roles.optional if may_be_absent else roles.if_named
        column = find_column(sheet, "id", name)
        return NO_ID if column is None else column
    for column, title in enumerate(sheet.names):
        if column not in known_nodes and USUAL_IDS.fullmatch(roles.bare(title)):
            return column
    index = roles.index_column(sheet)
    if index is not None:
        return index
    if roles.optional(sheet, "label", roles.AUTO) == 0:
        return NO_ID
    texts, _ = sheet.distinct(0)
    if len(texts) == sheet.rows and not any(map(cells.is_number, texts)):
        return 0
    return NO_ID


def _node_columns(sheet: Sheet, set_aside: Collection[int], words: Sequence[str] | None) -> list[int]:
    """All that have a name and no other role, or those of them that `dataset.features` picks and does not drop."""
    picked = set()
    dropped = set()
    for word in words or ():
        if word.startswith("-") and sheet.find(word) is None:
            dropped.add(roles.required(sheet, "features", word.removeprefix("-")))
        else:
            picked.add(roles.required(sheet, "features", word))
    candidates = picked or set(sheet.columns)
    columns = [column for column in sorted(candidates - dropped - set(set_aside)) if not sheet.is_unnamed(column)]
    if not columns or words == ():
        raise sheet.lacks("column for a node", "Give each node a column, named as the edges name it.")
    return columns


def _values(sheet: Sheet, columns: Sequence[int], settings: Csv) -> np.ndarray:
    """`[rows, columns]`."""
    values = np.empty((sheet.rows, len(columns)), np.float32)
    readings = cells.numbers(sheet, columns, settings.decimal)
    for position, column in enumerate(columns):
        reading = readings[column]
        is_bad = reading.unread | too_large(reading.values)
        if is_bad.any():
            row = int(is_bad.argmax())
            title = sheet.title(column)
            raise UserError(
                f"{sheet.place(row)}: {quoted(sheet.cell(row, column))} in column {quoted(title)} is not a number "
                f"within ±{LARGEST_VALUE:g}.\nMend it, or leave it blank. If the column is no node, "
                f"set {without([title])}, or name it as dataset.id or dataset.label."
            )
        values[:, position] = reading.values
    return values


def _ids(sheet: Sheet, column: int, is_predicting: bool, notes: list[str]) -> list[str]:
    texts, codes = sheet.distinct(column)
    ids = [texts[code] for code in codes]
    repeated = [name for name, count in Counter(ids).items() if name and count > 1]
    if repeated and not is_predicting:
        notes.append(
            Caution(
                f"Several examples share an id, as with {some(repeated, 3)}. A drawn split may put some in training "
                "and others in test, which flatters the score. A split column can keep them together."
            )
        )
    return ids


def _roles_note(sheet: Sheet, column_roles: roles.NodeRoles, columns: Sequence[int]) -> str:
    role_of = {column: role for column, role in column_roles.taken.items() if column != NO_ID}
    clauses = []
    for role in ("id", "label", "split"):
        titles = [sheet.title(column) for column in role_of if role_of[column] == role]
        if titles:
            clauses.append(f"the {role} is {some(titles, 3)}")
    clauses.append(f"the nodes are {counted(len(columns), 'column')}: {some(map(sheet.title, columns), 3)}")
    return f"In {sheet.path.name}, {', '.join(clauses)}."
