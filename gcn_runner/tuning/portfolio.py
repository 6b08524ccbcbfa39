"""The models that `model=auto` chooses among. They go by a graph's statistics, and never by its name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from gcn_runner.data.graph import Graph, Split
from gcn_runner.nn.architectures import traits_of
from gcn_runner.settings.model import Design
from gcn_runner.settings.train import Train

FEW_LABELS = 0.2  # the share of training nodes under which the others are worth a loss of their own


@dataclass(frozen=True)
class Candidate:
    """A model, with its `train=` if not its own, and changes to its general settings."""

    label: str
    model: str
    train: str | None
    changes: Mapping[str, Any]
    raw: bool = False  # whether word counts stay as they are


MLP = {"model.hidden": 64, "model.bias": True, "train.decay": "all", "train.epochs": 500}
DEEP = {"model.layers": 8, "model.dropout": 0.2, "train.weight_decay": 0.0, "train.epochs": 500}
WIDE = {"model.hidden": 256, "model.layers": 3, "model.norm": "none", "model.skip": "none", "train.lr": 0.005}
WIDE |= {"train.weight_decay": 5e-4, "train.epochs": 300}
PATIENT = {"train.stop": "patience", "train.patience": 150}
CONSISTENT = {"train.epochs": 1500, "train.stop": "either", "train.patience": 150}


def candidates(graph: Graph, split: Split) -> list[Candidate]:
    """Those that come first are tried first."""
    always = [
        Candidate("MLP, without the graph", "mlp", "best_val", MLP),
        Candidate("GCN", "gcn", "best_val", MLP),
        Candidate(
            "GCN with skips and norm", "tuned_gcn", None, PATIENT | {"model.layers": 3, "train.epochs": 400}, True
        ),
        Candidate("GPR-GNN, a learned filter", "gpr", "best_val", MLP),
        Candidate("APPNP, a smoothing filter", "appnp", None, {"train.epochs": 600}),
    ]
    if len(split.train) < FEW_LABELS * graph.nodes:
        return [
            *always,
            Candidate("DAGNN", "dagnn", None, PATIENT | {"model.dropout": 0.8, "train.weight_decay": 5e-3}),
            Candidate("APPNP with consistency", "appnp", "consistency", MLP | CONSISTENT | {"train.views": 2}),
            Candidate("GRAND", "grand", None, CONSISTENT | {"train.views": 2}),
        ]
    return [
        *always,
        Candidate("deep GCN with skips and norm", "tuned_gcn", None, PATIENT | DEEP, True),
        Candidate("JacobiConv, a filter for each class", "jacobi", None, {"train.epochs": 500, "train.patience": 100}),
        Candidate("GCNII", "gcn2", None, {"model.layers": 6, "model.skip_weight": 0.3, "train.epochs": 500}, True),
        Candidate("wide GCN", "tuned_gcn", None, PATIENT | WIDE, True),
    ]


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
