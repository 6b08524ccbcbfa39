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
        ignores_graph: Whether it is a yardstick, which shows how much the edges help.
    """

    label: str
    model: str
    changes: Mapping[str, Any]
    train: str | None = None
    raw_counts: bool = False
    ignores_graph: bool = False


@dataclass(frozen=True)
class Portfolio:
    """The candidates for one problem. Some suit only a graph with few training nodes, or only one with many.

    Attributes:
        for_ensembles: Models that are no networks. They make other mistakes, so all of them train in full.
        in_batches: The only candidates on a graph that is too large to train on whole.
    """

    always: tuple[Candidate, ...]
    for_few_labels: tuple[Candidate, ...] = ()
    for_many_labels: tuple[Candidate, ...] = ()
    for_ensembles: tuple[Candidate, ...] = ()
    in_batches: tuple[Candidate, ...] = ()

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return (*self.always, *self.for_few_labels, *self.for_many_labels, *self.for_ensembles, *self.in_batches)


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

FOR_ANY_GRAPH = (
    Candidate("MLP, without the graph", "mlp", ROOMY, train="best_val", ignores_graph=True),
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
    Candidate("JacobiConv, a filter for each output", "jacobi", {"train.epochs": 500, "train.patience": 100}),
    Candidate("GCNII", "gcn2", {"model.layers": 6, "model.skip_weight": 0.3, "train.epochs": 500}, raw_counts=True),
    Candidate("wide GCN", "tuned_gcn", PATIENT | WIDE, raw_counts=True),
)
FOR_ENSEMBLES = (
    Candidate("trees", "trees", {}, raw_counts=True),
    Candidate("trees, without the graph", "flat_trees", {}, raw_counts=True, ignores_graph=True),
)
IN_BATCHES = (
    Candidate("MLP in batches, without the graph", "sign", {"K": 0}, ignores_graph=True),
    Candidate("SIGN of three hops", "sign", {"K": 3}),
    Candidate("SIGN of one hop", "sign", {"K": 1}),
)
FOR_NODES = Portfolio(FOR_ANY_GRAPH, FOR_FEW_LABELS, FOR_MANY_LABELS, FOR_ENSEMBLES, IN_BATCHES)

LINEAR_ENCODER = {"model.layers": 1, "model.latent": 64, "train.lr": 0.003}
ROOMY_ENCODER = {"model.hidden": 64, "model.latent": 64, "model.dropout": 0.5}
WIDE_INNER_PRODUCTS = {"model.decoder": "dot", "K": 4, "model.latent": 128, "train.lr": 0.003}
FOR_LINKS = Portfolio(
    always=(
        Candidate("NCN, with common neighbours", "ncn", {}, raw_counts=True),
        Candidate("linear, without the graph", "mlp", LINEAR_ENCODER, "links", raw_counts=True, ignores_graph=True),
        Candidate("graph auto-encoder", "gae", ROOMY_ENCODER, "links", raw_counts=True),
        Candidate("four hops and inner products", "ncn", WIDE_INNER_PRODUCTS, raw_counts=True),
        Candidate("NCN of one hop", "ncn", {"K": 1, "model.dropout": 0.4}, raw_counts=True),
    )
)

PORTFOLIOS = {"links": FOR_LINKS}  # by the name of a problem that needs one of its own


def portfolio_for(problem: str) -> Portfolio:
    return PORTFOLIOS.get(problem, FOR_NODES)
