"""What gcn-run 0.2.0 stored is reported and repeated, and resumes with nothing run again."""

import json
import shlex
import shutil

import optuna
import pytest
from command import ROOT, rows

SAMPLES = ROOT / "tests/samples/release-0.2.0"
SCORES = ("val_acc", "test_acc")
SAME_SAMPLER = pytest.mark.skipif(
    not optuna.__version__.startswith("2.10."), reason="the samples were searched with Optuna 2.10"
)


def results(folder):
    """Each metrics.json in a run's or a sweep's folder, by the hash of its configuration."""
    stored = [json.loads(path.read_text("utf-8")) for path in folder.rglob("metrics.json")]
    return {result["configuration"]: result for result in stored}


def job_files(sweep):
    return {path: path.read_bytes() for path in sweep.glob("[!.]*/*")}


def mean_scores(result):
    return [result[key]["mean"] for key in SCORES]


@pytest.mark.parametrize("name", ["run", "tuned", "grid", "searches"])
def test_it_is_reported(gcn, name):
    reported = [float(row["test_acc_mean"]) for row in gcn("task=report", f"source={SAMPLES / name}").rows()]
    stored = [result["test_acc"]["mean"] for result in results(SAMPLES / name).values()]
    assert sorted(reported) == pytest.approx(sorted(stored))


@pytest.mark.parametrize(
    "name", ["run", "grid", pytest.param("tuned", marks=SAME_SAMPLER), pytest.param("searches", marks=SAME_SAMPLER)]
)
def test_it_is_repeated_with_the_same_hashes_scores_and_choices(gcn, name):
    stored = results(SAMPLES / name)
    done = gcn(f"rerun={SAMPLES / name}")
    repeated = results(done.folder)
    assert repeated.keys() == stored.keys()
    for configuration, result in repeated.items():
        assert mean_scores(result) == pytest.approx(mean_scores(stored[configuration]))
        assert result.get("tuning") == stored[configuration].get("tuning")
    assert "scores differ" not in done.out


@pytest.mark.parametrize("name", ["grid", "searches"])
def test_a_sweep_resumes_with_nothing_run_again(gcn, name):
    sweep = shutil.copytree(SAMPLES / name, gcn.folder / "sweep")
    manifest = json.loads((sweep / "sweep.json").read_text("utf-8"))
    before = job_files(sweep)
    _, *words = shlex.split(manifest["command"])
    done = gcn(*words, "resume=sweep")
    assert done.err.count("already done") == manifest["total"]
    assert job_files(sweep) == before
    assert [row["folder"] for row in done.rows()] == [row["folder"] for row in rows(SAMPLES / name / "summary.csv")]
