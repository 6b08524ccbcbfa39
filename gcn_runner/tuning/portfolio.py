"""The models that `model=auto` chooses among. They go by a graph's statistics, and never by its name."""

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Graph, Split
from gcn_runner.nn.architectures import traits_of
from gcn_runner.settings.model import Design
from gcn_runner.settings.portfolio import FOR_ANY_GRAPH, FOR_FEW_LABELS, FOR_MANY_LABELS, Candidate
from gcn_runner.settings.train import Train

FEW_LABELS = 0.2  # the share of training nodes under which the others are worth a loss of their own


def candidates(graph: Graph, split: Split) -> tuple[Candidate, ...]:
    has_few_labels = len(split.train) < FEW_LABELS * graph.nodes
    return FOR_ANY_GRAPH + (FOR_FEW_LABELS if has_few_labels else FOR_MANY_LABELS)


def scalings(graph: Graph) -> tuple[str, ...]:
    """The `dataset.scaling`s worth trying, the usual one first."""
    if graph.treatment["kind"] == "identity" or not graph.treatment.get("width"):
        return ()
    if not (sp.issparse(graph.features) and graph.features.min() >= 0):
        return "standard", "none"
    return ("standard", "rows") if graph.treatment["kind"] == "standard" else ("rows", "none")


def epoch_seconds(graph: Graph, design: Design, train: Train) -> float:
    """A rough time on one core. Budgets go by this and not by the clock, so that a search repeats exactly."""
    nodes, width, dense = (
        graph.nodes,
        design.hidden if design.layers > 1 else len(graph.classes),
        isinstance(graph.features, np.ndarray),
    )
    inputs = graph.features.size * (4 + width / 16 if dense else 2 + width / 6) * (1 + (design.skip == "linear"))
    layer = nodes * width * (8 + width / 8 + 8 * (design.norm != "none") + width / 8 * (design.skip == "linear"))
    traits = traits_of(design)
    filtered = len(graph.classes) if design.propagate == "last" or traits.filters_outputs else width
    hops = 0 if design.filter == "mlp" else design.K or design.layers
    spreading = hops * (graph.adjacency.nnz + 4 * nodes) * (16 + max(16, filtered)) / 4
    passes = (2 * train.views + 1) / 3 if train.consistency else 1
    layers = max(1, traits.hidden_layers(design) + traits.extra_work)
    return 1e-9 * passes * (inputs + layer * layers + spreading) + 3e-4
