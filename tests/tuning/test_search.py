"""Searches, and model=auto."""

import shlex
from dataclasses import replace

import pytest
import torch
from command import ROOT, SMALL, rows
from graphs import data

from gcn_runner import UserError, train
from gcn_runner.assembly.inputs import training_graph
from gcn_runner.tasks.train import Work
from gcn_runner.tuning.entrants import field_for
from gcn_runner.tuning.trials import Bench, trial_seeds
from gcn_runner.words import compose_settings, dataset_settings
from gcn_runner.words.shipped import choices

QUICK = ("tune=quick", "tune.trials=7", "train.epochs=8")


def split_data(classes=3):
    graph = data()
    graph.y %= classes
    graph.train_mask, graph.val_mask, graph.test_mask = (torch.arange(90) // 30 == part for part in range(3))
    return graph


def search(folder, graph, *words):
    return train(graph, *words, output=folder).metrics, rows(folder / "trials.csv")


@pytest.mark.parametrize("words", [QUICK, ("model=auto", "train.epochs=6", "tune.trials=18")], ids=["tune", "auto"])
def test_scrambled_test_labels_and_the_number_of_threads_change_no_trial_and_no_choice(tmp_path, words):
    scrambled = split_data()
    scrambled.y[60:] = scrambled.y[60:].roll(1)
    first, trials = search(tmp_path, split_data(), *words)
    second, other_trials = search(tmp_path, scrambled, *words, "device.threads=1")
    assert trials == other_trials
    assert first["tuning"] == second["tuning"]
    assert first["test_acc"] != second["test_acc"]
    assert first["tuning"]["trials"] == len(trials)
    assert not [column for column in trials[0] if "test" in column]


def test_the_printed_command_trains_the_winner_again_and_the_run_predicts(gcn):
    run = gcn(*SMALL[:3], *QUICK, "model=cheb", "runs=2", "model.hidden=8", "tune.space.train.lr=[0.02,0.03]")
    trials = run.rows("trials.csv")
    chosen = run.json()["tuning"]["chosen"]
    assert [trials[0][key] for key in ("train.lr", "model.dropout", "K")] == ["0.01", "0.5", "2"]
    assert {row["train.lr"] for row in trials[1:]} == {"0.02", "0.03"} and "model.hidden" not in trials[0]
    best = max(trials, key=lambda row: float(row["val_acc"]))
    assert {key: str(value) for key, value in chosen.items()}.items() <= best.items()
    (command,) = [line for line in run.out.split("\n") if line.startswith("  gcn-run ")]
    again = gcn(*shlex.split(command)[1:])
    assert again.json()["runs"] == run.json()["runs"] and "tuning" not in again.json()
    assert gcn("task=predict", f"source={run.folder}").json("prediction.json")["test_acc"] == run.json()["test_acc"]


def test_a_stopped_search_goes_on_from_its_finished_trials(tmp_path, monkeypatch):
    _, expected = search(tmp_path, split_data(), *QUICK)
    real_train = Bench._train
    trained = []

    def counting(bench, trial, tick):
        trained.append(trial)
        return real_train(bench, trial, tick)

    def stopping_at_the_sixth(bench, trial, tick):
        if len(trained) == 5:
            raise RuntimeError("stopped")
        return counting(bench, trial, tick)

    monkeypatch.setattr(Bench, "_train", stopping_at_the_sixth)
    with pytest.raises(RuntimeError, match="stopped"):
        search(tmp_path, split_data(), *QUICK, "device.threads=1")

    monkeypatch.setattr(Bench, "_train", counting)
    _, trials = search(tmp_path, split_data(), *QUICK)
    assert trials == expected
    assert len(trained) == 7


def test_a_trial_that_diverges_or_does_not_fit_is_recorded_and_passed_over(tmp_path):
    for word, cause in (("tune.space.train.lr=[1e25]", "diverged"), ("tune.space.hidden=[1000000000]", "GB")):
        metrics, (first, *others) = search(tmp_path, split_data(), *QUICK, word)
        assert first["status"] == "ok" and all(row["status"] == "failed" and cause in row["cause"] for row in others)
        assert metrics["tuning"]["chosen"]["train.lr"] == 0.01


def test_a_search_that_runs_out_of_time_says_so(tmp_path, caplog):
    metrics, trials = search(tmp_path, split_data(), *QUICK, "tune.minutes=1e-9")
    assert len(trials) == 1 and metrics["tuning"]["capped"] and "ended the search after 1" in caplog.text


@pytest.mark.parametrize("seed", [0, 2**31 - 1, 2**31])
def test_trials_never_use_a_seed_of_the_final_runs(seed):
    assert not set(trial_seeds(compose_settings([f"seed={seed}", "runs=5"]), 3)) & set(range(seed, seed + 5))


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("tune=quick tune.space.hiden=[1,2]", "model.hiden"),
        ("tune=quick tune.space.train.lr=0.1", "should be a list of values"),
        ("tune=quick tune.space.train.lr={low:0.0,high:1.0,log:true}", "low > 0"),
        ("tune=quick tune.space.dropout=[0.5,2]", "less than 1"),
        ("tune=quick tune.space.split.seed=[1,2]", "cannot vary split.seed"),
        ("tune=quick split=fraction split.val=0 train.stop=none", "has none"),
        ("model=cheb tune=quick tune.space.lambda_max=[-1]", "above 0"),
        ("tune=quick tune.space.K=[2,8]", "has no order"),
        ("model=auto tune.space.train.lr=[fast]", "train.lr=fast"),
        ("model=auto tune=none", "needs tune=quick"),
    ],
)
def test_mistakes_are_refused_before_any_trial(words, saying):
    with pytest.raises(UserError, match=saying):
        train(data(), *words.split())


PIPES = ("dataset=signals", f"dataset.signals={ROOT}/docs/example/pipes/days.csv")
LINKS = (*SMALL, "problem=links")
WORK_BY_MODEL = {"chebnet": PIPES, "gc10": PIPES, "gae": LINKS, "vgae": LINKS, "ncn": LINKS}


@pytest.mark.parametrize("model", [name for name in choices("model") if name != "auto"])
def test_every_shipped_model_has_a_space_of_valid_settings(model):
    settings = dataset_settings([*WORK_BY_MODEL.get(model, SMALL), f"model={model}", "tune=quick"])
    work = Work(settings, training_graph)
    assert work.training.blueprint.design.space


def test_auto_goes_by_auc_on_two_classes_and_shows_its_yardsticks(tmp_path):
    metrics, trials = search(tmp_path, split_data(2), "model=auto", "train.epochs=6", "tune.trials=14")
    said = (tmp_path / "run.log").read_text("utf-8")
    assert (metrics["model"], metrics["measure"]) == ("auto", "auc") and "val_roc_auc" in trials[0]
    assert "MLP, without the graph" in said and "majority class" in said and "dropped early" in said
    assert metrics["tuning"]["chosen"]["model"] in {row["model"] for row in trials}


@pytest.mark.parametrize("limit", ["tune.minutes=1e-9", "tune.trials=2"])
def test_auto_that_is_cut_short_says_that_its_candidates_were_only_screened(tmp_path, limit):
    search(tmp_path, split_data(), "model=auto", "train.epochs=6", limit)
    said = (tmp_path / "run.log").read_text("utf-8")
    assert f"best alone; only screened, as {limit.partition('=')[0]} ran out" in said
    assert "dropped early" not in said


def test_auto_offers_a_graph_the_same_models_under_any_name(planetoid_dir):
    def offered(name):
        settings = dataset_settings([f"dataset={name}", "model=auto", "train.monitor=acc"])
        work = Work(settings, lambda settings: replace(cora, name=name))
        return [
            (trial.applied.effective_model, trial.applied.train.in_effect())
            for trial in field_for(work.training).entrants
        ]

    settings = dataset_settings(["dataset=cora"])
    cora = training_graph(settings.model_copy(update={"data_dir": planetoid_dir}))
    assert offered("cora") == offered("pubmed") == offered("sbm")


def test_auto_is_another_job_under_another_typed_value():
    jobs = [Work(dataset_settings([*SMALL, "model=auto", word]), training_graph).job for word in ("K=2", "K=8")]
    assert jobs[0].identity != jobs[1].identity


@pytest.mark.parametrize(
    "words", [("model=gpr", "K=2", *QUICK), ("model=auto", "train.epochs=4", "tune.trials=10")], ids=["tune", "auto"]
)
def test_a_search_is_rerun_with_the_same_trials(gcn, words):
    first = gcn(*SMALL[:3], *words)
    again = gcn(f"rerun={first.folder}")
    assert again.rows("trials.csv") == first.rows("trials.csv") and "the same data, versions and scores" in again.out
