"""`task=describe`: a data set's statistics."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.assembly import inputs
from gcn_runner.data.graph import UNLABELLED, Graph
from gcn_runner.data.wording import quoted
from gcn_runner.files import write_json
from gcn_runner.results.formats import FORMAT
from gcn_runner.settings.run import Settings
from gcn_runner.tasks import Job

MOST_CLASSES_SHOWN = 10


def prepare(settings: Settings) -> Job:
    graph = inputs.any_graph_of(settings)
    own = {part: len(getattr(graph.splits[0], part)) if graph.splits else None for part in ("train", "val", "test")}

    def run(folder: Path) -> str:
        labels = label_facts(graph)
        write_json(
            folder / "description.json", {"format": FORMAT, "dataset": graph.name, **graph.facts, **own, **labels}
        )
        return "\n".join([inputs.facts_line(graph), *_sentences(labels)])

    return Job(graph.name, [graph.hash, own], run)


def label_facts(graph: Graph) -> dict[str, Any]:
    """The class sizes, and the share of edges between labelled nodes that stay within a class.

    `chance_homophily` is that share if the ends of those edges were paired at random.
    """
    sizes = np.bincount(graph.labels[graph.labels != UNLABELLED], minlength=len(graph.classes))
    edges = sp.triu(graph.adjacency, k=1, format="coo")
    ends = graph.labels[np.stack([edges.row, edges.col])]
    ends = ends[:, (ends != UNLABELLED).all(axis=0)]
    return {
        "class_sizes": dict(zip(graph.classes, sizes.tolist(), strict=True)),
        "homophily": float((ends[0] == ends[1]).mean()) if ends.size else None,
        "chance_homophily": float(((np.bincount(ends.ravel()) / ends.size) ** 2).sum()) if ends.size else None,
    }


def _sentences(facts: dict[str, Any]) -> list[str]:
    sizes, lines = facts["class_sizes"], []
    if sizes:
        total, largest = sum(sizes.values()), sorted(sizes, key=lambda name: -sizes[name])[:MOST_CLASSES_SHOWN]
        shown = ", ".join(f"{quoted(name)} {sizes[name]:,} ({sizes[name] / total:.1%})" for name in largest)
        rest = f", and {len(sizes) - len(largest):,} more, down to {min(sizes.values()):,}"
        lines.append(f"Class balance: {shown}{rest * (len(sizes) > len(largest))}.")
    if facts["homophily"] is not None:
        lines.append(
            f"Edge homophily: {facts['homophily']:.3f} of the edges between labelled nodes stay within a class, "
            f"against {facts['chance_homophily']:.3f} by chance."
        )
    return lines
