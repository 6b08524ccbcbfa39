"""Results with scores of a test's choosing, made from a stored sample."""

import json

from command import ROOT

from gcn_runner.files import fingerprint
from gcn_runner.reports.summary import StoredResult
from gcn_runner.results.measures import MEASURES

SAMPLE = ROOT / "tests/samples/format-1/run"


def job(dataset, model, val, tests, measure="acc", settings=None, typed=None, split="public", **fields):
    """A run for each of `tests`. `settings` are the model's, and count as typed unless `typed` says otherwise.

    Under another measure than accuracy, accuracy runs the opposite way, so that going by it would show.
    """
    result, settings, keys = json.loads((SAMPLE / "metrics.json").read_bytes()), settings or {}, MEASURES[measure]
    result["runs"] = [
        result["runs"][0] | {"seed": seed, "val_acc": 1 - val, "test_acc": 1 - test} | {keys.val: val, keys.test: test}
        for seed, test in enumerate(tests)
    ]
    result["settings"]["model"] |= {"name": model} | settings
    result["split"] |= {"name": split, "hash": fingerprint(dataset, split), "count": 1}
    result |= {"dataset": dataset, "model": model, "K": settings.get("K"), "measure": measure}
    result["configuration"] = fingerprint(dataset, model, settings, split)
    result["overrides"] = {f"model.{key}": str(value) for key, value in settings.items()} if typed is None else typed
    return StoredResult(SAMPLE, result | fields)
