"""Links, from a user's edges to new ones."""

import shutil
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import torch
from command import EXAMPLE, ROOT, rows
from sklearn import metrics
from torch_geometric.data import Data
from torch_geometric.utils import from_networkx

import gcn_runner

EDGES = ROOT / "docs/example/edges.csv"
LINKS = (*EXAMPLE, "problem=links")
MODELS = ["gae", "vgae", "ncn", "gcn", "cheb", "heat", "gpr", "jacobi", "gcn2", "dagnn", "grand", "tuned_gcn", "sage"]


def known_edges():
    return {frozenset(list(row.values())[:2]) for row in rows(EDGES)}


def stored_split(run):
    """Each part as rows of two node numbers."""
    from safetensors.numpy import load_file

    constants = load_file(run / "constants.safetensors")
    nodes = gcn_runner.open(run).metrics["data"]["nodes"]
    return {part: np.column_stack(divmod(constants[f"{part}.0"], nodes)) for part in ("train", "val", "test")}


def communities():
    graph = from_networkx(nx.planted_partition_graph(8, 15, 0.5, 0.01, seed=0))
    return Data(torch.randn(120, 6, generator=torch.Generator().manual_seed(0)), graph.edge_index)


@pytest.mark.parametrize("model", ["gae", "vgae", "ncn"])
def test_scores_are_those_of_scikit_learn_and_networkx_with_the_held_out_edges_hidden(tmp_path, model):
    graph = communities()
    words = ("problem=links", "train.epochs=10", "split.train=0.6", "split.val=0.1")
    result = gcn_runner.train(graph, *words, model=model, output=tmp_path)
    split = stored_split(tmp_path)
    edges = set(map(tuple, graph.edge_index.T.tolist()))
    is_edge = np.array([pair in edges for pair in map(tuple, split["test"].tolist())])
    assert is_edge.mean() == 0.5

    training_graph = Data(graph.x, torch.tensor(split["train"].T))
    logits = result.links(split["test"], data=training_graph)["logit"]
    hundredth_non_edge = np.sort(logits[~is_edge])[-100]
    scores = result.metrics["runs"][0]
    assert scores["test_roc_auc"] == pytest.approx(metrics.roc_auc_score(is_edge, logits), abs=1e-3)
    assert scores["test_ap"] == pytest.approx(metrics.average_precision_score(is_edge, logits), abs=1e-3)
    assert scores["test_hits"] == pytest.approx(np.mean(logits[is_edge] > hundredth_non_edge))

    seen = nx.empty_graph(120)
    seen.add_edges_from(split["train"].tolist())
    adamic_adar = [round(score, 5) for *_, score in nx.adamic_adar_index(seen, split["test"].tolist())]
    stored = result.metrics["baselines"]["Adamic-Adar"]["test_roc_auc"]
    assert stored == pytest.approx(metrics.roc_auc_score(is_edge, adamic_adar), abs=1e-3)


@pytest.mark.parametrize("model", ["gae", "ncn", "cheb", "heat model.method=exact", "sage"])
def test_on_a_random_graph_no_model_beats_chance(model):
    """A held-out edge that any part of training could see would show here. The standard error is 0.012."""
    graph = from_networkx(nx.gnm_random_graph(400, 2400, seed=0))
    graph.x = torch.randn(400, 16, generator=torch.Generator().manual_seed(0))
    words = ("problem=links", "train.epochs=15", "split.train=0.45", "split.val=0.05", *f"model={model}".split())
    assert gcn_runner.train(graph, *words).metrics["test_roc_auc"]["mean"] == pytest.approx(0.5, abs=0.04)


def test_a_graph_with_communities_needs_neither_features_nor_labels():
    edges = nx.planted_partition_graph(8, 15, 0.5, 0.01, seed=0).edges
    result = gcn_runner.train(nx.Graph(edges), problem="links", model="gae")
    assert result.metrics["test_roc_auc"]["mean"] > 0.8
    assert result.predictions.shape == (120, len(result.classes)) == (120, 16)


def test_each_node_gets_its_best_new_links_and_a_file_of_pairs_gets_the_same_scores(gcn):
    run = shutil.move(gcn(*LINKS, "model=gae", "train.epochs=30").folder, gcn.folder / "moved")
    done = gcn("task=predict", f"source={run}", "top=3", "embeddings=true")
    best = done.rows("predictions.csv")
    assert len(best) == 3 * 150 and "do not" not in done.err and "not the predictions" not in done.err

    embeddings = {row.pop("id"): np.array(list(row.values()), float) for row in done.rows("embeddings.csv")}
    new_pairs = set(map(frozenset, combinations(embeddings, 2))) - known_edges()
    of_first = [other for other in embeddings if frozenset(("town-1", other)) in new_pairs]
    of_first.sort(key=lambda other: -embeddings["town-1"] @ embeddings[other])
    assert [row["target"] for row in best if row["source"] == "town-1"] == of_first[:3]
    assert {frozenset((row["source"], row["target"])) for row in best} <= new_pairs

    edge = sorted(min(known_edges(), key=sorted))
    (gcn.folder / "pairs.csv").write_text(f"Source;Target\n{best[0]['target']};{best[0]['source']}\n\n{';'.join(edge)}")
    scored = gcn("task=predict", f"source={run}", "pairs=pairs.csv").rows("predictions.csv")
    assert [row["known"] for row in scored] == ["no", "yes"]
    assert float(scored[0]["score"]) == pytest.approx(float(best[0]["score"]))

    (gcn.folder / "pairs.csv").write_text("source,target\ntown-1,town-2\ntown-1,nowhere\n")
    gcn.refuses("task=predict", f"source={run}", "pairs=pairs.csv", saying="line 3: 'nowhere' is not a node")


def test_every_kind_of_model_sweeps_on_the_same_pairs_and_resumes(gcn):
    sweep = ("-m", *LINKS, f"model={','.join(MODELS)}", "train.epochs=2", "runs=2")
    done = gcn(*sweep)
    assert [row["status"] for row in done.rows()] == ["ok"] * len(MODELS)
    assert "checkpoint" not in done.err
    hashes = {gcn_runner.open(run.parent).metrics["split"]["hash"] for run in done.folder.glob("*/metrics.json")}
    assert len(hashes) == 1
    assert gcn(*sweep, f"resume={done.folder}").err.count("already done") == len(MODELS)


def test_auto_searches_links_from_an_edge_file_alone_and_predicts(gcn):
    run = gcn("dataset=csv", f"dataset.edges={EDGES}", "problem=links", "model=auto", "train.epochs=4", "tune.trials=9")
    assert "failed" not in run.err and "test pairs" in run.out and "Adamic-Adar" in run.out
    again = gcn("task=predict", f"source={run.folder}", "embeddings=true").json("prediction.json")
    assert again["test_roc_auc"] == pytest.approx(run.json()["test_roc_auc"])


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ((*EXAMPLE, "model=gae"), "Add problem=links"),
        (("dataset=csv", f"dataset.edges={EDGES}"), "problem=links"),
        ((*LINKS, "train.class_weight=balanced"), "weigh alike"),
        ((*LINKS, "split=random"), "divides edges"),
        ((*LINKS, "train.monitor=hits"), "needs 100 non-edges"),
        ((*LINKS, "model=lp"), "no node has a label"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_reason(gcn, words, reason):
    gcn.refuses(*words, saying=reason)


def test_the_preset_sets_our_scores_beside_the_published_ones(gcn, planetoid_dir):
    (row,) = gcn("experiment=links", "dataset=cora", "model=vgae", "split.count=2").rows("links.csv")
    assert float(row["published_roc_auc"]) == 0.914
    assert float(row["test_roc_auc"]) == pytest.approx(0.914, abs=0.03)  # a split's deviation is about 0.01
