"""`task=describe`: a data set's statistics."""

from pathlib import Path

from gcn_runner.assembly import inputs
from gcn_runner.files import write_json
from gcn_runner.results.formats import FORMAT
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job


def prepare(settings: Settings) -> Job:
    graph = inputs.graph_of(settings)
    own = {part: len(getattr(graph.splits[0], part)) if graph.splits else None for part in ("train", "val", "test")}

    def run(folder: Path) -> str:
        write_json(folder / "description.json", {"format": FORMAT, "dataset": graph.name, **graph.facts, **own})
        return inputs.facts_line(graph)

    return Job(graph.name, [graph.hash, own], run)
