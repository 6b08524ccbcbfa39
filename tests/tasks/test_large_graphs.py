"""`model=sign` from the command line. A small graph stands in for a large one, with the limits lowered to match."""

import os
import signal
from dataclasses import replace

import numpy as np
import pytest
from command import POSIX

NODES = 600
QUICK = ("model.hidden=16", "train.epochs=8", "train.batch_size=64", "train.stretches=8", "train.lr=0.02")


@pytest.fixture
def words(tmp_path, cache_dir):
    """Of a graph whose labels show in a node's neighbours, and hardly in its own features. Its hops are its own."""
    rng = np.random.default_rng(0)
    labels = np.arange(NODES) % 3
    sources = rng.integers(NODES, size=20 * NODES)
    targets = (sources + 3 * rng.integers(NODES // 3, size=len(sources))) % NODES
    x = rng.standard_normal((NODES, 12)) + 0.5 * np.eye(3, 12)[labels]
    np.savez(tmp_path / "graph.npz", edges=np.column_stack([sources, targets]), x=x, y=labels)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "kernels").symlink_to(cache_dir / "kernels")
    return "dataset=npz", "dataset.path=graph.npz", "cache_dir=cache", "device=cpu"


def shrink_what_is_large():
    from gcn_runner import mapped

    mapped.LARGE = 10_000


def shrink_memory():
    """The whole graph's operator would take about 0.9 MB."""
    from gcn_runner import machine

    shrink_what_is_large()
    machine.free_memory = lambda: 700_000


def die_in_the_second_hop():
    from gcn_runner.propagation.precomputed import Hop

    shrink_what_is_large()
    hop_of = Hop.of
    calls = []

    def dying(hop, x, disk):
        calls.append(x)
        for number, block in enumerate(hop_of(hop, x, disk)):
            if len(calls) == 2 and number == 10:
                os.kill(os.getpid(), signal.SIGKILL)
            yield block

    Hop.of = dying


def hop_files(folder):
    return sorted(path.name for path in (folder / "cache" / "hops").iterdir() if path.suffix != ".lock")


def test_sign_on_disk_trains_and_predicts_as_it_does_in_memory(gcn, words, tmp_path):
    on_disk = replace(gcn, before=shrink_what_is_large)
    small = gcn("model=sign", *words, *QUICK, "runs=2")
    for name in hop_files(tmp_path):
        (tmp_path / "cache" / "hops" / name).unlink()
    large = on_disk("model=sign", *words, *QUICK, "runs=2")

    assert "Computing hop 3 of 3" in large.err and "does not give back" not in large.err
    assert large.rows("history.csv") == small.rows("history.csv")
    assert large.json()["test_acc"]["mean"] > 0.9 > gcn("model=sign", "K=0", *words, *QUICK).json()["test_acc"]["mean"]

    predict = ("task=predict", f"source={large.folder}", "cache_dir=cache", "device=cpu")
    assert on_disk(*predict).rows("predictions.csv") == gcn(*predict, "explain=[5]").rows("predictions.csv")
    assert len(hop_files(tmp_path)) == 3  # the checkpoint found the same ones, and an explanation left none


@POSIX
def test_a_kill_while_hops_are_written_loses_nothing(gcn, words, tmp_path):
    replace(gcn, before=die_in_the_second_hop)("model=sign", *words, *QUICK, code=-signal.SIGKILL)
    leftover, first_hop = hop_files(tmp_path)
    assert leftover.endswith(".part") and first_hop.endswith(".1.bin")

    resumed = replace(gcn, before=shrink_what_is_large)("model=sign", *words, *QUICK)
    assert "hop 1 of 3" not in resumed.err and "hop 2 of 3" in resumed.err and "damaged" not in resumed.err
    assert [name.partition(".")[2] for name in hop_files(tmp_path)] == ["1.bin", "2.bin", "3.bin"]
    for name in hop_files(tmp_path):
        (tmp_path / "cache" / "hops" / name).unlink()
    assert resumed.rows("history.csv") == gcn("model=sign", *words, *QUICK).rows("history.csv")


@pytest.mark.parametrize("model", ["gcn", "gat", "trees", "lp"])
def test_a_model_that_needs_the_whole_graph_names_sign_in_its_refusal(gcn, words, model):
    replace(gcn, before=shrink_memory).refuses(f"model={model}", *words, saying="model=sign")


@pytest.mark.parametrize(
    ("further", "cure"),
    [(["model=sign", "model.smooth=true"], "Leave out model.smooth"), (["model=gcn", "problem=links"], "Use a part")],
    ids=["sign itself", "links"],
)
def test_a_refusal_does_not_name_sign_where_that_would_not_help(gcn, words, further, cure):
    assert "use model=sign" not in replace(gcn, before=shrink_memory).refuses(*further, *words, saying=cure)


@pytest.mark.parametrize("setting", ["model.filter=neighbors_only", "+model.self_loops=2"])
def test_sign_takes_another_filter(gcn, words, setting):
    assert gcn("model=sign", setting, *words, *QUICK).json()["test_acc"]["mean"] > 0.9


def test_auto_turns_to_sign_by_itself(gcn, words):
    done = replace(gcn, before=shrink_memory)("model=auto", *words, *QUICK, "tune.trials=6")
    assert "too large to train on whole" in done.err
    assert {row["model"] for row in done.rows("trials.csv")} == {"sign"}
    verdict = done.json()["verdict"]
    assert verdict["without_graph"]["difference"]["low"] > 0.2


def test_a_budget_of_steps_ends_training_with_the_epoch_that_uses_it_up(gcn, words):
    done = gcn("model=sign", *words, *QUICK, "train.max_steps=13")  # 360 training nodes make 6 batches
    assert "train.max_steps=13 ends training after 3 epochs" in done.err
    assert done.json()["runs"][0]["epochs"] == 3
    assert "stopped" not in done.err


@POSIX
def test_the_jobs_of_a_sweep_share_the_hops_under_the_launcher_for_slurm(gcn, words, tmp_path):
    """Its local form runs each job as Slurm would: pickled, in a process of its own."""
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    launcher = ("hydra/launcher=submitit_local", "hydra.launcher.cpus_per_task=1")
    done = gcn("-m", "model=sign", "K=1,2", *words, *QUICK, *launcher, script=True)
    assert [row["status"] for row in done.rows()] == ["ok", "ok"]
    assert len(hop_files(tmp_path)) == 2
