"""Ensembles, and a search for each split."""

import shlex
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from command import ROOT, SMALL, rows
from graphs import masked_data
from torch.nn.functional import cross_entropy

import gcn_runner
from gcn_runner.assembly.ensembling import Ensembling, Member
from gcn_runner.assembly.inputs import training_graph
from gcn_runner.data.features import can_rescale, rescaled
from gcn_runner.tasks.train import assemble
from gcn_runner.words import dataset_settings

AUTO = (*SMALL[:3], "dataset.homophily=0.5", "model=auto", "train.epochs=12", "tune.trials=16", "runs=2")
EACH_SPLIT = ("tune=quick", "tune.trials=3", "train.epochs=8", "tune.each_split=true")


def probabilities(prediction):
    table = prediction.rows("predictions.csv")
    return np.array([[float(cell) for name, cell in row.items() if name.startswith("p_")] for row in table])


def command_in(text):
    (line,) = [line for line in text.split("\n") if line.startswith("  gcn-run ")]
    return shlex.split(line)[1:]


def test_an_ensemble_is_shown_beside_its_best_model_and_is_moved_and_used_like_any_run(gcn):
    run = gcn(*AUTO)
    stored = run.json()
    weights = [float(trial["weight"]) for trial in run.rows("trials.csv") if trial["weight"]]
    assert len(weights) > 1 and sorted(weights) == sorted(stored["tuning"]["ensemble"].values())
    assert "an ensemble" in run.out and "the best single model alone" in run.out
    assert gcn(*command_in(run.out)).json()["test_acc"] == stored["best_single"]["test_acc"]

    moved = shutil.move(run.folder, gcn.folder / "moved")
    assert gcn("task=predict", f"source={moved}", "embeddings=true").json("prediction.json")["runs"] == [
        {key: value for key, value in one.items() if key in ("seed", "split") or key.startswith("test_")}
        for one in stored["runs"]
    ]
    other_graph = gcn("task=predict", f"source={moved}", *SMALL[:3], "dataset.nodes=200")
    assert probabilities(other_graph).sum(axis=1) == pytest.approx(np.ones(200), abs=1e-3)
    assert "An ensemble of several models" in gcn("task=report", f"source={moved}").out

    next(moved.glob("member-1-weights-*")).unlink()
    gcn.refuses("task=predict", f"source={moved}", saying="missing or damaged")


def test_without_the_setting_auto_ends_with_one_network(gcn):
    run = gcn(*AUTO, "tune.ensemble=false")
    assert "ensemble" not in run.json()["tuning"] and "trees" not in {row["model"] for row in run.rows("trials.csv")}
    assert gcn(*command_in(run.out)).json()["runs"] == run.json()["runs"]


def training(*words):
    return assemble(dataset_settings([*SMALL, *words]), training_graph)


def outputs_by_part(trainable):
    chunks = []
    trainable.run(chunks.append)
    return {part: torch.tensor(outputs[0]) for part, outputs in chunks[0].outputs.items()}


def calibrated_on_test(member):
    """With the best of many temperatures, by torch's own loss."""
    outputs = outputs_by_part(member)
    labels = torch.tensor(member.target.truth(member.splits[0].val))

    def loss(temperature):
        return cross_entropy(outputs["val"] / temperature, labels, label_smoothing=1 / (len(labels) + 1))

    temperature = min(np.geomspace(0.01, 100, 3000), key=loss)
    return (outputs["test"] / temperature).softmax(1)


def test_an_ensemble_is_the_weighted_mean_of_calibrated_members_and_does_without_one_that_diverges():
    first, second, diverging = training(), training("model=mlp", "dataset.scaling=none"), training("train.lr=1e25")
    splits = first.splits
    members = [Member(replace(member, splits=splits), 0.25) for member in (diverging, second)]
    ensemble = Ensembling.of(first, [*members, Member(first, 0.5)])
    expected = (2 * calibrated_on_test(first) + calibrated_on_test(second)) / 3
    np.testing.assert_allclose(outputs_by_part(ensemble)["test"].softmax(1), expected, atol=1e-3)


@pytest.mark.parametrize("words", [SMALL[:3], ("dataset=csv", "dataset.features=[population,soil]")], ids=str)
def test_rescaled_features_are_those_that_reading_with_that_scaling_gives(words):
    files = [f"dataset.{name}={ROOT}/docs/example/{name}.csv" for name in ("nodes", "edges") if "dataset=csv" in words]
    raw, shares = (training_graph(dataset_settings([*words, *files, f"dataset.scaling={s}"])) for s in ("none", "rows"))
    assert can_rescale(raw, shares) and not can_rescale(shares, raw)
    assert abs(rescaled(raw, shares.treatment).features - shares.features).max() == 0


@pytest.mark.parametrize("problem", ["regression", "multilabel"])
def test_auto_serves_other_problems_and_never_reads_their_test_labels(problem, caplog):
    graph = masked_data()
    graph.y = graph.x[:, :3] * 100 if problem == "regression" else (graph.x[:, :3] > 1).long()
    scrambled = graph.clone()
    scrambled.y[graph.test_mask] = graph.y[graph.test_mask].flip(0)

    words = (f"problem={problem}", "model=auto", "train.epochs=8", "tune.trials=16")
    first, second = (gcn_runner.train(version, *words) for version in (graph, scrambled))
    assert first.metrics["tuning"] == second.metrics["tuning"] and "failed" not in caplog.text
    assert "checkpoint" not in caplog.text
    np.testing.assert_array_equal(first.predictions, second.predictions)


def with_two_splits():
    """The nodes that validate in the first are tested in the second."""
    graph = masked_data()
    graph.train_mask = torch.stack([graph.train_mask, graph.train_mask], 1)
    graph.val_mask, graph.test_mask = (
        torch.stack([graph.val_mask, graph.test_mask], 1),
        torch.stack([graph.test_mask, graph.val_mask], 1),
    )
    return graph


@pytest.mark.parametrize("ensemble", ["false", "true"])
def test_a_search_for_each_split_is_blind_to_that_splits_test_labels(tmp_path, ensemble):
    scrambled = with_two_splits()
    scrambled.y[30:60] = scrambled.y[30:60].roll(1)
    searches = []
    for number, graph in enumerate((with_two_splits(), scrambled)):
        result = gcn_runner.train(graph, *EACH_SPLIT, f"tune.ensemble={ensemble}", output=tmp_path / str(number))
        trials = rows(tmp_path / str(number) / "trials.csv")
        searches.append(([row for row in trials if row["split"] == "1"], result.metrics["tuning"]["splits"][1]))
        assert [run["split"] for run in result.metrics["runs"]] == [0, 1]
    assert searches[0] == searches[1]
    assert rows(tmp_path / "0/trials.csv") != rows(tmp_path / "1/trials.csv")


def test_a_table_says_which_kind_of_search_it_holds_and_each_kind_predicts(gcn):
    sweep = gcn("-m", *SMALL[:3], *EACH_SPLIT[:3], "split=kfold", "split.count=3", "tune.each_split=false,true")
    for name in ("summary.md", "table.md"):
        assert "search" in (sweep.folder / name).read_text("utf-8")
    assert "A search for each split, blind to its test set: gcn tune.each_split=true" in sweep.out
    assert "may have validated on what another split tests: gcn tune.each_split=false" in sweep.out
    for row in sweep.rows():
        prediction = gcn("task=predict", f"source={sweep.folder / row['folder']}").json("prediction.json")
        assert prediction["test_acc"]["mean"] == pytest.approx(float(row["test_acc_mean"]))
