"""Many examples, each a signal on the nodes of one graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Graph, Split, edge_facts, matrix_hash
from gcn_runner.data.limits import LARGEST_VALUE
from gcn_runner.data.neighbours import nearest_neighbours, random_like
from gcn_runner.data.wording import counted, natural, some
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays, fingerprint
from gcn_runner.settings.datasets import SignalOptions

KIND = "signals"  # of their treatment


@dataclass(frozen=True, eq=False)
class Signals(Graph):
    """A `Graph` whose rows are examples, with no edges between them. So targets and splits treat them as nodes.

    The `features` are `[examples, nodes · channels]`, with a node's channels side by side. As read, they are not yet
    scaled and NaN is a blank. Whatever is learned from the examples is learned from one split's training examples,
    by `seen_in`. The `treatment` names the nodes, and says what is to be learned.

    Attributes:
        domain: The `[nodes, nodes]` adjacency of the graph that the signals live on, once it is known.
    """

    domain: sp.csr_array | None = field(kw_only=True)

    row_noun = "example"

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The nodes and edges are those of the domain, and the features are a node's channels."""
        facts = super().facts | {"examples": len(self.labels), "features": self.treatment["channels"]}
        if self.domain is None:
            return facts | {"nodes": len(self.treatment["nodes"]), "edges": None, "self_loops": None, "isolated": None}
        return facts | edge_facts(self.domain)

    @property
    def summary(self) -> str:
        facts = self.facts
        phrases = [f"{counted(facts['examples'], 'example')} on {counted(facts['nodes'], 'node')}"]
        if self.domain is not None:
            phrases += [counted(facts["edges"], "edge"), f"{facts['isolated']:,} isolated"]
        return ", ".join([*phrases, counted(facts["features"], "channel")])

    @cached_property
    def input_hash(self) -> str:
        """The treatment stands for the edges, which a prediction takes from the checkpoint."""
        return fingerprint(self.features, dict(self.treatment))

    def seen_in(self, split: Split) -> "Signals":
        """Scaled, and with a domain. The arrays in `learned` give both again, in `restored`."""
        learned = {}
        if self.treatment["scaling"] == "standard":
            learned = _moments(self.features[split.train])
        features = _scaled(self.features, learned)
        domain = self.domain
        if domain is None:
            domain = self._nearest_neighbours(features[split.train])
        if self.treatment["random_graph"]:
            domain = random_like(domain)
        learned |= {"weights": domain.data, "neighbours": domain.indices, "starts": domain.indptr}
        return replace(self, features=features, domain=domain, learned=learned)

    def restored(self, learned: Arrays) -> "Signals":
        nodes = len(self.treatment["nodes"])
        domain = sp.csr_array((learned["weights"], learned["neighbours"], learned["starts"]), shape=(nodes, nodes))
        domain.check_format()
        return replace(self, features=_scaled(self.features, learned), domain=domain, learned=learned)

    def _nearest_neighbours(self, training_rows: np.ndarray) -> sp.csr_array:
        """A node's coordinates are its values in all of these rows."""
        nodes = len(self.treatment["nodes"])
        by_node = training_rows.reshape(len(training_rows), nodes, -1).swapaxes(0, 1)
        return nearest_neighbours(by_node.reshape(nodes, -1), self.treatment["neighbours"])


def treatment_of(
    dataset: SignalOptions, nodes: Sequence[str], channels: int, domain: sp.csr_array | None
) -> dict[str, Any]:
    """What a checkpoint stores in order to read new signals alike. With no `domain`, each split finds its own."""
    graph = {"neighbours": dataset.neighbours} if domain is None else {"edges": matrix_hash(domain)}
    return {
        "kind": KIND,
        "nodes": list(nodes),
        "channels": channels,
        "scaling": "none" if dataset.scaling == "none" else "standard",
        "random_graph": dataset.random_graph,
        **graph,
    }


def name_under(treatment: Mapping[str, Any], name: str) -> str:
    """On a random graph they are another data set, so that no table pools the two."""
    return f"{name}_random" if treatment["random_graph"] else name


def is_for_signals(treatment: Mapping[str, Any]) -> bool:
    return treatment["kind"] == KIND


def require_same_nodes(treatment: Mapping[str, Any], name: str, nodes: Sequence[str], channels: int) -> None:
    """Refuse signals that a stored model, which has this `treatment`, cannot read."""
    if not is_for_signals(treatment):
        raise UserError(f"The model was trained on the nodes of a graph, and {name} has signals.")
    lacking = sorted(set(treatment["nodes"]) - set(nodes), key=natural)
    if lacking:
        raise UserError(f"{name} lacks {counted(len(lacking), 'node')} that the model reads: {some(lacking)}.")
    if channels != treatment["channels"]:
        raise UserError(f"{name} has {counted(channels, 'channel')}, and the model reads {treatment['channels']}.")


def without_edges(rows: int) -> sp.csr_array:
    """The adjacency between examples."""
    return sp.csr_array((rows, rows), dtype=np.float32)


def _moments(rows: np.ndarray) -> Arrays:
    """The mean and the standard deviation of each column's known values. A constant column keeps its scale."""
    is_known = ~np.isnan(rows)
    counts = is_known.sum(axis=0).clip(1)
    mean = np.nansum(rows, axis=0, dtype=np.float64) / counts
    deviation = np.sqrt(np.nansum((rows - mean) ** 2, axis=0) / counts)
    varies = np.fmax.reduce(rows) > np.fmin.reduce(rows)
    return {"mean": mean, "scale": np.where(varies, deviation, 1.0)}


def _scaled(signals: np.ndarray, learned: Arrays) -> np.ndarray:
    """(x - mean) / scale, if those were learned. A blank becomes 0."""
    if "mean" in learned:
        signals = ((signals - learned["mean"]) / learned["scale"]).clip(-LARGEST_VALUE, LARGEST_VALUE)
    if np.isnan(signals).any():
        signals = np.nan_to_num(signals)
    return signals.astype(np.float32, copy=False)
