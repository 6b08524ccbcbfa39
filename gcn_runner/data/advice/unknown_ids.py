"""Why edges name ids that the node table lacks. `dataset.missing` is offered only where it would be right."""

import re
from dataclasses import dataclass

import numpy as np

from gcn_runner.data.readers.tables.cells import is_number
from gcn_runner.data.readers.tables.nodes import Ids
from gcn_runner.data.readers.tables.sheet import Sheet
from gcn_runner.data.wording import Caution, counted, quoted
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Csv

MISSING = "Set dataset.missing=drop to leave such edges out, or dataset.missing=add to add the nodes."
HEADER = "If this line names the columns, set dataset.header=true."
RESPELLED_NUMBER = re.compile(r"\d+\.0+|0\d+|[\d.]+[eE]\+\d+")
ID_IN_LIST = re.compile(r"""[^][\s,;|'"]+""")


@dataclass(frozen=True, eq=False)
class UnknownIds:
    """Edges that name unknown ids. Those ids are in the SQL table `strangers`.

    Attributes:
        columns: The source and the target column of `sheet`.
        ends: `[2, edges]`: the node at each end, or -1.
    """

    sheet: Sheet
    columns: tuple[int, int]
    ends: np.ndarray
    ids: Ids
    dataset: Csv

    def require_meant(self) -> list[str]:
        """Refuse them, unless `dataset.missing` allows them and nothing explains them better. Returns any warning."""
        self._require_both_ends()
        if not self.ids.names:  # the edges alone say what the nodes are
            self._refuse_unnamed_header()
            return []
        unknown = (self.ends < 0).any(axis=0)
        row = int(unknown.argmax())
        name = self.sheet.cell(row, self.columns[self.ends[:, row].argmin()])
        problem = f"{self.sheet.place(row)}: {quoted(name)} is not an id in {self.ids.sheet.path.name}"

        cause = self._other_id_column() or self._other_end_column() or self._unnamed_header() or self._list_in(name)
        if cause:
            raise UserError(f"{problem}.\n{cause}")
        if (self.ends < 0).all():
            cause = self._other_spelling() or "No edge ends at an id. Check that the files belong together."
            raise UserError(f"{problem}.\n{cause}")
        doubt = self._other_spelling() or self._other_start()
        if self.dataset.missing == "error":
            raise UserError(f"{problem} ({counted(int(unknown.sum()), 'edge')} in all).\n{_cure(name, doubt)}")
        return [Caution(doubt)] if doubt else []

    def _require_both_ends(self) -> None:
        row = self.sheet.first(" OR ".join(f"coalesce(c{column}, '') = ''" for column in self.columns))
        if row is None:
            return
        cure = "Mend or delete the edge."
        if row == 0 and not self.sheet.has_header:
            cure += f" {HEADER}"
        raise UserError(f"{self.sheet.place(row)}: an end of the edge is blank.\n{cure}")

    def _refuse_unnamed_header(self) -> None:
        cure = self._unnamed_header()
        if cure:
            raise UserError(f"{self.sheet.place(0)}: no other edge has either of these ends.\n{cure}")

    def _other_id_column(self) -> str | None:
        """Whether the edges go by another column of the node table."""
        nodes = self.ids.sheet
        if self.sheet.scalar("SELECT count(*) FROM strangers") <= nodes.rows / 4:
            return None
        for column, name in enumerate(nodes.titles):
            if column == self.ids.column or len(set(nodes.top_of(column))) < len(nodes.top):
                continue
            if nodes.scalar(f"SELECT avg((id IN (SELECT c{column} FROM {nodes.data}))::INT) > 0.9 FROM strangers"):
                return f"The edges go by the column {quoted(name)}. Set dataset.id={name}."
        return None

    def _other_end_column(self) -> str | None:
        """Whether one end never is an id and another column always is, as in rows of source, relation and target."""
        for setting, nodes in zip(("source", "target"), self.ends, strict=True):
            if (nodes >= 0).any():
                continue
            for column, name in enumerate(self.sheet.titles):
                if column not in self.columns and (self.sheet.positions(column, "ids") >= 0).all():
                    return f"The column {quoted(name)} holds ids. Set dataset.{setting}={name} dataset.weight=null."
        return None

    def _unnamed_header(self) -> str | None:
        """Whether the first row has two words that occur nowhere else."""
        if self.sheet.has_header or self.dataset.header is not None or (self.ends[:, 0] >= 0).any():
            return None
        cells = [self.sheet.cell(0, column) for column in self.columns]
        if any(map(is_number, cells)):
            return None
        mentions = " OR ".join(f"list_contains($cells, c{column})" for column in self.columns)
        if self.sheet.scalar(f"SELECT count(*) FROM {self.sheet.data} WHERE {mentions}", {"cells": cells}) > 1:
            return None
        return f"{HEADER} If it is an edge, set dataset.header=false."

    def _list_in(self, cell: str) -> str | None:
        parts = set(ID_IN_LIST.findall(cell))
        if len(parts) < 2 or self.ids.among(parts) != parts:
            return None
        return "It holds several, as in an adjacency list. Give each edge a line: pandas' explode does that."

    def _other_spelling(self) -> str | None:
        """Whether an unknown id is a known one in other capitals, or the same number written in another way."""
        matches = self.sheet.db.execute(
            f"""SELECT strangers.id, ids.id FROM strangers JOIN ids ON {_loose("strangers.id")} = {_loose("key")}
            ORDER BY ALL LIMIT 1"""
        ).fetchall()
        if not matches:
            return None
        stranger, known = map(quoted, matches[0])
        return f"Ids are matched as typed, so {stranger} is not {known}. Spell them alike in both files."

    def _other_start(self) -> str | None:
        """Whether one file counts the nodes from 0, and the other from 1."""
        count = len(self.ids.names)
        span = (self.ids.names[0], self.ids.names[-1])
        strangers = [name for (name,) in self.sheet.db.execute("FROM strangers LIMIT 2").fetchall()]
        if span == ("0", str(count - 1)) and strangers == [str(count)] and 0 not in self.ends:
            return "The ids count from 0, and the edges seem to count from 1. Number them alike."
        if span == ("1", str(count)) and strangers == ["0"] and count - 1 not in self.ends:
            return "The ids count from 1, and the edges seem to count from 0. Number them alike."
        return None


def _cure(name: str, doubt: str | None) -> str:
    if doubt:
        return f"{doubt} If the nodes are really absent, see dataset.missing."
    if RESPELLED_NUMBER.fullmatch(name):
        return f"Ids are matched as typed: 7, 7.0 and 007 differ. {MISSING}"
    return MISSING


def _loose(cell: str) -> str:
    """SQL for a cell's number if it is one, and else for its text in lower case."""
    return f"coalesce(try_cast({cell} AS DOUBLE)::VARCHAR, lower({cell}))"
