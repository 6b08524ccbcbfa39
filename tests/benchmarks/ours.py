"""Times our side of a case, in a process of any install of gcn-run.

Run as a script, it answers each line of JSON on its input with one on its output. `Trainer` is the other end.
"""

import importlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from functools import lru_cache
from typing import NamedTuple

from cases import graph_of, values_of

import gcn_runner


class Timing(NamedTuple):
    seconds: float
    runs: int
    peak_gb: float  # of the whole process so far

    @property
    def seconds_a_run(self):
        return self.seconds / self.runs


def peak_gb():
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_a_unit / 1e9


class Trainer:
    """A process of the given Python that trains on request, and sleeps in between."""

    def __init__(self, python=sys.executable):
        self._python = python

    def __enter__(self):
        self._messages = tempfile.TemporaryFile("w+")
        self._process = subprocess.Popen(
            [self._python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._messages, text=True
        )
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.wait()
        self._messages.close()

    def time(self, graph, settings):
        print(json.dumps({"graph": graph, "settings": settings}), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            self._messages.seek(0)
            raise SystemExit(f"{self._messages.read()}\n{self._python} failed on {graph} with {' '.join(settings)}.")
        return Timing(**json.loads(answer))


latest_graph = lru_cache(maxsize=1)(graph_of)


def time_training(graph, settings):
    """The `seconds.train` of the metrics: pruning, initialization, the epochs and scoring."""
    data = latest_graph(graph)
    values = values_of(settings)
    is_search = "tune.trials" in values
    if is_search:
        importlib.import_module("optuna")  # imports are not timed

    start = time.perf_counter()
    metrics = gcn_runner.train(data, *settings, scaling="none").metrics
    whole_call = time.perf_counter() - start

    if is_search:  # the metrics time only the winner's run
        return Timing(whole_call, int(values["tune.trials"]), peak_gb())
    for run in metrics["runs"]:
        assert run["epochs"] == int(values["train.epochs"]), "a run stopped early"
    return Timing(metrics["seconds"]["train"], len(metrics["runs"]), peak_gb())


def serve():
    for line in sys.stdin:
        with redirect_stdout(sys.stderr):
            timing = time_training(**json.loads(line))
        print(json.dumps(timing._asdict()), flush=True)


if __name__ == "__main__":
    serve()
