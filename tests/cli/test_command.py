"""One run, as a user meets it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
import torch
import yaml
from command import POSIX, SCRIPT, SMALL, exhaust_memory

import gcn_runner
from gcn_runner import machine


def test_a_run_writes_its_files_and_repeats_exactly(gcn):
    done, again = (gcn(*SMALL, "model=cheb", "K=3", "runs=3", "seed=4") for _ in range(2))
    metrics = done.json()
    assert (metrics["format"], metrics["dataset"], metrics["model"], metrics["K"]) == (1, "sbm", "cheb", 3)
    accuracies = [run["test_acc"] for run in metrics["runs"]]
    std = np.std(accuracies, ddof=1)
    expected = {
        "mean": np.mean(accuracies),
        "std": std,
        "median": np.median(accuracies),
        "ci95": 4.302653 * std / 3**0.5,
    }
    assert metrics["test_acc"] == pytest.approx(expected) and expected["mean"] > 2 * metrics["majority_acc"]
    assert [run["seed"] for run in metrics["runs"]] == [4, 5, 6] and metrics["runs"] == again.json()["runs"]
    assert {"load", "prepare", "train"} <= set(metrics["seconds"]) and metrics["versions"]["torch"] == torch.__version__
    history = done.rows("history.csv")
    assert len(history) == sum(run["epochs"] for run in metrics["runs"]) and history == again.rows("history.csv")
    assert yaml.safe_load((done.folder / "config.yaml").read_text())["model"]["K"] == 3
    assert "300 nodes" in done.err and "300 nodes" in (done.folder / "run.log").read_text()
    assert f"{100 * expected['mean']:.1f} ± {100 * std:.1f}%" in done.out and "300 nodes" not in done.out


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("K=-1", "K=-1 should be greater than or equal to 0"),
        ("model=cheb K=2.5", "K=2.5 should be a valid integer"),
        ("train.lr=nan", "train.lr=nan should be a finite number"),
        ("runs=0", "runs=0 should be"),
        ("model.dropout=1", "model.dropout=1 should be less than 1"),
        ("model=cheb model.lambda_max=0", "model.lambda_max=0.0 should be above 0"),
        ("model=spectral model.response=wiggly", "model.response=wiggly should be 'free' or 'spline'"),
        ("model=chebb", "Did you mean cheb?"),
        ("task=trian", "task=trian should be 'train'"),
        ("model.hiden=3", "Did you mean model.hidden?"),
        ("+model.hiden=3", "no setting model.hiden"),
        ("+colour=red", "no setting colour"),
        ("lr=0.1", "Did you mean train.lr?"),
        ("split.per_class=3", "goes with split=random"),
        ("model=gcn,cheb", "Add -m"),
        ("cheb", "key=value"),
        ("task=predict", "needs source="),
        ("task=report source=nowhere", "not a folder"),
        ("resume=nowhere", "not the folder of a sweep"),
        ("-m model=gcn,mlp runs=0", "runs=0 should be"),
        ("--experimental-rerun x.pickle", "pickle"),
        ("--epochs 5", "did you mean train.epochs=5?"),
        ("experiment=depth split=public", "experiment=depth does not go with split=public"),
        ("split=random split.count=100000000", "split.count=100000000 should be less than or equal to 10000"),
        ("-m model=gcn,chebb", "Did you mean cheb?"),
        ("-m seed=range(1000000000)", "at most 100,000 jobs"),
        ("model.hidden=1000000000", "GB"),
    ],
)
def test_mistakes_get_a_short_error(gcn, words, saying):
    gcn.refuses(*SMALL, *words.split(), saying=saying)
    assert not list(gcn.folder.glob("outputs/*"))


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
def test_cuda_without_a_gpu(gcn):
    gcn.refuses(*SMALL, "device=cuda", saying="needs a GPU")


def test_help_and_version(gcn):
    assert gcn("--version", script=True).out == f"gcn-run {gcn_runner.__version__}\n"
    assert "gcn-run model=cheb K=3" in gcn("--help").out


def test_letter_case_awkward_paths_and_an_idle_k(gcn):
    done = gcn("dataset=SBM", *SMALL[1:], "model=GCN", "K=3", "train.patience=2", "hydra.run.dir=résultats (1), a=b")
    assert done.folder.name == "résultats (1), a=b" and done.json()["K"] is None and "K=3 has no effect" in done.err

    assert "train.patience=2 has no effect" in done.err


def test_early_stops_and_divergence_are_reported(gcn):
    assert "stopped by epoch 20" in gcn(*SMALL, "train.lr=1", "train.window=2").err
    done = gcn(*SMALL, "train.lr=1e25", "runs=2", code=1)
    assert "2 of 2 runs diverged" in done.err and done.json()["test_acc"]["mean"] is None
    gcn.refuses("task=predict", f"source={done.folder}", saying="diverged")


def test_a_rank_is_labelled_approximate(gcn):
    done = gcn(*SMALL, "model=spectral", "model.rank=40")
    assert "approximate" in done.out and done.json()["approximate"] and done.json()["rank"] >= 40


@POSIX
def test_ctrl_c_exits_cleanly_and_spares_the_folders_last_run(gcn):
    before = gcn(*SMALL, "hydra.run.dir=run")
    contents = {path.name: path.read_bytes() for path in before.folder.iterdir()}
    process = gcn.start(*SMALL, "train.epochs=1000000", "train.stop=none", "hydra.run.dir=run")
    while not list(before.folder.glob(".*.part/history.csv")):
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(0.1) is None
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130
    assert {path.name: path.read_bytes() for path in before.folder.iterdir()} == contents


@pytest.mark.parametrize("module", ["hydra", "gcn_runner.tasks.describe"])
def test_ctrl_c_twice_during_an_import_prints_no_traceback(tmp_path, module):
    script = f"""
import signal, sys
class Impatient:
    def find_spec(self, name, *rest):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                signal.raise_signal(signal.SIGINT)
                raise ImportError("as NumPy and torch do")
sys.meta_path.insert(0, Impatient())
from gcn_runner.cli import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script, "task=describe", SMALL[0]], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"Interrupted.\n")


def test_output_that_cannot_hold_a_letter_spells_it_out(gcn, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert gcn("task=describe", *SMALL, "hydra.run.dir=λ", script=True).out.endswith("Output: \\u03bb\n")


def test_running_out_of_memory_gets_a_short_error(gcn):
    words = ("task=describe", *SMALL)
    gcn.before = exhaust_memory
    gcn.refuses(*words, saying="The memory ran out")
    assert "failed: The memory ran out" in gcn("-m", *words, code=2).err


def test_a_new_run_does_not_inherit_old_weights(gcn):
    gcn(*SMALL, "hydra.run.dir=run")
    gcn(*SMALL, "hydra.run.dir=run", "model=mlp", "save_weights=false")
    gcn.refuses("task=predict", "source=run", saying="no saved weights")


def test_two_runs_in_the_same_second_get_their_own_folders(gcn):
    pair = [gcn.start("task=describe", *SMALL) for _ in range(2)]
    assert len({process.communicate()[0] for process in pair}) == 2
    assert len(list(gcn.folder.glob("outputs/*/description.json"))) == 2


@POSIX
def test_a_terminal_gets_a_progress_bar(gcn):
    ours, theirs = os.openpty()
    process = subprocess.Popen([SCRIPT, *SMALL], cwd=gcn.folder, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while piece := os.read(ours, 4096):
            shown += piece
    assert process.wait() == 0 and b"100%" in shown


def test_threads_respect_a_launchers_limit(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert machine.cores() == 1
