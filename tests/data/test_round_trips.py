"""A random graph, written by each of networkx's and igraph's writers, is read back as that graph."""

import json
from dataclasses import dataclass

import igraph
import networkx as nx
import numpy as np
import pytest
from tables import dense, edges_of, labels_of, load, warnings_of

AWKWARD_CLASSES = ["plain", "R&D <1>", 'a "quote"', "Zoë ☃", "[x] # y", "it's", "&amp;", "1e3"]
SEEDS = range(3)


@dataclass
class RandomGraph:
    """It has repeated edges, loops, isolated and unlabelled nodes, blanks, and numbers of every size."""

    directed: bool
    names: list
    kinds: list
    features: np.ndarray
    pairs: list
    weights: list

    @classmethod
    def draw(cls, seed):
        rng = np.random.default_rng(seed)
        nodes = int(rng.integers(40, 60))
        edges = int(rng.integers(40, 100))
        kinds = [AWKWARD_CLASSES[node % len(AWKWARD_CLASSES)] for node in rng.permutation(nodes)]
        kinds[rng.integers(nodes)] = ""
        features = rng.normal(size=(nodes, 2)) * 10.0 ** rng.integers(-8, 18, size=(nodes, 2))
        features[rng.integers(nodes), 0] = np.nan
        weights = rng.integers(1, 4, size=edges) * 10.0 ** rng.integers(-7, 7, size=edges)
        return cls(
            directed=seed % 2 == 1,
            names=[f"né{node}" for node in range(nodes)],
            kinds=kinds,
            features=features,
            pairs=rng.integers(nodes, size=(edges, 2)).tolist(),
            weights=weights.tolist(),
        )

    def as_networkx(self):
        graph = nx.MultiDiGraph() if self.directed else nx.MultiGraph()
        for name, kind, (first, second) in zip(self.names, self.kinds, self.features.tolist(), strict=True):
            graph.add_node(name, kind=kind, first=first, second=second)
        for (source, target), weight in zip(self.pairs, self.weights, strict=True):
            graph.add_edge(self.names[source], self.names[target], weight=weight)
        return graph

    def as_igraph(self):
        graph = igraph.Graph(len(self.names), self.pairs, directed=self.directed)
        graph.vs["name"] = self.names
        graph.vs["kind"] = self.kinds
        graph.vs["first"] = self.features[:, 0].tolist()
        graph.vs["second"] = self.features[:, 1].tolist()
        graph.es["weight"] = self.weights
        return graph

    def edges_between(self, ids):
        """The largest weight of each pair."""
        edges = {}
        for (source, target), weight in zip(self.pairs, self.weights, strict=True):
            pair = tuple(sorted((ids[source], ids[target])))
            edges[pair] = max(weight, edges.get(pair, 0))
        return edges

    def assert_is(self, graph, ids):
        assert graph.ids == ids
        assert labels_of(graph) == [kind or None for kind in self.kinds]
        assert edges_of(graph) == pytest.approx(self.edges_between(ids), rel=1e-6)
        np.testing.assert_allclose(dense(graph.features), np.nan_to_num(self.features), rtol=1e-6)
        assert warnings_of(graph) == []


def write_node_link(graph, path):
    path.write_text(json.dumps(nx.node_link_data(graph)))


NETWORKX_WRITERS = {
    "g.graphml": nx.write_graphml,
    "named.graphml": lambda graph, path: nx.write_graphml(graph, path, named_key_ids=True, prettyprint=False),
    "g.graphml.gz": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "old.gexf": lambda graph, path: nx.write_gexf(graph, path, version="1.1draft"),
    "g.gml": nx.write_gml,
    "g.json": write_node_link,
}
# With each writer, the form of the ids that it gives the nodes.
IGRAPH_WRITERS = {
    "g.graphml": (igraph.Graph.write_graphml, "n{}"),
    "g.graphml.gz": (igraph.Graph.write_graphmlz, "n{}"),
    "g.gml": (igraph.Graph.write_gml, "{}"),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", NETWORKX_WRITERS)
def test_what_networkx_writes_is_read_back(tmp_path, name, seed):
    original = RandomGraph.draw(seed)
    NETWORKX_WRITERS[name](original.as_networkx(), tmp_path / name)
    graph = load("file", tmp_path, path=tmp_path / name, label="kind", scaling="none")
    original.assert_is(graph, original.names)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", IGRAPH_WRITERS)
def test_what_igraph_writes_is_read_back(tmp_path, name, seed):
    original = RandomGraph.draw(seed)
    write, id_form = IGRAPH_WRITERS[name]
    write(original.as_igraph(), str(tmp_path / name))
    graph = load("file", tmp_path, path=tmp_path / name, label="kind", scaling="none")
    original.assert_is(graph, [id_form.format(node) for node in range(len(original.names))])


# Writers of edges alone, each with whether it keeps the weights.
EDGE_WRITERS = {
    "networkx.edgelist": (lambda original, path: nx.write_edgelist(original.as_networkx(), path), True),
    "networkx.txt": (lambda original, path: nx.write_weighted_edgelist(original.as_networkx(), path), True),
    "networkx.adjlist": (lambda original, path: nx.write_adjlist(original.as_networkx(), path), False),
    "igraph.ncol": (lambda original, path: original.as_igraph().write_ncol(str(path)), True),
    "igraph.edgelist": (lambda original, path: original.as_igraph().write_edgelist(str(path)), False),
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", EDGE_WRITERS)
def test_written_edges_are_read_back_beside_a_node_table(tmp_path, name, seed):
    original = RandomGraph.draw(seed)
    original.names = [str(node) for node in range(len(original.names))]
    write, keeps_weights = EDGE_WRITERS[name]
    write(original, tmp_path / name)
    (tmp_path / "nodes.csv").write_text(
        "\n".join(["id,label", *(f"{node},{int(node) % 2}" for node in original.names)])
    )
    graph = load("csv", tmp_path, nodes=tmp_path / "nodes.csv", edges=tmp_path / name)
    expected = original.edges_between(original.names)
    if not keeps_weights:
        expected = dict.fromkeys(expected, 1)
    assert edges_of(graph) == pytest.approx(expected, rel=1e-6)
