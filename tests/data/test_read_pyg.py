"""PyG's data sets by name, and graphs that are passed from Python."""

import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from tables import CLASSES, dense, edges_of, labels_of, load, noted, refused, standardized, warnings_of
from torch_geometric.data import Data, HeteroData

from gcn_runner.data.readers.in_memory import adjacency_of, from_python
from gcn_runner.data.readers.pyg_data import from_pyg, to_pyg


def data(**changes):
    x = torch.tensor([[-1.0], [2], [4], [8]])
    ends = torch.tensor([[0, 1, 2], [1, 0, 1]])
    return Data(**{"x": x, "edge_index": ends, "y": torch.tensor([3, 5, 3, -1]), **changes})


def test_a_data_object_is_read_and_left_unchanged():
    masks = {
        "train_mask": torch.eye(4, dtype=torch.bool)[:, :2],
        "test_mask": torch.tensor([0, 0, 1, 1]) == 1,
    }
    given = data(edge_weight=torch.tensor([1.0, 2, 3]), **masks)
    before = given.clone()
    graph = from_pyg(given, "mine", CLASSES)
    assert (graph.name, labels_of(graph)) == ("mine", ["3", "5", "3", None])
    assert edges_of(graph) == {(0, 1): 2, (1, 2): 3}
    assert [(s.train.tolist(), s.test.tolist()) for s in graph.splits] == [([0], [2]), ([1], [2])]
    np.testing.assert_allclose(graph.features[:, 0], standardized([-1, 2, 4, 8]), atol=1e-6)
    assert all(torch.equal(given[key], value) for key, value in before)


@pytest.mark.parametrize(
    "changes",
    [
        {"x": data().x.bfloat16()},
        {"x": data().x.double().requires_grad_()},
        {"x": data().x.to_sparse()},
        {"y": data().y[:, None]},
        {
            "edge_index": None,
            "adj_t": torch.tensor([[0.0, 1, 0, 0], [0, 0, 1, 0], [0] * 4, [0] * 4]).to_sparse(),
        },
    ],
)
def test_other_forms_of_the_tensors_give_the_same_graph(changes):
    assert from_pyg(data(**changes), "mine", CLASSES).hash == from_pyg(data(), "mine", CLASSES).hash


@pytest.mark.filterwarnings("error")
def test_without_features_a_last_isolated_node_is_kept():
    assert (dense(from_pyg(data(x=None), "mine", CLASSES).features) == np.eye(4)).all()


def test_edge_attr_is_not_taken_for_weights():
    graph = from_pyg(data(edge_attr=torch.full((3, 1), 7.0)), "mine", CLASSES)
    assert set(edges_of(graph).values()) == {1} and noted(graph, "edge_attr is not used")


def test_a_saved_encoding_overrides_the_scaling_and_needs_no_labels():
    encoding = from_pyg(data(), "mine", CLASSES, "none").treatment
    graph = from_pyg(data(y=None), "new", CLASSES, "standard", encoding)
    assert graph.features[:, 0].tolist() == [-1, 2, 4, 8] and graph.label_names == ()


@pytest.mark.parametrize(
    ("given", "phrase"),
    [
        (HeteroData(), "to_homogeneous"),
        ([data()], "one PyG Data"),
        (data(y=None), "no labels"),
        (data(y=torch.tensor([1])), "each of the 4 nodes"),
        (data(edge_index=data().edge_index.T), "data.edge_index has shape [3, 2]"),
        (data(edge_weight=torch.tensor([1, torch.inf, 1])), "the weight is inf"),
    ],
)
def test_a_bad_object_is_refused(given, phrase):
    with refused(phrase):
        from_pyg(given, "mine", CLASSES)


@pytest.mark.parametrize("form", [np.array, sp.coo_array, sp.csr_matrix, torch.from_numpy, np.ndarray.tolist])
def test_an_adjacency_matrix_is_symmetrized_in_float64(form):
    assert adjacency_of(form(np.array([[0, 0.1], [0, 2]]))).toarray().tolist() == [[0, 0.1], [0.1, 2]]


def test_the_adjacency_of_a_data_object_needs_no_labels():
    assert adjacency_of(data(y=None)).sum(axis=0).tolist() == [1, 2, 1, 0]
    with refused("square"):
        adjacency_of(np.ones((2, 3)))


def test_the_adjacency_of_a_networkx_graph_keeps_the_order_of_its_nodes():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from("cab")
    graph.add_edges_from([("a", "c", {"weight": 0.1}), ("c", "a", {"weight": 0.05}), ("a", "b")])
    assert adjacency_of(graph).toarray().tolist() == [[0, 0.1, 0], [0.1, 0, 1], [0, 1, 0]]


def test_karate_club_by_name(tmp_path):
    graph = load("pyg", tmp_path, cls="karateclub")
    assert (graph.name, graph.nodes, graph.facts["edges"], len(graph.label_names)) == ("KarateClub", 34, 78, 4)
    assert (len(graph.splits[0].train), len(graph.splits[0].test)) == (4, 30)


def test_a_random_data_set_is_the_same_each_time_and_leaves_the_generators_alone(tmp_path):
    settings = {"cls": "FakeDataset", "args": {"avg_num_nodes": 50, "num_channels": 5, "num_classes": 3}}
    first = load("pyg", tmp_path, **settings)
    torch.rand(1)
    state = torch.get_rng_state()
    assert load("pyg", tmp_path, **settings).hash == first.hash and first.features.shape[1] == 5
    assert torch.equal(torch.get_rng_state(), state)


def test_a_data_set_with_files_finds_them_under_data_dir(tmp_path, capsys):
    raw = tmp_path / "HeterophilousGraphDataset" / "tolokers" / "raw"
    raw.mkdir(parents=True)
    masks = {f"{part}_masks": np.eye(3, dtype=bool)[[i]] for i, part in enumerate(("train", "val", "test"))}
    np.savez(raw / "tolokers.npz", edges=[[0, 2]], node_features=np.eye(3), node_labels=[0, 1, 0], **masks)
    graph = load("pyg", tmp_path, cls="HeterophilousGraphDataset", args={"name": "tolokers"})
    assert edges_of(graph) == {(0, 2): 1} and graph.splits[0].val.tolist() == [1]
    assert capsys.readouterr().out == ""


def test_a_data_set_may_read_plain_arrays_but_not_pickled_ones(tmp_path):
    def lastfm(root, features):
        (root / "raw").mkdir(parents=True)
        np.savez(root / "raw" / "lastfm_asia.npz", edges=[[0, 1]], features=features, target=[0, 1])
        return load("pyg", tmp_path, cls="LastFMAsia", args={"root": str(root)})

    assert lastfm(tmp_path / "plain", np.eye(2)).nodes == 2
    with refused("LastFMAsia loads a pickled file"):
        lastfm(tmp_path / "pickled", np.eye(2, dtype=object))
    assert pickle.loads(pickle.dumps(np.int64(3))) == 3


def test_planetoid_is_read_from_checked_files(tmp_path, planetoid_dir):
    graph = load("pyg", tmp_path, cls="Planetoid", args={"name": "Cora", "root": str(planetoid_dir)})
    assert (graph.nodes, graph.facts["edges"], len(graph.splits[0].train)) == (2708, 5278, 140)
    assert graph.treatment == {"kind": "rows", "width": 1433}


def test_planetoid_files_with_another_checksum_are_not_unpickled(tmp_path):
    for ending in ("x", "y", "tx", "ty", "allx", "ally", "graph", "test.index"):
        (tmp_path / f"ind.cora.{ending}").write_text("<html>")
    with refused("checksum"):
        load("pyg", tmp_path, cls="Planetoid", args={"name": "Cora"})


@pytest.mark.parametrize(
    ("cls", "args", "phrase"),
    [
        (None, {}, "dataset.cls"),
        ("KarateKlub", {}, "Did you mean KarateClub"),
        ("pathlib.Path", {}, "has no class"),
        ("KarateClub", {"size": 3}, "It takes transform"),
        ("Amazon", {}, "'name'"),
        ("FakeDataset", {"num_graphs": 2, "avg_num_nodes": 20}, "has 2 graphs"),
        ("FakeDataset", {"task": "edge"}, "PyG could not load FakeDataset"),
        ("FakeHeteroDataset", {"avg_num_nodes": 20}, "several types of node"),
        ("CornellTemporalHyperGraphDataset", {}, "Hypergraphs"),
        ("Planetoid", {}, "needs a name"),
    ],
)
def test_a_bad_name_or_argument_is_refused(tmp_path, cls, args, phrase):
    with refused(phrase):
        load("pyg", tmp_path, cls=cls, args=args)


def test_a_graph_goes_to_pyg_and_back():
    masks = {"train_mask": torch.eye(4).bool()[:, :2], "test_mask": torch.tensor([0, 0, 1, 0]).bool()}
    graph = from_python(
        data(edge_weight=torch.tensor([1.0, 2, 3]), y=torch.tensor([0, 1, 0, -1]), **masks), "mine", CLASSES
    )
    exported = to_pyg(graph)
    assert exported.validate()
    assert exported.is_undirected()
    assert torch.equal(exported.train_mask, masks["train_mask"])
    assert from_python(exported, "mine", CLASSES, "none").hash == graph.hash
    assert to_pyg(from_python(data(), "mine", CLASSES)).edge_weight is None


def test_what_from_networkx_leaves_is_used_or_named():
    graph = from_pyg(data(x=None, weight=torch.tensor([1, 2, 3]), height=torch.ones(4)), "mine", CLASSES)
    assert edges_of(graph) == {(0, 1): 2, (1, 2): 3} and "height is not used" in warnings_of(graph)[0]
