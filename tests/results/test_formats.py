"""What earlier releases stored must open. Never regenerate a sample: add a folder for each new format."""

import json
import shutil

import pytest
from command import EXAMPLE, ROOT, rows

from gcn_runner.reports.table import NUMBER
from gcn_runner.results.formats import CHECKPOINT_FORMAT, FORMAT

SAMPLES = ROOT / "tests" / "samples"
RUNS = sorted(path.parent for path in SAMPLES.glob("format-*/**/predictions.csv"))
SWEEPS = sorted(path.parent for path in SAMPLES.glob("format-*/*/sweep.json"))

FILES = ROOT / "docs" / "example"
TOURISM = ("dataset=csv", f"dataset.nodes={FILES}/tourism.csv", f"dataset.edges={FILES}/edges.csv")
DATA_BY_SAMPLE = {
    "numbers": TOURISM,
    "labels": TOURISM,
    "links": (*EXAMPLE, f"pairs={FILES}/edges.csv"),
    "signals": ("dataset=signals", f"dataset.signals={FILES}/pipes/days.csv"),
}
SCORE_BY_SAMPLE = {"numbers": "test_r2", "labels": "test_roc_auc", "links": "test_roc_auc"}


def _name(path):
    return path.relative_to(SAMPLES).as_posix()


def test_every_format_has_a_sample():
    assert all((SAMPLES / f"format-{version + 1}").is_dir() for version in range(max(FORMAT, CHECKPOINT_FORMAT)))


def _value(cell):
    return float(cell) if NUMBER.fullmatch(cell) else cell


@pytest.mark.parametrize("sample", RUNS, ids=_name)
def test_a_stored_run_predicts_as_it_did(gcn, sample):
    done = gcn("task=predict", f"source={sample / 'run'}", *DATA_BY_SAMPLE.get(sample.name, EXAMPLE))
    stored = json.loads((sample / "run/metrics.json").read_text())
    score = SCORE_BY_SAMPLE.get(sample.name, "test_acc")
    assert done.json("prediction.json")[score] == pytest.approx(stored[score], abs=1e-5)
    for now, then in zip(done.rows("predictions.csv"), rows(sample / "predictions.csv"), strict=True):
        for column, cell in then.items():
            if NUMBER.fullmatch(cell):
                assert float(now[column]) == pytest.approx(float(cell), abs=1e-4, rel=1e-4)
            else:
                assert now[column] == cell


@pytest.mark.parametrize("sweep", SWEEPS, ids=_name)
def test_a_stored_sweep_is_reported_and_resumes_with_nothing_run_again(gcn, sweep):
    for now, then in zip(gcn("task=report", f"source={sweep}").rows(), rows(sweep / "summary.csv"), strict=True):
        assert {key: _value(now[key]) for key in then} == pytest.approx({key: _value(then[key]) for key in then})
    copy = shutil.copytree(sweep, gcn.folder / "sweep")
    words = json.loads((sweep / "sweep.json").read_text())["command"].split()[1:]
    assert gcn(*words, "resume=sweep", code=2 if "K=-1,1" in words else 0).err.count("already done") == 1
    assert len(list(copy.glob("[!.]*/"))) == len(list(sweep.glob("[!.]*/")))


def test_a_later_format_is_refused(gcn):
    run = shutil.copytree(SAMPLES / "format-1/run", gcn.folder / "run")
    (run / "checkpoint.json").write_text(json.dumps({"format": CHECKPOINT_FORMAT + 1}))
    gcn.refuses("task=predict", "source=run", saying="later gcn-run")
