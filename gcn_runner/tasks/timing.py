"""`task=timing`: the seconds that a training step takes when every labelled node is a target."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.assembly.filters import load_filter
from gcn_runner.console import progress
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.files import write_json
from gcn_runner.results.formats import FORMAT, versions
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.tasks import Job
from gcn_runner.training.chunks import lay_out
from gcn_runner.training.loop import Labelled, fit
from gcn_runner.training.trainer import worker_pool


def prepare(settings: Settings) -> Job:
    filter, graph = load_filter(settings.effective_model, settings.config_dirs), inputs.graph_of(settings)
    identity = [graph.hash, settings.record(), settings.device.model_dump(), settings.seed, settings.runs]
    title = f"{inputs.title(graph, settings.effective_model)} {graph.facts['edges']} edges"
    return Job(title, identity, partial(_run, settings, filter, graph))


def _run(settings: Settings, filter: Filter, graph: Graph, folder: Path) -> str:
    model, rules = (
        settings.effective_model,
        settings.train.model_copy(update={"stop": "none", "keep": "last"}),
    )
    network = inputs.network_of(model, filter, graph, len(graph.classes), settings)
    lay_out(network, np.zeros(1), 1)  # refuses what cannot fit
    targets = Labelled.of(network, graph.labels, np.flatnonzero(graph.labels != UNLABELLED))
    warmed = rules.model_copy(update={"epochs": rules.epochs + 1})  # the clock starts after the first step

    def seconds_per_epoch(seed: int) -> float:
        ends: list[float] = []

        def clock(amount: int) -> None:
            ends.append(time.perf_counter())
            tick(amount)

        with network.backend.ops() as ops:
            fit(ops, network, model, warmed, targets, None, np.array([seed]), clock)
        return (ends[-1] - ends[0]) / max(1, len(ends) - 1)

    with (
        progress(inputs.title(graph, model), settings.runs * warmed.epochs) as advance,
        worker_pool(network, 1, advance) as (pool, tick),
    ):
        times = list(pool.map(seconds_per_epoch, range(settings.seed, settings.seed + settings.runs)))
    result: dict[str, Any] = {"format": FORMAT, "dataset": graph.name, "model": model.name, "K": model.K, **graph.facts}
    result |= {"epochs": rules.epochs, "runs": settings.runs, "seconds_per_epoch": float(np.mean(times))}
    result |= {
        "device": str(network.backend.device),
        "threads": network.backend.threads,
        "versions": versions(),
    }
    write_json(folder / "timing.json", result | {"overrides": settings.given})
    return f"{np.mean(times):.3g} s per epoch on {graph.facts['edges']:,} edges"
