"""`task=timing`: the seconds that a training step takes when every labelled node is trained on."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.assembly import inputs
from gcn_runner.assembly.models import Blueprint, backend_of, blueprint_of, build
from gcn_runner.assembly.readouts import readout_of, require_readable
from gcn_runner.assembly.signals import require_nodes, require_suited
from gcn_runner.console import progress
from gcn_runner.data.graph import Split
from gcn_runner.errors import UserError
from gcn_runner.ops.layout import lay_out
from gcn_runner.results.formats import versions
from gcn_runner.results.tasks import Timing
from gcn_runner.settings.run import Settings
from gcn_runner.targets.catalog import target_of
from gcn_runner.targets.target import Target
from gcn_runner.tasks import Job
from gcn_runner.training.lesson import Lesson
from gcn_runner.training.loop import fit
from gcn_runner.training.workers import result_of, workers


def prepare(settings: Settings) -> Job:
    blueprint = blueprint_of(settings.effective_model, settings.config_dirs)
    design = blueprint.design
    if design.portfolio:
        raise UserError("task=timing times one model, and model=auto is a search among several. Name one.")
    if design.predictor != "network":
        raise UserError(f"task=timing times the training steps of a network, and {design.name} is none.")
    graph = inputs.graph_of(settings)
    require_nodes(graph, settings.task)
    require_suited(design, blueprint.filter, settings.train, graph)
    identity = [graph.hash, _record(settings), settings.device.model_dump(), settings.seed, settings.runs]
    order = "" if design.K is None else f" K={design.K}"
    title = f"{graph.name} {design.name}{order} {graph.facts['edges']} edges"
    target = target_of(settings.problem, graph)
    require_readable(design, blueprint.filter, settings.train, target)
    return Job(title, identity, partial(_run, settings, blueprint, target))


def _record(settings: Settings) -> dict[str, Any]:
    """The settings, without those at their neutral values."""
    return {
        **settings.problem.in_effect(),
        "dataset": settings.dataset.model_dump(mode="json", exclude_defaults=True),
        "train": settings.train.model_dump(mode="json", exclude_defaults=True),
        "split": settings.split.model_dump(mode="json", exclude_defaults=True),
        "model": settings.effective_model.model_dump(mode="json", exclude={"space"}),
    }


def _run(settings: Settings, blueprint: Blueprint, target: Target, folder: Path) -> str:
    graph = target.graph
    design = blueprint.design
    readout = readout_of(design, settings.train, target, graph)
    encoder, _ = build(blueprint, graph, readout.channels, backend_of(settings), settings.cache_dir)
    model = readout.over(encoder)
    epochs = settings.train.epochs + 1  # the clock starts after the first step
    rules = settings.train.model_copy(update={"stop": "none", "keep": "last", "monitor": "loss", "epochs": epochs})
    items = target.known_items
    lesson = Lesson.of(model, target, Split(items, items[:0], items[:0]), rules)
    layout = lay_out(model.backend, model.footprint, seeds=np.zeros(1), splits=1)

    times = []
    with (
        progress(f"{graph.name} {design.name}", settings.runs * epochs) as advance,
        workers(1, layout.torch_threads, advance) as pool,
    ):
        for seed in range(settings.seed, settings.seed + settings.runs):
            times.append(result_of(pool.submit(_seconds_per_epoch, lesson, seed, layout.threads, pool.tick)))
    seconds = float(np.mean(times))

    timing = Timing(
        dataset=graph.name,
        model=design.name,
        K=design.K,
        **graph.facts,
        epochs=settings.train.epochs,
        runs=settings.runs,
        seconds_per_epoch=seconds,
        device=str(model.backend.device),
        threads=model.backend.threads,
        versions=versions(),
        overrides=settings.given,
    )
    timing.write(folder)
    return f"{seconds:.3g} s per epoch on {graph.facts['edges']:,} edges"


def _seconds_per_epoch(lesson: Lesson, seed: int, threads: int, tick: Callable[[float], None]) -> float:
    ends: list[float] = []

    def note_the_time(epochs: float) -> None:
        ends.append(time.perf_counter())
        tick(epochs)

    with lesson.model.backend.ops(threads) as ops:
        fit(ops, lesson, np.array([seed]), note_the_time)
    return lesson.steps_per_epoch * (ends[-1] - ends[0]) / max(1, len(ends) - 1)
