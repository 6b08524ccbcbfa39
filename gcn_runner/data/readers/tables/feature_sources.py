"""The sheets that may hold features, and which of their columns the settings choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gcn_runner.data.readers.tables import nodes, roles
from gcn_runner.data.readers.tables.columns import Column
from gcn_runner.data.readers.tables.nodes import ABSENT, Ids
from gcn_runner.data.readers.tables.roles import NodeRoles
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import Caution, counted, quoted, some
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Columns

FILE_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".gz", ".parquet")


@dataclass(frozen=True, eq=False)
class Source:
    """A sheet that may hold features. `rows` has the row of each node, or `ABSENT`."""

    sheet: Sheet
    roles: NodeRoles
    rows: np.ndarray

    def column(self, index: int) -> Column:
        return Column(self.sheet, index, self.rows)

    def free_columns(self) -> list[Column]:
        """Those with no role, but for the row numbers that pandas and R write."""
        set_aside = self.roles.set_aside
        free = [index for index in self.sheet.columns if index not in set_aside]
        return [self.column(index) for index in free if not self.sheet.is_unnamed(index)]


def joined(sheet: Sheet, ids: Ids, node_roles: NodeRoles, dataset: Columns, notes: list[str]) -> Source:
    """A feature file's rows by node. Columns that have a role in the node table are no features here either."""
    column = _id_column(sheet, ids)
    nodes.require_ids(sheet, column)
    nodes.require_unique(sheet, column)
    node_of_row = sheet.positions(column, "ids")
    matched = node_of_row >= 0
    if not matched.any():
        raise UserError(
            f"{sheet.place(0)}: {quoted(sheet.cell(0, column))} is not an id in {ids.sheet.path.name}, and nor is any "
            f"other in column {quoted(sheet.title(column))}.\nGive both files a column of ids with the same name."
        )
    rows = np.full(len(ids.names), ABSENT)
    rows[node_of_row[matched]] = np.flatnonzero(matched)

    strangers = int((~matched).sum())
    if strangers:
        notes.append(f"Left out {counted(strangers, 'row')} of {sheet.path.name} with an id that is no node's.")
    absent = [ids.names[node] for node in np.flatnonzero(rows == ABSENT)]
    if absent:
        notes.append(Caution(f"{sheet.path.name} lacks {counted(len(absent), 'node')}, left blank: {some(absent, 3)}."))
    if not sheet.has_header:
        return Source(sheet, NodeRoles(column), rows)
    with_roles = [ids.sheet.title(index) for index in node_roles.set_aside]
    idle = sheet.find_all(with_roles + roles.label_names(dataset.label))
    if not ids.sheet.rows:  # with no node table, this is where the labels and a split would be
        idle |= roles.node_roles(sheet, column, dataset, sheet.find_all(dataset.features or ()), lenient=True).set_aside
    return Source(sheet, NodeRoles(column, idle=idle), rows)


def _id_column(sheet: Sheet, ids: Ids) -> int:
    """The column of the same name as in the node table, or of a usual name, or an index of ids, or else the first."""
    if not sheet.has_header:
        return 0
    for column in (sheet.find(ids.sheet.names[ids.column] or "id"), roles.optional(sheet, "id", roles.AUTO)):
        if column is not None:
            return column
    index = roles.index_column(sheet)
    if index is None or _names_nodes(sheet, 0, ids):
        return 0
    return index


def _names_nodes(sheet: Sheet, column: int, ids: Ids) -> bool:
    cells = sheet.top_of(column)
    return len(set(cells)) == len(cells) and len(ids.among(cells)) > len(cells) / 2


@dataclass(frozen=True, eq=False)
class Choice:
    """What `dataset.features` says of the columns in some sources, of which the node table is the first."""

    sources: Sequence[Source]
    words: Sequence[str] | None

    def columns(self) -> list[Column]:
        """Those that the setting allows, before a look at their cells."""
        if self._marked("") or self.words == ():
            candidates = self.asked_for()
        else:
            candidates = [column for source in self.sources for column in source.free_columns()]
            candidates += self._marked("+")
        dropped = {(column.sheet, column.index) for column in self._marked("-")}
        by_place = {(column.sheet, column.index): column for column in candidates}
        return [column for place, column in by_place.items() if place not in dropped]

    def asked_for(self) -> list[Column]:
        return self._marked("") + self._marked("+")

    def find(self, name: str) -> Column | None:
        """The column of this name. Of two, one that has no role comes first."""
        matches = []
        for source in self.sources:
            index = source.sheet.find(name)
            if index is not None:
                matches.append(source.column(index))
        return min(matches, key=lambda column: self._role(column) is not None, default=None)

    def named(self, name: str, setting: str) -> Column:
        column = self.find(name)
        if column is not None:
            return column
        cure = f"Check dataset.{setting}."
        if name.lower().endswith(FILE_SUFFIXES):
            cure = f"For features in a second file, set dataset.feature_file={name} in its place."
        raise self.sources[0].sheet.lacks(f"column {quoted(name)}", cure)

    def _marked(self, sign: str) -> list[Column]:
        """The columns that are listed with this sign before their names."""
        words = [word for word in self.words or () if self._sign_of(word) == sign]
        columns = [self.named(word.removeprefix(sign), "features") for word in words]
        if sign != "-":
            for column in columns:
                self._require_no_role(column)
        return columns

    def _sign_of(self, word: str) -> str:
        """A column's own name may start with a sign."""
        if word.startswith(("+", "-")) and self.find(word) is None:
            return word[0]
        return ""

    def _role(self, column: Column) -> str | None:
        source = next(source for source in self.sources if source.sheet is column.sheet)
        return source.roles.taken.get(column.index)

    def _require_no_role(self, column: Column) -> None:
        role = self._role(column)
        if role:
            raise UserError(
                f"{quoted(column.name)} is the {role} column, so it cannot be a feature.\n"
                "Take it out of dataset.features."
            )
