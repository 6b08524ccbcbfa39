"""Results with scores of a test's choosing, made from a stored sample."""

import json
from types import SimpleNamespace

from command import ROOT

from gcn_runner.files import fingerprint
from gcn_runner.reports.rows import TrainedJob
from gcn_runner.results.metrics import Metrics
from gcn_runner.targets.catalog import TARGETS, measures_of
from gcn_runner.targets.measure import NON_NEGATIVE, Measure

SAMPLE = ROOT / "tests/samples/format-1/run"

# A problem of which the product knows nothing. Its one measure is no percentage, and lower is better.
DISTANCE = Measure("km", "distance", "distance", None, higher_is_better=False, percent=False, bounds=NON_NEGATIVE)
ROUTING = "routing"


def add_routing(monkeypatch):
    monkeypatch.setitem(TARGETS, ROUTING, SimpleNamespace(measures=(DISTANCE,)))


def job(dataset, model, val, tests, measure="acc", settings=None, typed=None, split="public", groups=None, **fields):
    """A run for each of `tests`. `settings` are the model's, and count as typed unless `typed` says otherwise.

    `groups` changes other groups of settings, and `fields` the top level of the result. The measures that the job
    is not ranked by run the opposite way, so that going by one of them would show.
    """
    settings = settings or {}
    if typed is None:
        typed = {f"model.{key}": str(value) for key, value in settings.items()}
    problem = ROUTING if measure == DISTANCE.key else "classification"

    result = json.loads((SAMPLE / "metrics.json").read_bytes())
    result["runs"] = [_run(seed, problem, measure, val, test) for seed, test in enumerate(tests)]
    changes = {"model": {"name": model} | settings, "split": {"name": split}} | (groups or {})
    for group, values in changes.items():
        result["settings"][group] |= values
    result["split"] |= {"name": split, "hash": fingerprint(dataset, split), "count": 1}
    result |= {"dataset": dataset, "model": model, "K": settings.get("K"), "problem": problem, "measure": measure}
    result["configuration"] = fingerprint(dataset, changes)
    result["overrides"] = typed
    return TrainedJob(SAMPLE, Metrics.model_validate(result | fields))


def _run(seed, problem, ranked_by, val, test):
    """A test score of None makes a run that diverged."""
    run = {"seed": seed, "split": 0, "epochs": 12, "kept_epoch": 12, "diverged": test is None, "stopped_early": False}
    for measure in measures_of(problem):
        if test is None:
            run |= {measure.val: None, measure.test: None}
        elif measure.key == ranked_by:
            run |= {measure.val: val, measure.test: test}
        else:
            run |= {measure.val: 1 - val, measure.test: 1 - test}
    return run
