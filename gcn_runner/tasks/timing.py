"""`task=timing`: the seconds that a training step takes when every labelled node is a target."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.assembly.models import Blueprint, backend_of, blueprint_of, build
from gcn_runner.console import progress
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.errors import UserError
from gcn_runner.files import write_json
from gcn_runner.ops.layout import lay_out
from gcn_runner.results.formats import FORMAT, versions
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job
from gcn_runner.training.loop import Problem, fit
from gcn_runner.training.objectives import objectives
from gcn_runner.training.workers import result_of, workers


def prepare(settings: Settings) -> Job:
    blueprint, graph = blueprint_of(settings.effective_model, settings.config_dirs), inputs.graph_of(settings)
    if blueprint.design.portfolio:
        raise UserError("task=timing times one model, and model=auto is a search among several. Name one.")
    identity = [graph.hash, _record(settings), settings.device.model_dump(), settings.seed, settings.runs]
    order = "" if blueprint.design.K is None else f" K={blueprint.design.K}"
    title = f"{graph.name} {blueprint.design.name}{order} {graph.facts['edges']} edges"
    return Job(title, identity, partial(_run, settings, blueprint, graph))


def _record(settings: Settings) -> dict[str, Any]:
    """The settings, without those at their neutral values."""
    groups = {"dataset": settings.dataset, "train": settings.train, "split": settings.split}
    record = {name: group.model_dump(mode="json", exclude_defaults=True) for name, group in groups.items()}
    return record | {"model": settings.effective_model.model_dump(mode="json", exclude={"space"})}


def _run(settings: Settings, blueprint: Blueprint, graph: Graph, folder: Path) -> str:
    design, rules = blueprint.design, settings.train.model_copy(update={"stop": "none", "keep": "last"})
    model, _ = build(blueprint, graph, len(graph.classes), backend_of(settings), settings.cache_dir)
    backend, labelled = model.backend, np.flatnonzero(graph.labels != UNLABELLED)
    layout = lay_out(backend, model.footprint, np.zeros(1), 1)
    problem = Problem.of(model, *objectives(rules, graph.labels, labelled, labelled[:0], backend))
    warmed = rules.model_copy(update={"epochs": rules.epochs + 1})  # the clock starts after the first step

    def seconds_per_epoch(seed: int) -> float:
        ends: list[float] = []

        def clock(amount: int) -> None:
            ends.append(time.perf_counter())
            pool.tick(amount)

        with backend.ops(layout.threads) as ops:
            fit(ops, model, problem, warmed, np.array([seed]), clock)
        return (ends[-1] - ends[0]) / max(1, len(ends) - 1)

    with (
        progress(f"{graph.name} {design.name}", settings.runs * warmed.epochs) as advance,
        workers(1, layout.torch_threads, advance) as pool,
    ):
        times = [result_of(pool.submit(seconds_per_epoch, settings.seed + i)) for i in range(settings.runs)]
    result: dict[str, Any] = {
        "format": FORMAT,
        "dataset": graph.name,
        "model": design.name,
        "K": design.K,
        **graph.facts,
    }
    result |= {"epochs": rules.epochs, "runs": settings.runs, "seconds_per_epoch": float(np.mean(times))}
    result |= {
        "device": str(backend.device),
        "threads": backend.threads,
        "versions": versions(),
    }
    write_json(folder / "timing.json", result | {"overrides": settings.given})
    return f"{np.mean(times):.3g} s per epoch on {graph.facts['edges']:,} edges"
