"""Links are predicted from the edges, so whatever labels a graph has are set aside."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gcn_runner.data.graph import UNLABELLED
from gcn_runner.data.labels import LabelArray, LabelReader, Labels

if TYPE_CHECKING:
    from gcn_runner.data.readers.tables.label_table import LabelTable


@dataclass(frozen=True)
class NoLabels(LabelReader):
    """Leaves every node unlabelled: `[nodes]`, int64."""

    uses_labels: ClassVar[bool] = False
    merges_rows: ClassVar[bool] = True

    def from_table(self, table: "LabelTable", notes: list[str]) -> Labels:
        return self.blank(table.rows)

    def from_array(self, array: LabelArray, notes: list[str]) -> Labels:
        return self.blank(array.nodes)

    def blank(self, count: int) -> Labels:
        return Labels(np.full(count, UNLABELLED, np.int64), ())

    def advice_without_labels(self) -> str:
        return ""
