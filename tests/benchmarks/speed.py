"""Times gcn-run and its peers in turn, on the rows of `cases.py`.

The work is a training step and a validation pass for each epoch, with no early stopping. Each side runs in a
process of its own, so that its peak memory is its own. Ours is timed whole, with pruning, initialization and
scoring. A peer's set-up and first epoch are free, and its later epochs are timed for a few seconds and scaled.
"""

import argparse
import math
import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from shutil import copytree
from statistics import median
from unittest.mock import patch

import peers
import signals
import torch
from cases import CASES, Case, graph_of, is_chosen
from floors import Machine, work_of_an_epoch
from ours import Timing, Trainer, peak_gb

from gcn_runner.machine import cores
from gcn_runner.words import dataset_settings

KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}  # glibc's settings, for the peers
SECONDS_TO_MEASURE = 3
MOST_REPEATS = 5
FEWEST_PEER_EPOCHS = 2
GROWTH = {
    "growth: ten times the nodes": (
        Case("small", "runs=10 train.epochs=100", graph="3,000 nodes"),
        Case("large", "runs=10 train.epochs=100", graph="30,000 nodes"),
    ),
    "growth: ten times the seeds": (
        Case("small", "runs=100 train.epochs=30"),
        Case("large", "runs=1000 train.epochs=30"),
    ),
}


def time_ours(case, device):
    """A short case is repeated, and takes the median."""
    with Trainer() as trainer:
        timings = [trainer.time(case.graph, case.settings(device))]
        while len(timings) < MOST_REPEATS and sum(timing.seconds for timing in timings) < SECONDS_TO_MEASURE:
            timings.append(trainer.time(case.graph, case.settings(device)))
    return timings[0]._replace(seconds=median(timing.seconds for timing in timings))


def in_own_process(function, *args):
    with patch.dict(os.environ, KEEP_FREED_MEMORY), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def time_peer(case, device):
    return in_own_process(_time_peer_here, case, device)


def _time_peer_here(case, device):
    torch.set_num_threads(cores())
    data = graph_of(case.graph).to(device)
    network = getattr(peers, case.peer)(data, **case.peer_options).to(device)
    epochs = peers.epochs(network, data)
    next(epochs)

    start = time.perf_counter()
    timed_epochs = 0
    while timed_epochs < FEWEST_PEER_EPOCHS or time.perf_counter() - start < SECONDS_TO_MEASURE:
        assert math.isfinite(next(epochs))
        timed_epochs += 1
    seconds_an_epoch = (time.perf_counter() - start) / timed_epochs
    return Timing(seconds_an_epoch * case.epochs, runs=1, peak_gb=peak_gb())


def floor_seconds(case, machine):
    """Of all the case's runs."""
    return in_own_process(_work_of_an_epoch, case).seconds_on(machine) * case.epochs


def _work_of_an_epoch(case):
    return work_of_an_epoch(graph_of(case.graph), case.settings("cpu"))


def print_row(case, device, machine):
    ours = time_ours(case, device)
    peer = time_peer(case, device)
    ratio = peer.seconds_a_run / ours.seconds_a_run
    times_floor = ""
    if case.has_floor and device == "cpu":
        times_floor = f"{ours.seconds / floor_seconds(case, machine):.2f}"
    cells = [
        case.name,
        f"{ours.seconds_a_run:.3g}",
        f"{peer.seconds_a_run:.3g}",
        f"{ratio:.1f}x",
        times_floor,
        f"{ours.peak_gb:.1f} / {peer.peak_gb:.1f}",
    ]
    print(f"| {' | '.join(cells)} |")


def print_growth(name, small_case, large_case, device):
    small = time_ours(small_case, device)
    large = time_ours(large_case, device)
    print(
        f"\n{name}: {large.seconds / small.seconds:.1f}x the time, and {small.peak_gb:.1f} to {large.peak_gb:.1f} GB."
    )


def print_chebnet(device):
    ours = signals.our_seconds_a_step(device)
    peer = in_own_process(signals.peer_seconds_a_step, device, cores())
    print(f"\nA step of chebnet: {ours:.3f} s against {peer:.3f} s, {peer / ours:.1f}x.")


def seconds_of(command, environment):
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


def print_whole_process():
    """The command against a PyG user's script, each from start to exit."""
    our_times = []
    peer_times = []
    with tempfile.TemporaryDirectory() as scratch:
        copytree(dataset_settings([]).data_dir, Path(scratch, "Cora", "raw"))
        gcn_run = Path(sysconfig.get_path("scripts"), "gcn-run")
        command = [gcn_run, "device=cpu", "train.stop=none", f"hydra.run.dir={scratch}/run"]
        script = [sys.executable, peers.__file__, "Cora", scratch]
        for _ in range(3):
            our_times.append(seconds_of(command, {}))
            peer_times.append(seconds_of(script, KEEP_FREED_MEMORY))
    ours = median(our_times[1:])  # the first turn fills the caches
    peer = median(peer_times[1:])
    print(f"\nWhole process on Cora: {ours:.1f} s against {peer:.1f} s, {peer / ours:.1f}x.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="parts of the names of the rows to time")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    arguments = parser.parse_args()
    device = arguments.device
    sys.stdout.reconfigure(line_buffering=True)

    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "torch-geometric", "numba"))
    print(f"{platform.machine()}, {cores()} cores, {device}, Python {platform.python_version()}, {libraries}")
    machine = in_own_process(Machine.measure)
    print(f"The floors are for {machine}.")
    print("\n| Work | Ours, s a run | Peer, s a run | Ratio | Ours / floor | Peak GB, ours / peer |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in CASES:
        if is_chosen(case.name, arguments.only):
            print_row(case, device, machine)
    for name, (small_case, large_case) in GROWTH.items():
        if is_chosen(name, arguments.only):
            print_growth(name, small_case, large_case, device)
    if is_chosen("a step of chebnet", arguments.only):
        print_chebnet(device)
    if is_chosen("whole process", arguments.only):
        print_whole_process()


if __name__ == "__main__":
    main()
