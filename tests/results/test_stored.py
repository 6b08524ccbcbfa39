"""A damaged result is named on reading."""

import json
import shutil

import pytest
from command import ROOT, SMALL

from gcn_runner.errors import UserError
from gcn_runner.results.formats import RESULT_FILES
from gcn_runner.results.stored import read_result, require_whole

SAMPLE = ROOT / "tests/samples/format-1"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(SAMPLE / "run", tmp_path / "run")


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


def stored_results():
    for task, name in RESULT_FILES.items():
        if task != "report":
            for path in sorted(SAMPLE.parent.glob(f"format-*/**/{name}")):
                yield pytest.param(path, task, id=path.relative_to(SAMPLE.parent).as_posix())


@pytest.mark.parametrize(("path", "task"), list(stored_results()))
def test_a_sample_is_whole_and_its_record_keeps_every_field(path, task):
    assert require_whole(path.parent, task).content() == json.loads(path.read_bytes())


def test_a_new_run_has_every_field_of_an_old_one(gcn):
    new = gcn(*SMALL, "train.epochs=2").json()
    old = json.loads((SAMPLE.parent / "format-2/module/run/metrics.json").read_bytes())
    assert set(old) <= set(new)
    for key in ("test_acc", "seconds", "split", "data", "settings"):
        assert set(old[key]) <= set(new[key])
    assert set(old["runs"][0]) <= set(new["runs"][0])


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        (lambda metrics: metrics.pop("runs"), "lacks runs"),
        (lambda metrics: metrics.pop("format"), "lacks 'format'"),
        (lambda metrics: metrics["runs"][1].pop("val_acc"), "lacks runs.1.val_acc"),
        (lambda metrics: metrics["runs"][0].update(test_acc="high"), "runs.0.test_acc is not valid"),
        (lambda metrics: metrics["runs"][0].update(test_acc=float("nan")), "runs.0.test_acc is not valid"),
        (lambda metrics: metrics.update(settings=[]), "settings is not valid"),
        (lambda metrics: metrics.update(measure="auc"), "lacks runs.0.val_roc_auc"),
        (lambda metrics: metrics.update(measure="mystery"), "no measure 'mystery'"),
        (lambda metrics: metrics.update(problem="mystery"), "no problem 'mystery'"),
        (lambda metrics: metrics["settings"].pop("train"), "lacks settings.train"),
    ],
)
def test_a_fault_in_the_metrics_is_named(run, change, saying):
    edit(run / "metrics.json", change)
    with pytest.raises(UserError, match=f"metrics.json is damaged.*{saying}"):
        read_result(run, "train")


@pytest.mark.parametrize("kept", [0, 0.5, -3])
@pytest.mark.parametrize(
    "name", ["metrics.json", "history.csv", "checkpoint.json", "constants.safetensors", "weights-1.safetensors"]
)
def test_a_cut_file_is_named(run, name, kept):
    content = (run / name).read_bytes()
    (run / name).write_bytes(content[: kept if kept < 0 else int(kept * len(content))])
    with pytest.raises(UserError, match=name):
        require_whole(run, "train")


def test_a_history_that_lost_whole_lines_is_named(run):
    (run / "history.csv").write_text("".join((run / "history.csv").read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(UserError, match=r"history\.csv"):
        require_whole(run, "train")


@pytest.mark.parametrize("key", ["weights", "constants", "model"])
def test_a_checkpoint_that_lacks_a_key_or_is_gone_is_named(run, key):
    for damage in (lambda path: edit(path, lambda index: index.pop(key)), lambda path: path.unlink()):
        damage(run / "checkpoint.json")
        with pytest.raises(UserError, match=r"checkpoint\.json"):
            require_whole(run, "train")


def test_a_run_whose_seeds_all_diverged_is_whole(run):
    edit(run / "metrics.json", lambda metrics: [own.update(diverged=True) for own in metrics["runs"]])
    edit(run / "checkpoint.json", lambda index: [r.update(diverged=True) for p in index["weights"] for r in p["runs"]])
    assert len(require_whole(run, "train").runs) == 2
