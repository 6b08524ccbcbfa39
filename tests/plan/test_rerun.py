"""`rerun=`, through the command."""

import json
import shutil

import optuna
from command import EXAMPLE, ROOT, SMALL

SAMPLES = ROOT / "tests/samples/format-1"


def test_a_run_of_the_first_release_is_repeated_and_changed_data_is_reported(gcn):
    shutil.copytree(ROOT / "docs/example", gcn.folder / "docs/example")
    run = shutil.copytree(SAMPLES / "run", gcn.folder / "run")
    stored = json.loads((run / "metrics.json").read_text())
    done = gcn("rerun=run")
    assert done.json()["configuration"] == stored["configuration"] and "Compared with" in done.out
    assert done.json()["test_acc"]["mean"] == stored["test_acc"]["mean"] and "scores differ" not in done.out

    (run / "metrics.json").write_text(json.dumps(stored | {"versions": {"torch": "1.0"}}))
    edges = gcn.folder / "docs/example/edges.csv"
    edges.write_text("".join(edges.read_text().splitlines(keepends=True)[:-200]))
    said = gcn("rerun=run").out
    assert "edges 289 then, 89 now" in said and "torch differs: 1.0 then" in said and "78.85% then" in said
    gcn.refuses("rerun=run", "hydra.run.dir=run", saying="new folder")
    gcn.refuses("--config-dir", "run", "--config-name", "config", saying="rerun=run")


def test_a_sweep_of_the_first_release_is_repeated_with_what_is_typed(gcn):
    done = gcn(f"rerun={SAMPLES / 'train'}", "runs=3")
    assert [(row["model"], row["K"], row["runs"]) for row in done.rows()] == [("cheb", "1", "3")]
    assert "Only 1 of its 2 jobs" in done.err and "runs 2 then, 3 now" in done.out


def test_a_sweep_with_the_users_code_needs_it_named_again(gcn):
    mine = ("--config-dir", ROOT / "docs/example")
    first = gcn("-m", *mine, *EXAMPLE, "model=heat,cheb", "K=1,2", "train.epochs=3", "hydra.sweep.dir=first")
    gcn.refuses("rerun=first", *mine, saying="--config-dir DIR model=heat,cheb")
    again = gcn("rerun=first", *mine, "model=heat,cheb")
    assert again.rows() == first.rows() and "the same data, versions and scores" in again.out
    assert [row["K"] for row in gcn("rerun=first", "model=cheb", "K=2").rows()] == ["2"]


def test_another_task_is_repeated_too(gcn):
    gcn("+experiment=table1", *SMALL[:3], "hydra.sweep.dir=first")
    done = gcn("rerun=first", "dataset.nodes=200")
    assert "nodes 300 then, 200 now" in done.out and (done.folder / "table1.md").exists()


def test_a_search_records_its_optuna_and_a_rerun_names_another(gcn):
    first = gcn(*SMALL[:3], "train.epochs=2", "tune=quick", "tune.trials=2")
    stored = first.json()
    assert stored["versions"]["optuna"] == optuna.__version__

    stored["versions"]["optuna"] = "1.0"
    stored["tuning"]["chosen"]["train.lr"] = 0.123
    (first.folder / "metrics.json").write_text(json.dumps(stored))
    said = gcn(f"rerun={first.folder}").out
    assert f"optuna differs: 1.0 then, {optuna.__version__} now" in said
    assert "each version of optuna proposes other trials" in said
