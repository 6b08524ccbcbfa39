"""Trains every seed on every split, a chunk per core, and scores them."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from gcn_runner.data.graph import Split
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays
from gcn_runner.nn.network import Network
from gcn_runner.propagation.exact import Exact
from gcn_runner.settings.model import Model
from gcn_runner.settings.train import Train
from gcn_runner.training.chunks import lay_out
from gcn_runner.training.loop import Labelled, fit
from gcn_runner.training.scores import score

EARLY = 20  # a seed that the stopping rule ends by this epoch has hardly been trained


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some seeds on one split: each one's entry in `metrics.json`, its test scores, history and weights."""

    runs: list[dict[str, Any]]
    tests: list[dict[str, Any]]
    histories: list[np.ndarray]
    weights: Arrays


@contextmanager
def worker_pool(
    network: Network, workers: int, advance: Callable[[float], None]
) -> Iterator[tuple[ThreadPoolExecutor, Callable[[int], None]]]:
    """Threads to compute in, and a function for them to report progress with, which ends them after Ctrl-C.

    They flush denormals, which Adam's moments decay into and which are slow.
    """
    users_threads, cancelled = torch.get_num_threads(), threading.Event()
    torch_works = network.backend.kernel_cache is None or isinstance(network.propagator, Exact)

    def tick(amount: int) -> None:
        if cancelled.is_set():
            raise CancelledError
        advance(amount)

    def prepare() -> None:
        torch.set_flush_denormal(True)
        torch.get_num_threads()  # torch sets a thread up on first use, and would undo the next line
        torch.set_num_threads(network.backend.threads // workers if torch_works else 1)  # idle ones would spin

    pool = ThreadPoolExecutor(workers, initializer=prepare)
    try:
        yield pool, tick
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(users_threads)


def train_all(
    network: Network,
    model: Model,
    settings: Train,
    labels: np.ndarray,
    splits: list[Split],
    seeds: np.ndarray,
    advance: Callable[[float], None] = lambda amount: None,
) -> Generator[Chunk, None, None]:
    """Yield the chunks in order of split and seed. Only a few are in memory at a time."""
    if (settings.stop != "none" or settings.keeps_best) and not all(len(split.val) for split in splits):
        raise UserError("The split has no validation nodes. Add some, or set train.stop=none train.keep=last.")
    layout = lay_out(network, seeds, len(splits))

    @torch.no_grad()
    def work(index: int, parts: dict[str, Labelled], chunk: np.ndarray) -> Chunk:
        with network.backend.ops(layout.threads) as ops:
            trained = fit(ops, network, model, settings, parts["train"], parts.get("val"), chunk, tick)
            logits = {name: network.forward(ops, trained.weights, p.view).cpu().numpy() for name, p in parts.items()}
        runs, tests = [], []
        for i, seed in enumerate(chunk.tolist()):
            diverged = bool(trained.diverged[i]) or not np.isfinite(logits["train"][i]).all()
            scores = {} if diverged else {n: score(logits[n][i], labels[getattr(splits[index], n)]) for n in parts}
            epochs, test = len(trained.histories[i]), scores.get("test", {})
            tests.append(test)
            runs.append(
                {"seed": seed, "split": index}
                | {f"{name}_acc": scores.get(name, {}).get("acc") for name in ("test", "val", "train")}
                | {"test_f1": test.get("f1"), "test_roc_auc": test.get("roc_auc")}
                | {"epochs": epochs, "kept_epoch": int(trained.kept_epoch[i]), "diverged": diverged}
                | {"stopped_early": not diverged and epochs <= EARLY and epochs < settings.epochs}
            )
        return Chunk(runs, tests, trained.histories, {n: w.cpu().numpy() for n, w in trained.weights.items()})

    with worker_pool(network, layout.workers, advance) as (pool, tick):
        pending: deque[Future[Chunk]] = deque()
        for index, split in enumerate(splits):
            named = {"train": split.train, "val": split.val, "test": split.test}
            parts = {name: Labelled.of(network, labels, nodes) for name, nodes in named.items() if len(nodes)}
            for chunk in layout.chunks:
                pending.append(pool.submit(work, index, parts, chunk))
                if len(pending) > 2 * layout.workers - 1:
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
