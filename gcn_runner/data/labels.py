"""Where labels enter. Each reader of graphs hands them, as its file has them, to the caller's `LabelReader`.

What a label means is that reader's business. There is one for each problem, in `targets/`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import UNLABELLED
from gcn_runner.data.limits import SMALLER
from gcn_runner.data.wording import Caution
from gcn_runner.errors import UserError
from gcn_runner.machine import require_memory

if TYPE_CHECKING:  # a table brings DuckDB with it
    from gcn_runner.data.readers.tables.label_table import LabelTable

BYTES_PER_LABEL = 16


class Labels(NamedTuple):
    """What becomes `Graph.labels`, with a row for each node or each row of a table, and `Graph.label_names`."""

    values: np.ndarray
    names: tuple[str, ...]

    @property
    def blank(self) -> float:
        """What stands for no label."""
        return np.nan if self.values.dtype.kind == "f" else UNLABELLED


@dataclass(frozen=True, eq=False)
class LabelArray:
    """Labels that come as one array.

    Attributes:
        title: What a message calls the array, or its source if there is none.
        values: Dense or sparse, and not yet checked. None if the source has no labels.
        names: The source's names for the numbers in a vector, or for the columns of a matrix.
        is_built_in: Whether the graph comes with the product, so that nothing need be guessed about its labels.
    """

    title: str
    values: Any
    nodes: int
    names: Sequence[str] = ()
    is_built_in: bool = False

    blank: ClassVar[str] = "a negative number or NaN"

    def place(self, node: int) -> str:
        return f"{self.title}[{node}]"

    def matrix(self, wanted: str) -> np.ndarray:
        """`[nodes, columns]` numbers or text. A message says that each node needs what is `wanted`."""
        values = self.values
        if values.ndim not in (1, 2) or values.shape[0] != self.nodes or 0 in values.shape:
            shape = list(values.shape)
            raise UserError(
                f"{self.title} has shape {shape}.\nIt must be {wanted} for each of the {self.nodes:,} nodes."
            )
        if values.dtype.kind not in "biufUS":
            raise UserError(f"{self.title} holds {values.dtype}.\nIt must be {wanted} for each node.")
        if sp.issparse(values):
            require_memory(BYTES_PER_LABEL * self.nodes * values.shape[-1], self.title, SMALLER)
            values = values.toarray()
        return values.reshape(self.nodes, -1)

    def column_names(self, count: int) -> tuple[str, ...] | None:
        """The source's names, if they tell so many columns apart."""
        if len(set(self.names)) == len(self.names) == count:
            return tuple(self.names)
        return None


@dataclass(frozen=True)
class LabelReader(ABC):
    """Makes one kind of label out of what a file has.

    Attributes:
        for_training: If so, the labels must be there and fit to train on. If not, unusable ones are passed over.
        uses_labels: If not, a label column is set aside unread, and so is a split of the nodes.
        merges_rows: Whether a node may have several rows in a table, which differ in their labels.
    """

    for_training: bool = True

    uses_labels: ClassVar[bool] = True
    merges_rows: ClassVar[bool] = False

    @property
    def needs_labels(self) -> bool:
        return self.for_training and self.uses_labels

    def lenient(self) -> Self:
        """The same reader, for a task that can do without labels."""
        return replace(self, for_training=False)

    def read_table(self, table: "LabelTable", notes: list[str]) -> Labels:
        """Labels for each row."""
        if table.columns:
            return self._if_usable(lambda: self.from_table(table, notes), table.rows, notes)
        if self.needs_labels:
            raise table.lacks_labels(f"{self.advice_without_column(table)} {self.advice_without_labels()}")
        if self.uses_labels and table.may_hide_labels:
            notes.append(f"{table.sheet.path.name} has no label column. {self.advice_without_column(table)}")
        return self.blank(table.rows)

    def read_array(self, array: LabelArray, notes: list[str]) -> Labels:
        """Labels for each node."""
        if array.values is not None:
            return self._if_usable(lambda: self.from_array(array, notes), array.nodes, notes)
        if self.needs_labels:
            raise UserError(f"{array.title} has no labels.\nGive it some. {self.advice_without_labels()}")
        return self.blank(array.nodes)

    def _if_usable(self, read: Callable[[], Labels], count: int, notes: list[str]) -> Labels:
        try:
            return read()
        except UserError as error:
            if self.for_training:
                raise
            reason = " ".join(str(error).splitlines())
            notes.append(Caution(f"The labels are not used. {reason}"))
            return self.blank(count)

    @abstractmethod
    def from_table(self, table: "LabelTable", notes: list[str]) -> Labels:
        """The table has at least one label column."""

    @abstractmethod
    def from_array(self, array: LabelArray, notes: list[str]) -> Labels:
        """The array has values."""

    @abstractmethod
    def blank(self, count: int) -> Labels:
        """The labels of so many nodes that have none."""

    def advice_without_column(self, table: "LabelTable") -> str:
        """How to name the label column, where none was found."""
        return "Set dataset.label to one of them."

    @abstractmethod
    def advice_without_labels(self) -> str:
        """What can be done with a graph that has no labels."""

    def advice_on_repeated_ids(self) -> str:
        """What else a table with several rows for a node may mean."""
        return ""

    def is_copy(self, feature: np.ndarray, labels: np.ndarray, ordered: bool) -> bool:
        """Whether the labels of some nodes can be read off their values of a feature: numbers if `ordered`."""
        return False


def texts(array: np.ndarray) -> list[str]:
    return [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in array.tolist()]
