"""The readout that a target's items call for."""

from typing import TYPE_CHECKING

from gcn_runner.data.graph import Graph
from gcn_runner.errors import UserError
from gcn_runner.settings.model import Design
from gcn_runner.settings.train import Train
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.target import Target

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.readouts import Readout


def readout_of(design: Design, train: Train, target: Target, graph: Graph) -> "Readout":
    """`graph` is the target's, as one split sees it."""
    from gcn_runner.nn.readouts import NodeReadout, PairReadout

    if target.items_are_pairs:
        return PairReadout(design, train, graph)
    return NodeReadout(target.outputs)


def require_readable(design: Design, filter: Filter | None, train: Train, target: Target) -> None:
    """Refuse a model for links on any other problem, and one that cannot serve for links."""
    if not target.items_are_pairs:
        if design.decoder is not None:
            raise UserError(f"model={design.name} has a decoder, which scores pairs of nodes. Add problem=links.")
        return
    if filter is not None and filter.basis is None:
        raise UserError(
            "A free response has a value for each eigenvalue of one graph, and links are predicted with more edges "
            "than they are trained on.\nSet model.response=spline."
        )
    if design.decoder == "neighbours" and train.batch_size is None and train.batches == 1:
        raise UserError(
            "model.decoder=neighbours learns from edges that are hidden from it, a batch at a time, and there is one "
            "batch.\nAdd train=ncn, or set train.batches=4."
        )
