"""The models that `model=auto` chooses among. Those that come first are tried first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Candidate:
    """A choice of `model=`, with changes to its general settings.

    Attributes:
        train: A choice of `train=`, in place of the model's own.
        raw_counts: Whether features that are word counts stay unscaled.
    """

    label: str
    model: str
    changes: Mapping[str, Any]
    train: str | None = None
    raw_counts: bool = False


ROOMY = {"model.hidden": 64, "model.bias": True, "train.decay": "all", "train.epochs": 500}
PATIENT = {"train.stop": "patience", "train.patience": 150}
CONSISTENT = {"train.epochs": 1500, "train.stop": "either", "train.patience": 150, "train.views": 2}
SHALLOW = {"model.layers": 3, "train.epochs": 400}
DEEP = {"model.layers": 8, "model.dropout": 0.2, "train.weight_decay": 0.0, "train.epochs": 500}
WIDE = {
    "model.hidden": 256,
    "model.layers": 3,
    "model.norm": "none",
    "model.skip": "none",
    "train.lr": 0.005,
    "train.weight_decay": 5e-4,
    "train.epochs": 300,
}

YARDSTICK = Candidate("MLP, without the graph", "mlp", ROOMY, train="best_val")  # shows whether the edges help
FOR_ANY_GRAPH = (
    YARDSTICK,
    Candidate("GCN", "gcn", ROOMY, train="best_val"),
    Candidate("GCN with skips and norm", "tuned_gcn", PATIENT | SHALLOW, raw_counts=True),
    Candidate("GPR-GNN, a learned filter", "gpr", ROOMY, train="best_val"),
    Candidate("APPNP, a smoothing filter", "appnp", {"train.epochs": 600}),
)
FOR_FEW_LABELS = (
    Candidate("DAGNN", "dagnn", PATIENT | {"model.dropout": 0.8, "train.weight_decay": 5e-3}),
    Candidate("APPNP with consistency", "appnp", ROOMY | CONSISTENT, train="consistency"),
    Candidate("GRAND", "grand", CONSISTENT),
)
FOR_MANY_LABELS = (
    Candidate("deep GCN with skips and norm", "tuned_gcn", PATIENT | DEEP, raw_counts=True),
    Candidate("JacobiConv, a filter for each class", "jacobi", {"train.epochs": 500, "train.patience": 100}),
    Candidate("GCNII", "gcn2", {"model.layers": 6, "model.skip_weight": 0.3, "train.epochs": 500}, raw_counts=True),
    Candidate("wide GCN", "tuned_gcn", PATIENT | WIDE, raw_counts=True),
)
CANDIDATES = (*FOR_ANY_GRAPH, *FOR_FEW_LABELS, *FOR_MANY_LABELS)
