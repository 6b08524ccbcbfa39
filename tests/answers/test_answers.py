"""The verdict of `model=auto`, calibrated probabilities, and explanations."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from command import EXAMPLE, SMALL
from scipy.special import softmax
from scipy.stats import binom

from gcn_runner.answers import intervals
from gcn_runner.targets.classification.measures import ACCURACY
from gcn_runner.targets.families import Categorical
from gcn_runner.targets.reliability import best_temperature

TOWNS = ("dataset=csv", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv")
QUICK_AUTO = ("model=auto", "train.epochs=60", "tune.trials=14")


@pytest.mark.parametrize("temperature", [0.4, 1.0, 3.0])
def test_the_temperature_that_made_the_labels_is_found(temperature):
    generator = np.random.default_rng(0)
    logits = 2 * generator.standard_normal((20_000, 4))
    labels = generator.multinomial(1, softmax(logits / temperature, axis=1))
    assert best_temperature(Categorical(), logits, labels.astype(float)) == pytest.approx(temperature, rel=0.05)


def test_the_interval_of_an_accuracy_is_the_binomial_one_however_many_runs_share_the_items():
    items = np.arange(400)
    run = intervals.Tested(items, np.eye(2)[(items < 100).astype(int)], np.zeros(400, int))
    for runs in (1, 5):
        interval = intervals.resampled(ACCURACY, [run] * runs, items).interval()
        assert [interval.low, interval.high] == pytest.approx(binom.ppf([0.025, 0.975], 400, 0.75) / 400, abs=0.008)


def test_small_draws_from_a_very_large_test_set_give_the_same_interval(monkeypatch):
    monkeypatch.setattr(intervals, "MOST_DRAWN", 400)
    items = np.arange(10_000)
    run = intervals.Tested(items, np.eye(2)[(items < 2500).astype(int)], np.zeros(10_000, int))
    interval = intervals.resampled(ACCURACY, [run], items).interval()
    expected = binom.ppf([0.025, 0.975], 10_000, 0.75) / 10_000
    assert [interval.low, interval.high] == pytest.approx(expected, abs=0.002)


def calibration_error(prediction):
    """As Guo et al. define it, from the user's own table."""
    table = pd.read_csv(prediction.folder / "predictions.csv").query("split == 'test'")
    confidence = table.filter(like="p_").max(axis=1)
    surplus = confidence - (table["label"] == table["true_label"])
    return surplus.groupby(np.minimum(confidence * 10 // 1, 9)).sum().abs().sum() / len(table)


def test_calibration_changes_no_answer_and_its_errors_are_those_of_the_predictions(gcn):
    words = (*SMALL, "dataset.nodes=1500", "dataset.features=600")
    plain, calibrated = gcn(*words), gcn(*words, "calibrate=true")
    before, after = (gcn("task=predict", f"source={run.folder}") for run in (plain, calibrated))
    assert [row["label"] for row in before.rows("predictions.csv")] == [
        row["label"] for row in after.rows("predictions.csv")
    ]
    record = calibrated.json()["calibration"]
    assert record["uncalibrated_error"] == pytest.approx(calibration_error(before), abs=2e-3)
    assert record["error"] == pytest.approx(calibration_error(after), abs=2e-3)
    assert record["error"] < record["uncalibrated_error"] / 2
    assert (calibrated.folder / "reliability.png").exists() and "calibration" not in plain.json()


def test_several_labels_keep_their_answers_when_they_are_calibrated(gcn):
    words = (*EXAMPLE[::2], EXAMPLE[1].replace("nodes.csv", "tourism.csv"), "dataset.features=[population,altitude_m]")
    words += ("problem=multilabel", "dataset.label=amenities", "train.epochs=20")
    runs = [gcn(*words, f"calibrate={choice}") for choice in ("false", "true")]
    before, after = (gcn("task=predict", f"source={run.folder}").rows("predictions.csv") for run in runs)
    assert [row["label"] for row in before] == [row["label"] for row in after]
    assert before[0]["p_market"] != after[0]["p_market"]


def plant(folder, label_of):
    """Every node has three neighbours and three columns. Returns the graph, and the nodes that have a `mill`."""
    generator = np.random.default_rng(0)
    graph = nx.random_regular_graph(3, 600, seed=0)
    nodes = pd.DataFrame({"id": range(600), "mill": (generator.random(600) < 0.2).astype(int)})
    nodes[["rain", "height"]] = generator.standard_normal((600, 2))
    mills = set(nodes["id"][nodes["mill"] == 1])
    nodes["label"] = [label_of(node, set(graph[node]), mills) for node in range(600)]
    nodes.to_csv(folder / "nodes.csv", index=False)
    nx.to_pandas_edgelist(graph).to_csv(folder / "edges.csv", index=False)
    return graph, mills


def is_next_to_a_mill(node, neighbours, mills):
    return "noisy" if neighbours & mills else "quiet"


def is_a_mill(node, neighbours, mills):
    return "noisy" if node in mills else "quiet"


@pytest.mark.parametrize("model", ["model=tuned_gcn model.layers=1 model.hidden=16 train.epochs=100", "model=trees"])
def test_an_explanation_finds_the_planted_cause(gcn, model):
    graph, mills = plant(gcn.folder, is_next_to_a_mill)
    node = next(node for node in sorted(graph) if node not in mills and len(set(graph[node]) & mills) == 1)
    (mill,) = set(graph[node]) & mills
    done = gcn("task=predict", f"source={gcn(*TOWNS, *model.split()).folder}", f"explain=[{node}]")

    causes = done.rows("explanations.csv")
    feature = next(row for row in causes if row["kind"].endswith("feature"))
    neighbour = next(row for row in causes if row["kind"].endswith("neighbour"))
    assert (feature["output"], feature["kind"], feature["name"]) == ("p_noisy", "neighbours' feature", "mill")
    assert neighbour["name"] == str(mill) and float(neighbour["effect"]) > 0.3
    assert done.rows("importance.csv")[0]["column"] == "mill"
    assert (done.folder / "explanation-1.png").exists()


def test_an_unknown_node_is_named(gcn):
    run = gcn(*EXAMPLE, "train.epochs=2")
    gcn.refuses("task=predict", f"source={run.folder}", "explain=nowhere", saying="'nowhere'")


@pytest.mark.parametrize(
    ("label_of", "words"), [(is_next_to_a_mill, "the chosen model is better"), (is_a_mill, "that the graph helps")]
)
def test_auto_ends_by_saying_whether_the_graph_helps(gcn, label_of, words):
    plant(gcn.folder, label_of)
    run = gcn(*TOWNS, *QUICK_AUTO)
    assert words in run.out.splitlines()[-2]
    stored = run.json()
    chosen = stored["verdict"]["chosen"]
    assert chosen["low"] <= chosen["score"] == pytest.approx(stored["test_roc_auc"]["mean"])
