"""Runs `gcn-run` in a process of its own, and reads what it wrote."""

import csv
import json
import multiprocessing
import os
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest

POSIX = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, terminals or a shell")
ROOT = Path(__file__).parents[1]
SCRIPT = str(Path(sysconfig.get_path("scripts"), "gcn-run"))
SMALL = ("dataset=sbm", "dataset.nodes=300", "dataset.features=60", "train.epochs=25")
EXAMPLE = (
    "dataset=csv",
    f"dataset.nodes={ROOT}/docs/example/nodes.csv",
    f"dataset.edges={ROOT}/docs/example/edges.csv",
)

# Forking from a server that has loaded torch and the kernels saves seconds on every command.
FORKS = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
multiprocessing.set_forkserver_preload(["warm"])


def exhaust_memory():
    """From here on, loading a graph asks for more than any machine has."""
    from gcn_runner.data.readers import synthetic

    synthetic.sbm = lambda *arguments: bytearray(2**60)


def _main(words, folder, environment, before):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, name in ((1, ".stdout"), (2, ".stderr")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), descriptor)
    sys.argv[:] = ["gcn-run", *words]
    from gcn_runner.cli import main

    if before:
        before()
    main()


@dataclass
class Done:
    code: int
    out: str
    err: str
    folder: Path | None

    def json(self, name="metrics.json"):
        return json.loads((self.folder / name).read_text("utf-8"))

    def rows(self, name="summary.csv"):
        return rows(self.folder / name)


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@dataclass
class Command:
    folder: Path
    before: Callable[[], None] | None = None  # runs first, in the command's process

    def __call__(self, *words, code=0, script=False):
        words = [str(word) for word in words]
        if script:
            process = subprocess.run([SCRIPT, *words], cwd=self.folder, capture_output=True, text=True, timeout=600)
            status, out, err = process.returncode, process.stdout, process.stderr
        else:
            process = FORKS.Process(target=_main, args=(words, self.folder, dict(os.environ), self.before))
            process.start()
            process.join()
            status, out, err = process.exitcode, *((self.folder / n).read_text() for n in (".stdout", ".stderr"))
        assert status == code and "Traceback" not in err, out + err
        return Done(
            status, out, err, self.folder / out.rpartition("Output: ")[2].strip() if "Output: " in out else None
        )

    def refuses(self, *words, saying):
        done = self(*words, code=2)
        message = done.err.partition("error: ")[2]
        assert "Error executing job" not in done.err
        assert saying in message and message.count("\n") <= 2 and not done.out, done.err
        return message

    def start(self, *words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([SCRIPT, *words], cwd=self.folder, text=True, **pipes)
