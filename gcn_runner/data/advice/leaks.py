"""Features from which the labels can be read off."""

from collections.abc import Sequence

import numpy as np

from gcn_runner.data.graph import is_labelled
from gcn_runner.data.labels import LabelReader
from gcn_runner.data.readers.tables.columns import Column, Numbers, Texts
from gcn_runner.data.wording import Caution, some, without

FEW_NODES = 8  # among fewer, a match proves nothing
PROBED_NODES = 2000  # most columns are cleared by so many
MOST_NAMED = 8


def leaks(columns: Sequence[Column], labels: np.ndarray, reader: LabelReader) -> list[str]:
    """A warning that names such features. The `reader` knows what a copy of its labels looks like."""
    nodes = np.flatnonzero(is_labelled(labels))
    if len(nodes) < FEW_NODES:
        return []
    probe = nodes[:: 1 + len(nodes) // PROBED_NODES]

    def gives_away(column: Column, among: np.ndarray) -> bool:
        if isinstance(column, Numbers):
            return reader.is_copy(column.values[among], labels[among], ordered=True)
        if isinstance(column, Texts):
            return reader.is_copy(column.codes[among], labels[among], ordered=False)
        return False

    names = [column.name for column in columns if gives_away(column, probe) and gives_away(column, nodes)]
    if not names:
        return []
    return [
        Caution(
            f"The label can be read off {some(names, MOST_NAMED)}, as from a copy of it, so the scores will be too "
            f"good. Unless that is known for unlabelled nodes too, set {without(names[:MOST_NAMED])}."
        )
    ]
