"""`task=describe`: a data set's statistics."""

from functools import partial
from pathlib import Path
from typing import Any

from gcn_runner.assembly import inputs
from gcn_runner.data.graph import Graph
from gcn_runner.results.tasks import Description
from gcn_runner.settings.run import Settings
from gcn_runner.targets.catalog import target_of
from gcn_runner.targets.target import Target
from gcn_runner.tasks import Job


def prepare(settings: Settings) -> Job:
    graph = inputs.any_graph_of(settings)
    target = target_of(settings.problem, graph)
    return Job(graph.name, [graph.hash, _split_sizes(graph)], partial(_run, target))


def _split_sizes(graph: Graph) -> dict[str, int | None]:
    """Of the graph's own first split."""
    if not graph.splits:
        return {"train": None, "val": None, "test": None}
    return {part: len(items) for part, items in graph.splits[0].parts.items()}


def _run(target: Target, folder: Path) -> str:
    graph = target.graph
    labels = target.describe()
    fields: dict[str, Any] = graph.facts | _split_sizes(graph) | labels.fields
    Description(dataset=graph.name, **fields).write(folder)
    return "\n".join([target.summary, *labels.sentences])
