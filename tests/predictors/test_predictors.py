"""What holds for every predictor that is no network, and for Correct and Smooth."""

import logging
from functools import cache

import pytest
import torch
from command import EXAMPLE, ROOT, SMALL
from numpy.testing import assert_allclose, assert_array_equal
from villages import PROBLEMS, village

import gcn_runner
from gcn_runner import UserError, train

MODELS = {
    "trees": ("model=trees", "train.epochs=20", "train.lr=0.2"),
    "lp": ("model=lp",),
    "ica": ("model=ica",),
    "smooth": ("model=mlp", "train.epochs=20", "model.smooth=true"),
}
MAIN_SCORE = {"classification": "test_acc", "regression": "test_r2", "multilabel": "test_roc_auc"}
each_model = pytest.mark.parametrize("model", MODELS)
each_problem = pytest.mark.parametrize("problem", PROBLEMS)


@cache
def trained(model, problem):
    return train(village(problem), *MODELS[model], problem=problem)


@cache
def score_without_the_graph(problem):
    result = train(village(problem), "train.epochs=20", "train.lr=0.2", model="flat_trees", problem=problem)
    return result.metrics[MAIN_SCORE[problem]]["mean"]


@each_model
@each_problem
def test_the_neighbours_lift_it_above_trees_without_them(model, problem):
    assert trained(model, problem).metrics[MAIN_SCORE[problem]]["mean"] > score_without_the_graph(problem) + 0.1


@each_model
@each_problem
def test_no_test_label_reaches_it(model, problem):
    scrambled = village(problem)
    scrambled.y[scrambled.test_mask] = scrambled.y[scrambled.test_mask].roll(1, dims=0)
    ours = trained(model, problem)
    blind = train(scrambled, *MODELS[model], problem=problem)
    assert_array_equal(blind.predictions, ours.predictions)
    assert blind.metrics[MAIN_SCORE[problem]]["mean"] < ours.metrics[MAIN_SCORE[problem]]["mean"] - 0.1


@each_model
def test_a_seed_is_the_same_alone_and_among_others_on_any_threads(model):
    many = train(village(), *MODELS[model], "device.threads=2", runs=3)
    alone = train(village(), *MODELS[model], "device.threads=1", seed=2)
    assert many.metrics["runs"][2] == alone.metrics["runs"][0]


@each_model
def test_a_stored_run_predicts_as_it_did(model, tmp_path, caplog):
    graph = village("regression")
    result = train(graph, *MODELS[model], "split=fraction", "split.count=2", problem="regression", output=tmp_path)
    assert "checkpoint" not in caplog.text
    graph.y = None
    assert_array_equal(gcn_runner.open(tmp_path).predict(graph), result.predictions)


def test_on_other_nodes_the_training_labels_are_left_out(caplog):
    other = village(seed=1)
    with pytest.raises(UserError, match="Train on the new graph"):
        trained("lp", "classification").predict(other)
    for model in ("trees", "ica"):
        guesses = trained(model, "classification").predict(other).argmax(axis=1)
        assert (guesses == other.y.numpy()).mean() > 0.65

    with caplog.at_level(logging.WARNING):
        unsmoothed = trained("smooth", "classification").predict(other)
    assert "Correct and Smooth is left out" in caplog.text
    assert_array_equal(unsmoothed, train(village(), "train.epochs=20", model="mlp").predict(other))


def test_the_training_labels_are_found_by_id_on_a_graph_that_has_grown(gcn):
    header, *rows = (ROOT / "docs/example/nodes.csv").read_text().splitlines()
    (gcn.folder / "grown.csv").write_text("\n".join([header, "town-0,,900,10,0.1,rock", *rows]))
    source = f"source={gcn(*EXAMPLE, 'model=lp').folder}"
    as_trained = gcn("task=predict", source).rows("predictions.csv")
    added, *others = gcn("task=predict", source, *EXAMPLE, "dataset.nodes=grown.csv").rows("predictions.csv")
    assert added["id"] == "town-0"
    assert [row["label"] for row in others] == [row["label"] for row in as_trained]


def test_they_are_swept_tuned_resumed_and_reported(gcn):
    words = ("-m", *SMALL, "model=trees,lp,ica", "model.smooth=true", "tune=quick", "tune.trials=2", "train.epochs=4")
    words = [word for word in words if word != "train.epochs=25"]
    sweep = gcn(*words)
    assert sorted(row["model"] for row in sweep.rows()) == ["ica", "lp", "trees"]
    stamps = {path: path.stat().st_mtime_ns for path in sweep.folder.glob("*/metrics.json")}
    gcn(*words, f"resume={sweep.folder}")
    assert stamps == {path: path.stat().st_mtime_ns for path in sweep.folder.glob("*/metrics.json")}
    assert len(gcn("task=report", f"source={sweep.folder}").rows()) == 3


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("model=lp task=timing", "training steps of a network"),
        ("model=lp K=0", "K=1 or more"),
        ("model=trees train.lr=0", "no tree would count"),
        ("model=trees model.leaves=1", "model.leaves"),
        ("model=gcn model.predictor=forest", "Choose from network, trees, lp, ica"),
        ("model=lp model.smooth=true split=fraction split.val=0", "chooses on validation nodes"),
    ],
)
def test_refusals(gcn, words, reason):
    gcn.refuses("dataset=sbm", "dataset.nodes=100", *words.split(), saying=reason)


def test_signals_suit_only_the_trees_without_the_graph(gcn):
    rows = [f"{label},{label + row / 100},{row % 3},{row % 5}" for row in range(30) for label in (0, 1)]
    (gcn.folder / "signals.csv").write_text("\n".join(["label,a,b,c", *rows]))
    (gcn.folder / "edges.csv").write_text("source,target\na,b\nb,c\n")
    words = ("dataset=signals", "dataset.signals=signals.csv", "dataset.edges=edges.csv")
    run = gcn(*words, "model=trees", "train.epochs=20")
    assert run.json()["test_acc"]["mean"] == 1
    assert gcn("task=predict", f"source={run.folder}").json("prediction.json")["test_acc"]["mean"] == 1
    gcn.refuses(*words, "model=ica", saying="labels for whole signals")
    gcn.refuses(*words, "model=mlp", "model.smooth=true", saying="labels for whole signals")


def test_a_networks_setting_is_warned_of(caplog):
    train(village(), "model.hidden=8", "train.lr=0.1", "model.alpha=0.2", model="lp")
    warned = [record.getMessage().partition("=")[0] for record in caplog.records if "no effect" in record.getMessage()]
    assert warned == ["model.hidden", "train.lr"]


@pytest.mark.parametrize("model", ["trees", "ica"])
def test_balanced_weights_give_every_class_an_even_chance_where_nothing_is_known(model):
    graph = village()
    graph.x = torch.zeros_like(graph.x)
    graph.edge_index = graph.edge_index[:, :0]
    graph.y = (torch.arange(graph.num_nodes) % 5 == 0).long()
    assert_allclose(train(graph, model=model).probabilities[:, 1], 0.2, atol=1e-3)
    assert_allclose(train(graph, "train.class_weight=balanced", model=model).probabilities, 0.5, atol=1e-3)


@pytest.mark.parametrize("model", ["gcn", "sage"])
def test_an_untrained_network_gives_each_label_its_share_of_the_training_nodes(model):
    graph = village("multilabel")
    graph.x = torch.zeros_like(graph.x)
    shares = graph.y[graph.train_mask].float().mean(0).numpy()
    result = train(graph, "train.epochs=1", "train.lr=0", model=model, problem="multilabel")
    assert_allclose(result.predictions.mean(axis=0), shares, atol=0.1)
    assert shares.max() - shares.min() > 0.25
