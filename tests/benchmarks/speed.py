"""Times gcn-run and its peers in turn: `python tests/benchmarks/speed.py [--device cuda] [part of a case's name ...]`.

The work is a training step and a validation pass for each epoch, with no early stopping. Each side runs in a
process of its own, so that its peak memory is its own. Ours is timed whole, with pruning, initialization and
scoring. A peer's set-up and first epoch are free, and its later epochs are timed for a few seconds and scaled.
"""

import argparse
import os
import platform
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from shutil import copytree

import numpy as np

from gcn_runner.assembly.models import backend_of, build
from gcn_runner.config import dataset_settings
from gcn_runner.data.graph import undirected
from gcn_runner.data.sources import load_graph
from gcn_runner.machine import cores
from gcn_runner.tasks.train import Work

KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}
PEER_SECONDS = 3
CITATIONS = ("cora", "citeseer", "pubmed")
CHEB = "runs=20 model=cheb K=3 train.epochs=40"


@dataclass(frozen=True)
class Case:
    name: str
    words: str
    peer: str = "tuned"
    options: tuple[int, ...] = ()


MILLION = "dataset=sbm dataset.nodes=1000000 dataset.degree=20 dataset.features=128 dataset.words=1"
ARXIV = "dataset=sbm dataset.nodes=169343 dataset.degree=13.8 dataset.classes=40 dataset.features=128 dataset.words=1"
CASES = [
    *(Case(f"GCN, 100 seeds, {name}", f"dataset={name} runs=100") for name in CITATIONS),
    *(Case(f"cheb K=3, 20 seeds, 40 epochs, {name}", f"dataset={name} {CHEB}", "cheb", (3,)) for name in CITATIONS),
    *(Case(f"GCN, 1 seed, {name}", f"dataset={name}") for name in CITATIONS),
    Case("10 random splits, 1 seed each, cora", "split=random split.count=10"),
    Case("hidden 256, 1 seed, cora", "model.hidden=256", options=(256,)),
    Case("8 layers, 1 seed, cora", "model.layers=8", options=(16, 8)),
    Case("cheb K=10, 1 seed, cora", "model=cheb K=10", "cheb", (10,)),
    Case("gcn2, 64 layers, 60 epochs, cora", "model=gcn2 train.epochs=60", "Gcn2", (64, 64)),
    Case(
        "tuned_gcn, 50 epochs, minesweeper",
        "model=tuned_gcn dataset=minesweeper split.count=1 train.epochs=50",
        "TunedGcn",
        (64, 12),
    ),
    Case("grand, cora", "model=grand", "Grand"),
    Case("search of 64 trials of GCN, cora", "tune=quick tune.trials=64 model.hidden=16"),
    Case("spectral, 1 seed, cora", "model=spectral", "spectral"),
    Case("spectral, 10 seeds, 50 epochs, cora", "model=spectral runs=10 train.epochs=50", "spectral"),
    Case("twins, 100 seeds, 20 epochs, cora", "runs=100 device.kernels=false train.epochs=20"),
    Case(
        "arxiv's size, 20 epochs",
        f"{ARXIV} model.hidden=256 model.layers=3 train.epochs=20 split.train=0.54 split.val=0.18",
        options=(256, 3),
    ),
    Case(
        "1M nodes, 3 epochs", f"{MILLION} model.hidden=64 train.epochs=3 split.train=0.5 split.val=0.1", options=(64,)
    ),
]
GROWTH = {
    "growth: ten times the nodes": ("dataset=sbm runs=10 train.epochs=100 dataset.nodes=3000", 1),
    "growth: ten times the seeds": ("train.epochs=30 runs=100", 10),
}


def read(settings):
    """The large graphs get dense features, and the one of ogbn-arxiv's size gets hubs of over 10,000 edges."""
    graph, rng = load_graph(settings.dataset, settings.data_dir, settings.cache_dir), np.random.default_rng(0)
    if graph.nodes == 169_343:
        sources, targets = rng.integers(graph.nodes, size=1_170_000), graph.nodes * rng.random(1_170_000) ** 2.6
        graph = replace(
            graph, adjacency=undirected(sources, rng.permutation(graph.nodes)[targets.astype(int)], graph.nodes)
        )
    return (
        graph if graph.nodes < 100_000 else replace(graph, features=rng.standard_normal((graph.nodes, 128), np.float32))
    )


def load(case, device):
    return Work(
        dataset_settings(["train.stop=none", "train.epochs=200", f"device={device}", *case.words.split()]), read
    )


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def ours(case, device):
    """Seconds for each run, and peak GB. Short cases take the median of up to five."""
    from gcn_runner.training.trainer import train_all

    if "tune" in case.words:
        import_module("optuna")  # as elsewhere, imports are not timed
    work, times = load(case, device), []
    settings, graph, splits = work.training.settings, work.training.graph, work.training.splits
    model, _ = build(work.training.blueprint, graph, len(graph.classes), backend_of(settings), settings.cache_dir)
    runs = settings.tune.trials or len(splits) * settings.runs
    while len(times) < 5 and sum(times) < 3:
        start = time.perf_counter()
        if settings.tune.trials:  # with the winner's run, which the peer is spared
            work.run(None)
        else:
            chunks = train_all(model, settings.train, graph.labels, splits, np.arange(settings.runs))
            assert sum(own.epochs for chunk in chunks for own in chunk.outcomes) == runs * settings.train.epochs
        times.append(time.perf_counter() - start)
    return np.median(times) / runs, peak()


def peer(case, device):
    import peers
    import torch
    from torch_geometric.data import Data
    from torch_geometric.utils import index_to_mask

    torch.set_num_threads(cores())
    training = load(case, device).training
    settings, graph, split = training.settings, training.graph, training.splits[0]
    x = graph.features if isinstance(graph.features, np.ndarray) else graph.features.toarray()
    data = Data(
        torch.from_numpy(x), torch.tensor(np.array(graph.adjacency.nonzero())).long(), y=torch.tensor(graph.labels)
    )
    data.train_mask, data.val_mask = (
        index_to_mask(torch.tensor(part), graph.nodes) for part in (split.train, split.val)
    )
    data = data.to(device)
    epochs = peers.epochs(getattr(peers, case.peer)(data, *case.options).to(device), data)
    next(epochs)
    start, count = time.perf_counter(), 0
    while count < 2 or time.perf_counter() - start < PEER_SECONDS:
        count += 1
        assert np.isfinite(next(epochs))
    return (time.perf_counter() - start) / count * settings.train.epochs, peak()


def apart(job, *args, environment=()):
    before = dict(os.environ)
    os.environ.update(environment)
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(job, *args).result()
    finally:
        os.environ.clear()
        os.environ.update(before)


def wall(command, environment):
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | environment, check=True, capture_output=True)
    return time.perf_counter() - start


def whole_process():
    with tempfile.TemporaryDirectory() as scratch:
        copytree(dataset_settings([]).data_dir, Path(scratch, "Cora", "raw"))
        command = [Path(sysconfig.get_path("scripts"), "gcn-run"), "device=cpu", "train.stop=none"]
        command += [
            f"hydra.run.dir={scratch}/run",
        ]
        script = [sys.executable, Path(__file__).with_name("peers.py"), "Cora", scratch]
        _, *warm = [(wall(command, {}), wall(script, KEEP_FREED_MEMORY)) for _ in range(3)]
    own, theirs = np.median(warm, axis=0)
    print(f"\nWhole process on Cora: {own:.1f} s against {theirs:.1f} s, {theirs / own:.1f}x.", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("only", nargs="*", default=[""])
    arguments = parser.parse_args()
    device = arguments.device

    def wanted(name):
        return any(part in name for part in arguments.only)

    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "torch-geometric", "numba"))
    print(f"{platform.machine()}, {cores()} cores, {device}, Python {platform.python_version()}, {libraries}")
    print("\n| Work | Ours, s a run | Peer, s a run | Ratio | Peak GB, ours / peer |\n|---|--:|--:|--:|--:|")
    for case in (case for case in CASES if wanted(case.name)):
        (own, memory), (theirs, their_memory) = (
            apart(ours, case, device),
            apart(peer, case, device, environment=KEEP_FREED_MEMORY),
        )
        print(
            f"| {case.name} | {own:.3g} | {theirs:.3g} | {theirs / own:.1f}x | {memory:.1f} / {their_memory:.1f} |",
            flush=True,
        )
    for name, (words, seeds) in (item for item in GROWTH.items() if wanted(item[0])):
        small, large = (apart(ours, Case(name, own), device) for own in (words, f"{words}0"))
        print(
            f"\n{name}: {seeds * large[0] / small[0]:.1f}x the time, and {small[1]:.1f} to {large[1]:.1f} GB.",
            flush=True,
        )
    if wanted("whole process"):
        whole_process()


if __name__ == "__main__":
    main()
