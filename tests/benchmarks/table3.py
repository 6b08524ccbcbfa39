"""Times `gcn-run experiment=table3` in this install and in another, in turns, and sets ours against its floor."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cases import graph_of
from floors import Machine, Work, work_of_an_epoch

SEEDS_TO_COUNT = 8  # a whole chunk or more, since a chunk's seeds share the reading of a matrix


def seconds_of(python, folder, *words):
    start = time.perf_counter()
    command = [python, "-m", "gcn_runner", "experiment=table3", "device=cpu", f"hydra.sweep.dir={folder}", *words]
    subprocess.run(command, cwd=folder.parent, check=True, capture_output=True)
    return time.perf_counter() - start


def work_of_table(folder):
    """Each cell's work in an epoch, times the epochs that its runs took."""
    total = Work()
    for path in folder.rglob("metrics.json"):
        metrics = json.loads(path.read_text())
        settings = [f"model={metrics['model']}", f"runs={SEEDS_TO_COUNT}"]
        if metrics["K"] is not None:
            settings.append(f"K={metrics['K']}")
        epoch = work_of_an_epoch(graph_of(metrics["dataset"]), settings)
        repeats = sum(run["epochs"] for run in metrics["runs"]) / SEEDS_TO_COUNT
        total.flops += repeats * epoch.flops
        total.bytes += repeats * epoch.bytes
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the other install's Python")
    other_python = parser.parse_args().python

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for number, python in enumerate((other_python, sys.executable)):  # so that neither compiles while it is timed
            seconds_of(python, scratch / f"warm{number}", "runs=1", "train.epochs=1")
        other = seconds_of(other_python, scratch / "other")
        ours = seconds_of(sys.executable, scratch / "ours")
        work = work_of_table(scratch / "ours")
    machine = Machine.measure()
    floor = work.seconds_on(machine)
    print(f"Table 3 takes {ours:.0f} s, and {other:.0f} s in the other install: {other / ours:.2f}x.")
    print(f"At {machine}, its floor is {floor:.0f} s, so it takes {ours / floor:.2f} times its floor.")


if __name__ == "__main__":
    main()
