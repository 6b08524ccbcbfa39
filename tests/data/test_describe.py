import networkx as nx
import numpy as np
import pytest
from tables import CASES, load

from gcn_runner.targets.classification.description import describe


def label_facts(graph):
    facts, _ = describe(graph.adjacency, graph.labels, graph.label_names)
    return facts


def test_homophily_and_class_sizes_agree_with_networkx(tmp_path):
    path = CASES / "graphml" / "graph.graphml"
    facts = label_facts(load("file", tmp_path, path=path, label="group"))
    mixing = nx.attribute_mixing_matrix(nx.read_graphml(path), "group")
    assert facts["class_sizes"] == {"blue": 16, "green": 16, "red": 16}
    assert facts["homophily"] == pytest.approx(np.trace(mixing))
    assert facts["chance_homophily"] == pytest.approx((mixing @ mixing).sum())
    assert label_facts(load("file", tmp_path, labelled=False, path=path))["homophily"] is None


def test_a_graph_without_labels_has_a_spectrum(gcn):
    files = (f"dataset.{name}={CASES / 'unlabelled' / name}.csv" for name in ("nodes", "edges"))
    assert "λmax is 1.65226, and 1.39926 with self-loops" in gcn("task=spectrum", "dataset=csv", *files).out
