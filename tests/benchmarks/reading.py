"""Times the reading of a large graph from CSV: `python tests/benchmarks/reading.py`.

Each read runs in a fresh process, so that its peak memory is its own. The peer is DuckDB alone, which
loads the same two files into tables and does not match ids, check values or build a matrix.
"""

import platform
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

from gcn_runner.assembly.inputs import training_graph
from gcn_runner.machine import cores
from gcn_runner.words import dataset_settings

NODES = 1_000_000
EDGES_PER_NODE = 10
NUMERIC_COLUMNS = 8


def write(folder: Path, nodes: int) -> None:
    """Text ids in no order, blank labels, numbers, a category and weighted edges."""
    numbers = ", ".join(f"round(hash(i, {c}) % 20000 / 100 - 100, 2) AS x{c}" for c in range(NUMERIC_COLUMNS))
    tables = {
        "nodes": f"""SELECT 'n-' || i AS id, ['red', 'green', 'blue', NULL][1 + (hash(i) % 4)::INT] AS label,
            {numbers}, 'g' || hash(i, 'g') % 5 AS kind FROM range({nodes}) t(i) ORDER BY hash(i, 'row')""",
        "edges": f"""SELECT 'n-' || hash(hash(i) // 7) % {nodes} AS source,
            'n-' || hash(i) % {nodes} AS target, (1 + hash(i, 'w') % 99) / 10 AS weight
            FROM range({nodes * EDGES_PER_NODE}) t(i)""",
    }
    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        for name, query in tables.items():
            db.sql(query).write_csv(str(folder / f"{name}.csv"))


def ours(folder: Path, nodes: int) -> None:
    words = ["dataset=csv", f"dataset.nodes='{folder / 'nodes.csv'}'", f"dataset.edges='{folder / 'edges.csv'}'"]
    graph = training_graph(dataset_settings(words))
    assert graph.nodes == nodes
    assert graph.adjacency.nnz > 1.99 * EDGES_PER_NODE * nodes  # both directions, but for a few repeats


def peer(folder: Path, nodes: int) -> None:
    with duckdb.connect(config={"threads": cores()}) as db:
        db.execute("SET enable_progress_bar = false")
        for name in ("nodes", "edges"):
            db.execute(f"CREATE TABLE {name} AS FROM read_csv(?)", [str(folder / f"{name}.csv")])
        assert db.execute("SELECT count(*) FROM nodes").fetchall() == [(nodes,)]


def measure(job: Callable[[Path, int], None], folder: Path, nodes: int) -> tuple[float, float]:
    """Seconds, and peak gigabytes."""
    start = time.perf_counter()
    job(folder, nodes)
    seconds = time.perf_counter() - start
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_a_unit
    return seconds, peak_bytes / 1e9


def main() -> None:
    versions = f"Python {platform.python_version()}, DuckDB {duckdb.__version__}"
    print(f"{platform.machine()}, {cores()} cores, {versions}")
    print("One read each, imports not counted.\n")
    print("| Nodes | Edges | Files | gcn-run | DuckDB alone |\n|---|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for nodes in (NODES // 10, NODES):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                pool.submit(write, folder, nodes).result()
                size = sum(path.stat().st_size for path in folder.iterdir())
                results = [pool.submit(measure, job, folder, nodes).result() for job in (ours, peer)]
            cells = " | ".join(f"{seconds:.1f} s, {peak:.2f} GB" for seconds, peak in results)
            print(f"| {nodes:,} | {nodes * EDGES_PER_NODE:,} | {size / 1e6:,.0f} MB | {cells} |", flush=True)


if __name__ == "__main__":
    main()
