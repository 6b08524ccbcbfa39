"""Sweeps, launchers, reports and the presets."""

import itertools
import json
import shutil
import signal
from contextlib import contextmanager
from functools import partial

import pytest
import scipy.stats
import yaml
from command import EXAMPLE, POSIX, SMALL, rows

from gcn_runner.jobs.folders import occupied

GRID = (*SMALL, "model=gcn,cheb", "-m", "K=1,2", "train.lr=0.01,0.05", "runs=3")


def results(folder):
    return {path.parent.name: json.loads(path.read_text()) for path in folder.glob("*/metrics.json")}


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("*/metrics.json")}


def test_a_sweep_runs_each_configuration_once_and_the_report_compares_them(gcn):
    done = gcn(*GRID)
    table = done.rows()
    jobs = results(done.folder)
    columns = ["dataset", "model", "K", "train.lr", "runs", "val_acc_mean", "test_acc_mean", "test_acc_std", "status"]
    assert list(table[0])[:9] == columns and len(table) == len(jobs) == 6
    assert sorted(row["K"] for row in table) == ["", "", "1", "1", "2", "2"]
    assert [float(row["val_acc_mean"]) for row in table] == sorted(
        (j["val_acc"]["mean"] for j in jobs.values()), reverse=True
    )
    assert (done.folder / "summary.md").read_text().count("| ok |") == 6 and (done.folder / "summary.png").exists()

    moved = shutil.move(done.folder, gcn.folder / "moved")
    report = gcn("task=report", f"source={moved}")
    assert report.rows() == table and (report.folder / "curves.png").exists()
    assert "Validation accuracy" in (report.folder / "summary.tex").read_text()
    best, *others = ([run["test_acc"] for run in jobs[row["folder"]]["runs"]] for row in table)
    for other, line in zip(others, report.rows("comparison.csv"), strict=True):
        test = scipy.stats.ttest_rel(best, other)
        assert (float(line["low"]), float(line["high"])) == pytest.approx(tuple(test.confidence_interval()))
        assert (line["verdict"] == "no clear difference") == (test.pvalue > 0.05)


def test_seeds_are_pooled_but_splits_and_protocols_are_not(gcn):
    done = gcn("-m", *SMALL, "seed=0,1", "runs=2", "split.seed=0,1", "train=paper,best_val")
    assert [row["runs"] for row in done.rows()] == ["3"] * 4
    alone = gcn(*SMALL, "runs=3").json()["test_acc"]["mean"]
    (pooled,) = [row for row in done.rows() if row["split.seed"] == "0" and row["train"] == "paper"]
    assert float(pooled["test_acc_mean"]) == alone
    report = gcn("task=report", "source=outputs")
    assert len(report.rows()) == 4 and report.out.count("not comparable") == 2


def test_a_report_on_loose_runs_names_what_differs(gcn):
    for width in (4, 8):
        gcn(*SMALL, f"model.hidden={width}", f"train.lr=0.0{width}")
    (gcn.folder / "outputs" / "metrics.json").write_text("{")
    report = gcn("task=report", "source=outputs")
    assert sorted((row["model.hidden"], row["train.lr"]) for row in report.rows()) == [("4", "0.04"), ("8", "0.08")]
    assert "Left out" in report.err


def test_two_of_four_jobs_fail(gcn):
    done = gcn("-m", *SMALL, "model=gcn,mlp", "split=fraction,random", code=2)
    assert [row["split"] for row in done.rows()] == ["fraction", "fraction", "random", "random"]
    assert [row["status"] for row in done.rows()] == ["ok", "ok", "failed", "failed"]
    assert done.err.count("failed: split.val=500") == (done.folder / "summary.md").read_text().count("failed: ") == 2


def test_a_swept_groups_own_key_can_be_set(gcn):
    done = gcn("-m", *SMALL, "model=appnp,gpr", "model.alpha=0.3")
    assert [job["settings"]["model"]["alpha"] for job in results(done.folder).values()] == [0.3, 0.3]


def test_timings_are_labelled_with_what_was_swept(gcn):
    done = gcn("experiment=scaling", "dataset.edges=100", "train.epochs=2", "model.hidden=4,8")
    assert sorted(row["model.hidden"] for row in done.rows()) == ["4", "8"]


def test_a_row_that_diverged_has_failed(gcn):
    done = gcn("-m", *SMALL, "train.lr=0.01,1e25", code=1)
    assert [row["status"] for row in done.rows()] == ["ok", "failed"] and "diverged" in done.rows()[1]["cause"]


def signal_in_third_job(number):
    """Runs in the command's process, which then signals itself once its third job has begun to write."""
    from gcn_runner.jobs import job

    staged = job.staged
    jobs_begun = itertools.count(1)

    @contextmanager
    def signalling(*arguments, **keywords):
        with staged(*arguments, **keywords) as stage:
            if next(jobs_begun) == 3:
                signal.raise_signal(number)
            yield stage

    job.staged = signalling


@POSIX
@pytest.mark.parametrize(("blow", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_sweep_that_is_stopped_halfway_resumes_to_the_same_table(gcn, blow, code):
    words = ("-m", *SMALL, "train.epochs=3")
    gcn.before = partial(signal_in_third_job, getattr(signal, blow))
    stopped = gcn(*words, "model.hidden=4,5,6,7", "hydra.sweep.dir=sweep", code=code)
    gcn.before = None
    finished = stamps(gcn.folder / "sweep")
    assert len(finished) == 2
    if blow == "SIGINT":
        assert "resume=sweep" in stopped.err
        assert len(rows(gcn.folder / "sweep/summary.csv")) == 2

    gcn.refuses("resume=sweep", *SMALL, saying="model.hidden=4,5,6,7 resume=sweep")
    resumed = gcn(*words, "model.hidden=7,6,5,4", "resume=sweep")
    assert resumed.err.count("already done") == 2
    assert finished.items() < stamps(resumed.folder).items()
    assert resumed.rows() == gcn(*words, "model.hidden=4,5,6,7").rows()


def test_a_folder_takes_one_sweep_at_a_time(gcn):
    with occupied(gcn.folder / "sweep"):
        gcn.refuses("-m", *SMALL, "hydra.sweep.dir=sweep", saying="still at work in sweep")
    assert not list((gcn.folder / "sweep").iterdir())


def test_resume_runs_a_damaged_job_again(gcn):
    words = ("-m", *SMALL, "train.epochs=3", "seed=range(5)")
    table = gcn(*words, "hydra.sweep.dir=sweep").rows()
    jobs = sorted(path.parent for path in stamps(gcn.folder / "sweep"))
    names = ("metrics.json", "history.csv", "checkpoint.json", "weights-0.safetensors")
    for job, name in zip(jobs, names, strict=False):
        (job / name).write_bytes((job / name).read_bytes()[:-20])
    again = gcn(*words, "resume=sweep")
    assert again.err.count("already done") == 1 and all(name in again.err for name in names)
    assert again.rows() == table


def test_a_sweep_over_pairs_shows_both_keys(gcn):
    done = gcn("-m", *SMALL, "train.epochs=3", "model={hidden:8,dropout:0.1},{hidden:16,dropout:0.5}")
    assert {(row["model.hidden"], row["model.dropout"]) for row in done.rows()} == {("8", "0.1"), ("16", "0.5")}
    assert "[1/2] model.hidden=8 model.dropout=0.1:" in done.err


def test_a_search_warns_of_choosing_among_data_sets(gcn):
    done = gcn("-m", *SMALL, "train.epochs=3", "dataset.seed=0,1", "hydra/sweeper=search", "hydra.sweeper.n_trials=1")
    assert "treats dataset.seed as a setting to choose" in done.err


def test_resume_sees_that_the_data_has_changed(gcn):
    old = gcn("-m", *SMALL, "hydra.sweep.dir=sweep").rows()
    new = gcn(*SMALL, "dataset.seed=1", "resume=sweep").rows()
    assert len(new) == 1 and new[0]["folder"] != old[0]["folder"]


@pytest.mark.parametrize("launcher", ["cores", pytest.param("submitit_local", marks=POSIX)])
def test_launchers_give_the_basic_launchers_results(gcn, launcher):
    words = ("-m", *SMALL, "model=cheb", "K=-1,2", "runs=2")
    done = gcn(*words, f"hydra/launcher={launcher}", code=2, script=True)
    assert done.rows() == gcn(*words, code=2).rows() and done.rows()[0]["status"] == "ok"


def test_the_slurm_preset_composes(gcn):
    assert "SlurmLauncher" in gcn("hydra/launcher=slurm", "--cfg", "hydra", "-p", "hydra.launcher").out


@pytest.mark.parametrize("sweeper", ["search", "optuna"])
def test_optuna_maximizes_validation_accuracy(gcn, sweeper):
    search = f"hydra/sweeper={sweeper}", "hydra.sweeper.n_trials=4", "train.lr=tag(log,interval(1e-5,1e-1))"
    done = gcn("-m", *SMALL, *search)
    best = done.rows()[0]
    assert len(done.rows()) == 4
    assert f"best_value: {best['val_acc_mean']}" in (done.folder / "optimization_results.yaml").read_text()
    assert gcn(*SMALL, f"train.lr={best['train.lr']}").json()["val_acc"]["mean"] == float(best["val_acc_mean"])


@pytest.mark.parametrize(("monitor", "best_of"), [("r2", max), ("mae", min)])
def test_optuna_goes_by_the_measure_and_never_prefers_a_failed_job(gcn, monitor, best_of):
    numbers = (*EXAMPLE, "problem=regression", "dataset.label=growth_pct", f"train.monitor={monitor}")
    untrained = ("train.lr=0", "train.epochs=1", "model.hidden=4,8,-1")
    done = gcn("-m", *numbers, *untrained, "hydra/sweeper=search", "hydra.sweeper.n_trials=8", code=2)
    scores = [result[f"val_{monitor}"]["mean"] for result in results(done.folder).values()]
    best = yaml.safe_load((done.folder / "optimization_results.yaml").read_text())
    assert len(scores) == 2
    assert best_of(*scores, 0) == 0  # so a failure that scored 0 would have won
    assert best["best_value"] == best_of(scores)


@pytest.mark.parametrize(
    ("preset", "words", "count", "files"),
    [
        ("table1", "dataset=sbm,karate", 2, ""),
        ("table2", "dataset=sbm model=gcn split=fraction,random runs=2 train.epochs=3", 3, ""),
        ("table3", "dataset=sbm runs=2 train.epochs=3", 7, "summary.png"),
        ("depth", "dataset=sbm model.layers=1,3 train.epochs=3", 4, "depth.png"),
        ("scaling", "dataset.edges=100,1000 train.epochs=3", 2, "scaling.png"),
        ("karate", "runs=3", 1, "karate-untrained.png karate-training.png"),
        ("filters", "dataset=karate runs=2 train.epochs=3", 12, ""),
    ],
)
def test_every_preset_runs_and_can_be_reported(gcn, preset, words, count, files):
    done = gcn(f"experiment={preset}", *words.split())
    assert len(done.rows(f"{preset}.csv")) == count and "[1/" in done.err
    assert all((done.folder / name).stat().st_size for name in (f"{preset}.md", f"{preset}.tex", *files.split()))
    if preset in ("table1", "table3"):
        assert gcn("task=report", f"source={done.folder}").rows(f"{preset}.csv") == done.rows(f"{preset}.csv")
