"""A trained model's links, as Python gets them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gcn_runner.assembly.linking import Linker, require_searchable
from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError


def link_columns(linker: Linker, pairs: Any, top: int) -> dict[str, np.ndarray]:
    """See `Result.links`."""
    graph = linker.graph
    if pairs is not None:
        scored = linker.scored(*_ends(pairs, graph))
    elif isinstance(top, int | np.integer) and top > 0:
        require_searchable(graph.nodes)
        scored = linker.best(top)
    else:
        raise UserError(f"top={top!r} should be a whole number above 0.")
    names = np.arange(graph.nodes) if graph.ids is None else np.array(graph.ids, object)
    return {
        "source": names[scored.sources],
        "target": names[scored.targets],
        "score": scored.scores,
        "logit": scored.logits,
    }


def _ends(pairs: Any, graph: Graph) -> np.ndarray:
    """`[2, pairs]`. Ids are matched as text."""
    nodes_by_id = {name: node for node, name in enumerate(graph.node_ids)}
    ends = []
    for pair in _rows(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise UserError("pairs should have a row of two ids for each pair, as [(0, 5), (1, 7)] or edge_index.T.")
        for end in pair:
            if str(end) not in nodes_by_id:
                raise UserError(f"{end!r}, in pairs, is not a node of the graph.")
        ends.append([nodes_by_id[str(end)] for end in pair])
    return np.array(ends, np.int64).reshape(-1, 2).T


def _rows(pairs: Any) -> Iterable[Any]:
    """Of a data frame, an array, a tensor or any other collection."""
    if hasattr(pairs, "itertuples"):
        return pairs.itertuples(index=False)
    if hasattr(pairs, "tolist"):
        return pairs.tolist()
    return pairs
