"""What earlier releases stored must open. Never regenerate a sample: add a folder for each new format."""

import json
import shutil

import pytest
from command import EXAMPLE, ROOT, rows

from gcn_runner.reports.table import NUMBER
from gcn_runner.results.formats import CHECKPOINT_FORMAT, FORMAT

SAMPLES = [ROOT / "tests" / "samples" / f"format-{version}" for version in range(1, FORMAT + 1)]


def _value(cell):
    return float(cell) if NUMBER.fullmatch(cell) else cell


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_stored_run_predicts_as_it_did(gcn, sample):
    done = gcn("task=predict", f"source={sample / 'run'}", *EXAMPLE)
    stored = json.loads((sample / "run/metrics.json").read_text())
    assert done.json("prediction.json")["test_acc"] == pytest.approx(stored["test_acc"])
    for now, then in zip(done.rows("predictions.csv"), rows(sample / "predictions.csv"), strict=True):
        assert [now.pop(key) for key in ("id", "label")] == [then.pop(key) for key in ("id", "label")]
        assert {k: float(v) for k, v in now.items()} == pytest.approx({k: float(v) for k, v in then.items()}, abs=1e-4)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_stored_sweeps_are_reported_and_resumed(gcn, sample):
    for sweep in (path.parent for path in sample.glob("*/sweep.json")):
        for now, then in zip(gcn("task=report", f"source={sweep}").rows(), rows(sweep / "summary.csv"), strict=True):
            assert {key: _value(now[key]) for key in then} == pytest.approx({key: _value(then[key]) for key in then})
    shutil.copytree(sample / "train", gcn.folder / "train")
    words = json.loads((sample / "train/sweep.json").read_text())["command"].split()[1:]
    assert gcn(*words, "resume=train", code=2).err.count("already done") == 1


def test_a_later_format_is_refused(gcn):
    run = shutil.copytree(SAMPLES[0] / "run", gcn.folder / "run")
    (run / "checkpoint.json").write_text(json.dumps({"format": CHECKPOINT_FORMAT + 1}))
    gcn.refuses("task=predict", "source=run", saying="later gcn-run")
