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
from functools import partial
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from shutil import copytree

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.assembly.filters import load_filter
from gcn_runner.config import compose_settings
from gcn_runner.data.splits import draw_splits
from gcn_runner.machine import cores
from gcn_runner.settings.datasets import Planetoid, Sbm

KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}
PEER_SECONDS = 4
CITATIONS = ("cora", "citeseer", "pubmed")
CHEB = "runs=100 model=cheb K=3"


@dataclass(frozen=True)
class Case:
    name: str
    graph: str
    words: str
    peers: tuple[str, ...] = ("example", "tuned")
    options: tuple[int, ...] = ()


CASES = [
    *(Case(f"GCN, 100 seeds, {name}", name, "runs=100") for name in CITATIONS),
    *(Case(f"cheb K=3, 100 seeds, {name}", name, CHEB, ("cheb",), (3,)) for name in CITATIONS[:2]),
    Case("cheb K=3, 100 seeds, 40 epochs, pubmed", "pubmed", f"{CHEB} train.epochs=40", ("cheb",), (3,)),
    *(Case(f"GCN, 1 seed, {name}", name, "", ("tuned",)) for name in CITATIONS),
    Case("hidden 256, 1 seed, cora", "cora", "model.hidden=256", ("tuned",), (256,)),
    Case("8 layers, 1 seed, cora", "cora", "model.layers=8", ("tuned",), (16, 8)),
    Case("cheb K=10, 1 seed, cora", "cora", "model=cheb K=10", ("cheb",), (10,)),
    Case("10 random splits, 1 seed each, cora", "cora", "split=random split.count=10", ("tuned",)),
    Case("spectral, 1 seed, cora", "cora", "model=spectral", ("spectral",)),
    Case("spectral, 10 seeds, cora", "cora", "model=spectral runs=10", ("spectral",)),
    Case("twins, 100 seeds, 20 epochs, cora", "cora", "runs=100 device.kernels=false train.epochs=20", ("tuned",)),
    Case(
        "1M nodes, 3 epochs",
        "million",
        "model.hidden=64 train.epochs=3 split.train=0.5 split.val=0.1",
        ("tuned",),
        (64,),
    ),
]
GROWTH = [
    (Case("growth: ten times the nodes", "3000", "runs=10 train.epochs=100"), {"graph": "30000"}),
    (Case("growth: ten times the seeds", "cora", "runs=100 train.epochs=30"), {"words": "runs=1000 train.epochs=30"}),
]


def load(case, device):
    settings = compose_settings(["train.stop=none", f"device={device}", *case.words.split()])
    sbm = partial(Sbm, name="sbm", classes=5, homophily=0.75, seed=0)
    if case.graph in CITATIONS:
        graph = inputs.graph_of(settings, Planetoid(name=case.graph, url="unused", timeout=1))
    elif case.graph == "million":
        graph = inputs.graph_of(settings, sbm(nodes=10**6, degree=20, features=5, words=1))
        graph = replace(graph, features=np.random.default_rng(0).standard_normal((10**6, 128), np.float32))
    else:
        graph = inputs.graph_of(settings, sbm(nodes=int(case.graph), degree=4, features=1000, words=18))
    return settings, graph, draw_splits(settings.split, graph)


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def ours(case, device):
    """Seconds for each run, peak GB, and operations per second. Short cases take the median of up to three."""
    from arithmetic import flops_per_epoch

    from gcn_runner.training.trainer import train_all

    settings, graph, splits = load(case, device)
    model, times = settings.effective_model, []
    network = inputs.network_of(model, load_filter(model, []), graph, len(graph.classes), settings)
    network.backend.warm_up()
    while len(times) < 3 and sum(times) < 4:
        start = time.perf_counter()
        chunks = train_all(network, model, settings.train, graph.labels, splits, np.arange(settings.runs))
        assert (
            sum(run["epochs"] for chunk in chunks for run in chunk.runs)
            == len(splits) * settings.runs * settings.train.epochs
        )
        times.append(time.perf_counter() - start)
    seconds = np.median(times) / len(splits) / settings.runs
    return seconds, peak(), flops_per_epoch(network, splits[0]) * settings.train.epochs / seconds


def peer(name, case, device):
    import peers
    import torch
    from torch_geometric.data import Data
    from torch_geometric.utils import index_to_mask

    torch.set_num_threads(cores())
    settings, graph, (split, *_) = load(case, device)
    x = graph.features if isinstance(graph.features, np.ndarray) else graph.features.toarray()
    data = Data(
        torch.from_numpy(x), torch.tensor(np.array(graph.adjacency.nonzero())).long(), y=torch.tensor(graph.labels)
    )
    data.train_mask, data.val_mask = (
        index_to_mask(torch.tensor(part), graph.nodes) for part in (split.train, split.val)
    )
    data = data.to(device)
    epochs = peers.epochs(getattr(peers, name)(data, *case.options).to(device), data)
    next(epochs)
    start, count = time.perf_counter(), 0
    while count < 2 or time.perf_counter() - start < PEER_SECONDS:
        count += 1
        assert np.isfinite(next(epochs))
    return (time.perf_counter() - start) / count * settings.train.epochs, peak()


def arithmetic_limit(device):
    from arithmetic import peak_flops

    return peak_flops(device)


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
        copytree(compose_settings([]).data_dir, Path(scratch, "Cora", "raw"))
        command = [Path(sysconfig.get_path("scripts"), "gcn-run"), "device=cpu", "train.stop=none"]
        command += [f"hydra.run.dir={scratch}/run", f"cache_dir={scratch}/cache"]
        script = [sys.executable, Path(__file__).with_name("peers.py"), "Cora", scratch]
        first, *warm = [(wall(command, {}), wall(script, KEEP_FREED_MEMORY)) for _ in range(4)]
    own, theirs = np.median(warm, axis=0)
    print(f"\nWhole process on Cora: {own:.1f} s against {theirs:.1f} s, {theirs / own:.1f}x.", end=" ")
    print(f"The first run, which compiles: {first[0]:.0f} s.", flush=True)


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
    limit = apart(arithmetic_limit, device)
    print(f"The limit, a large dense product: {limit / 1e9:.0f} GFLOP/s\n")
    print("| Work | Ours, s a run | Peers, s a run | Ratio to the faster | Peak GB, ours / peer | Of the limit |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in (case for case in CASES if wanted(case.name)):
        seconds, memory, rate = apart(ours, case, device)
        others = {name: apart(peer, name, case, device, environment=KEEP_FREED_MEMORY) for name in case.peers}
        best, listed = min(others.values()), ", ".join(f"{name} {own[0]:.3g}" for name, own in others.items())
        cells = f"{seconds:.3g} | {listed} | {best[0] / seconds:.1f}x | {memory:.1f} / {best[1]:.1f}"
        print(f"| {case.name} | {cells} | {rate / limit:.1%} |", flush=True)
    for case, change in (pair for pair in GROWTH if wanted(pair[0].name)):
        small, large = (apart(ours, own, device) for own in (case, replace(case, **change)))
        factor = large[0] / small[0] * (10 if "words" in change else 1)
        print(f"\n{case.name}: {factor:.1f}x the time, and {small[1]:.1f} to {large[1]:.1f} GB.", flush=True)
    if wanted("whole process"):
        whole_process()


if __name__ == "__main__":
    main()
