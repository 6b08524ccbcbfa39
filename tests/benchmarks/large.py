"""Times `model=sign` from a file to `metrics.json`, on a seeded graph of ogbn-products' size and on a tenth of it.

The graph is written into the given folder, with the run's cache, and needs about 12 GB there.
"""

import argparse
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np

NODES = 2_449_029
EDGES = 61_859_140
FEATURES = 100
CLASSES = 47
HOMOPHILY = 0.3  # the share of edges that are drawn within a class
SIGNAL = 0.1  # the deviation of the classes' centres, where that of the noise is 1
HUBS = 2.0  # the power by which some nodes get far more edges than others


class Arrays(NamedTuple):
    edges: np.ndarray
    features: np.ndarray
    labels: np.ndarray


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    metrics: dict


def draw(nodes, edges):
    rng = np.random.default_rng(0)
    labels = rng.integers(CLASSES, size=nodes)
    features = rng.standard_normal((nodes, FEATURES), np.float32)
    features += SIGNAL * rng.standard_normal((CLASSES, FEATURES), np.float32)[labels]

    by_class = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    sources = rng.integers(nodes, size=edges)
    classes = np.where(rng.random(edges) < HOMOPHILY, labels[sources], rng.integers(CLASSES, size=edges))
    ranks = (sizes[classes] * rng.random(edges) ** HUBS).astype(int)
    return Arrays(np.column_stack([sources, by_class[starts[classes] + ranks]]), features, labels)


def as_npz(graph, folder):
    np.savez(folder / "graph.npz", **graph._asdict())
    return ["dataset=npz", f"dataset.path={folder / 'graph.npz'}"]


def as_parquet(graph, folder):
    columns = {f"x{number}": np.ascontiguousarray(column) for number, column in enumerate(graph.features.T)}
    sources, targets = np.ascontiguousarray(graph.edges.T)
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        db.register("nodes", {"id": np.arange(len(graph.labels)), "label": graph.labels, **columns})
        db.register("edges", {"source": sources, "target": targets})
        for name in ("nodes", "edges"):
            db.table(name).write_parquet(str(folder / f"{name}.parquet"))
    return ["dataset=csv", f"dataset.nodes={folder / 'nodes.parquet'}", f"dataset.edges={folder / 'edges.parquet'}"]


def as_ogb(graph, folder):
    raw = folder / "raw"
    raw.mkdir()
    tables = {"edge": graph.edges, "node-feat": graph.features, "node-label": graph.labels[:, None]}
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        for name, table in tables.items():
            db.register("rows", {f"c{number}": column for number, column in enumerate(np.ascontiguousarray(table.T))})
            db.table("rows").write_csv(str(raw / f"{name}.csv"), header=False)
    return ["dataset=file", f"dataset.path={folder}"]


FORMATS = {"npz": as_npz, "parquet": as_parquet, "ogb": as_ogb}


def write(form, nodes, edges, folder):
    return FORMATS[form](draw(nodes, edges), folder)


def written(form, shrinking, folder):
    """The words for the graph. Another process makes it, since a child's peak memory starts at its parent's."""
    folder.mkdir()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(write, form, NODES // shrinking, EDGES // shrinking, folder).result()


def run(words, folder, cache):
    command = [Path(sysconfig.get_path("scripts"), "gcn-run"), "model=sign", *words, f"cache_dir={cache}"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, f"hydra.run.dir={folder}"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit("The run failed.")
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return Run(seconds, usage.ru_maxrss * bytes_a_unit / 1e9, json.loads((folder / "metrics.json").read_text()))


def print_row(name, result):
    seconds = result.metrics["seconds"]
    (only_run,) = result.metrics["runs"]
    stages = " | ".join(f"{seconds[stage]:.0f}" for stage in ("load", "prepare", "train"))
    accuracy = 100 * only_run["test_acc"]
    totals = f"{result.seconds:.0f} | {result.peak_gb:.1f}"
    print(f"| {name} | {stages} | {totals} | {only_run['epochs']} | {accuracy:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--format", default="npz", choices=FORMATS)
    parser.add_argument("words", nargs="*", help="further settings")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        scratch = Path(name)
        cache = scratch / "cache"
        run(["dataset=karate"], scratch / "compiling", cache)
        print("| Graph | Reading, s | Hops, s | Training, s | Whole, s | Peak GB | Epochs | Accuracy |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        whole = run([*written(arguments.format, 1, scratch / "whole"), *arguments.words], scratch / "first", cache)
        print_row("Whole", whole)
        same_epochs = f"train.epochs={whole.metrics['runs'][0]['epochs']}"
        words = [*written(arguments.format, 10, scratch / "tenth"), *arguments.words, same_epochs]
        tenth = run(words, scratch / "second", cache)
        print_row("A tenth", tenth)
    print(f"\nTen times the nodes take {whole.seconds / tenth.seconds:.1f} times as long.")


if __name__ == "__main__":
    main()
