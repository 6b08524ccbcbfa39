"""Numbers and several labels, from a user's table to predictions."""

import shutil

import numpy as np
import pytest
import torch
from command import ROOT, rows
from graphs import data
from sklearn import metrics

import gcn_runner

TOURISM = ROOT / "docs/example/tourism.csv"
TOWNS = (
    "dataset=csv",
    f"dataset.nodes={TOURISM}",
    f"dataset.edges={ROOT}/docs/example/edges.csv",
    "dataset.features=[population,altitude_m,growth_pct]",
)
NUMBERS = (*TOWNS, "problem=regression", "dataset.label=[visitors,rent]", "problem.scale=log")
LABELS = (*TOWNS, "problem=multilabel", "dataset.label=amenities")
MODELS = ["cheb", "spectral", "gpr", "jacobi", "gcn2", "dagnn", "grand", "tuned_gcn", "gat"]


def rows_of_test_nodes(prediction):
    return [row for row in prediction.rows("predictions.csv") if row["split"] == "test"]


def columns(table, *headings):
    return np.array([[float(row[heading]) for heading in headings] for row in table])


def test_numbers_come_back_in_the_users_units_and_score_as_scikit_learn_says(gcn):
    run = gcn(*NUMBERS, "train=best_val", "model.bias=true")
    stored = run.json()
    assert "training mean R²" in run.out and (run.folder / "predicted.png").exists()
    assert stored["test_r2"]["mean"] > 0.5 > 0 >= stored["baselines"]["training mean"]["test_r2"]

    table = rows_of_test_nodes(gcn("task=predict", f"source={shutil.move(run.folder, gcn.folder / 'moved')}"))
    visitors = {row["id"]: row["visitors"] for row in rows(TOURISM)}
    assert all(row["true_visitors"] == visitors[row["id"]] for row in table)
    true = np.log1p(columns(table, "true_visitors", "true_rent"))
    predicted = np.log1p(columns(table, "predicted_visitors", "predicted_rent"))
    assert stored["test_r2"]["mean"] == pytest.approx(metrics.r2_score(true, predicted), abs=1e-5)
    assert stored["test_mae"]["mean"] == pytest.approx(metrics.mean_absolute_error(true, predicted), abs=1e-5)


def test_several_labels_are_predicted_by_their_thresholds_and_score_as_scikit_learn_says(gcn):
    run = gcn(*LABELS, "train=best_val", "model.bias=true")
    stored = run.json()
    assert stored["test_roc_auc"]["mean"] > 0.75 and "commonest labels ROC-AUC 50.0%" in run.out

    table = rows_of_test_nodes(gcn("task=predict", f"source={run.folder}", "embeddings=true"))
    names = list(stored["per_label"])
    true = [[name in row["true_label"].split(";") for name in names] for row in table]
    predicted = [[name in row["label"].split(";") for name in names] for row in table]
    probabilities = columns(table, *(f"p_{name}" for name in names))
    assert stored["test_micro_f1"]["mean"] == pytest.approx(metrics.f1_score(true, predicted, average="micro"))
    assert stored["test_roc_auc"]["mean"] == pytest.approx(metrics.roc_auc_score(true, probabilities))
    assert not np.array_equal(predicted, probabilities > 0.5)


@pytest.mark.parametrize(("words", "key"), [(NUMBERS, "test_rmse"), (LABELS, "test_ap")], ids=["numbers", "labels"])
def test_every_kind_of_model_sweeps_and_resumes(gcn, words, key):
    sweep = ("-m", *words, f"model={','.join(MODELS)}", "train.epochs=3", "runs=2")
    folder = gcn(*sweep).folder
    assert [row["status"] for row in rows(folder / "summary.csv")] == ["ok"] * len(MODELS)
    assert all(key in path.read_text() for path in folder.glob("*/metrics.json"))
    assert gcn(*sweep, f"resume={folder}").err.count("already done") == len(MODELS)


def test_a_search_and_a_table_prefer_the_lower_error(gcn):
    words = (*NUMBERS, "train=best_val", "train.monitor=mae", "train.epochs=20")
    search = gcn(*words, "tune=quick", "tune.trials=5")
    best = min(search.rows("trials.csv"), key=lambda trial: float(trial["val_mae"]))
    assert search.json()["tuning"]["chosen"]["train.lr"] == float(best["train.lr"])

    errors = [float(row["val_mae_mean"]) for row in gcn("-m", *words, "train.lr=0,0.02").rows()]
    assert errors[0] < errors[1]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ((*NUMBERS, "train.class_weight=balanced"), "numbers have none"),
        ((*NUMBERS, "train.monitor=acc"), "Choose from r2, mae"),
        ((*LABELS, "split=balanced"), "each class"),
        ((*TOWNS, "dataset.label=visitors"), "problem=regression"),
        ((*TOWNS, "dataset.label=amenities"), "problem=multilabel"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_reason(gcn, words, reason):
    gcn.refuses(*words, saying=reason)


def test_numbers_are_not_counted_as_classes(gcn):
    out = gcn("task=describe", *TOWNS, "problem=regression", "dataset.label=rent").out
    assert "1 number to predict" in out
    assert "classes" not in out


def test_a_heavy_tail_gets_the_offer_of_the_log_scale(gcn):
    words = ("task=describe", *TOWNS, "problem=regression")
    assert "problem.scale=log" in gcn(*words, "dataset.label=visitors").out
    assert "problem.scale=log" not in gcn(*words, "dataset.label=rent").out


@pytest.mark.parametrize("problem", ["regression", "multilabel"])
def test_scrambled_test_labels_change_no_choice_and_no_prediction(problem):
    graph = data()
    graph.y = graph.x[:, :3] * 100 if problem == "regression" else (graph.x[:, :3] > 1).long()
    part = torch.arange(90) // 30
    graph.train_mask, graph.val_mask, graph.test_mask = (part == number for number in range(3))
    scrambled = graph.clone()
    scrambled.y[graph.test_mask] = 1 - graph.y[graph.test_mask].flip(0)

    words = (f"problem={problem}", "train=best_val", "train.epochs=15", "tune=quick", "tune.trials=3")
    first, second = (gcn_runner.train(version, *words) for version in (graph, scrambled))
    assert first.metrics["tuning"] == second.metrics["tuning"]
    np.testing.assert_array_equal(first.predictions, second.predictions)
    for key, value in first.metrics["runs"][0].items():
        assert (second.metrics["runs"][0][key] != value) == key.startswith("test_"), key
