"""Which models suit signals, and a network for them with its coarsening."""

from typing import TYPE_CHECKING

from gcn_runner.data.graph import Graph
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.files import Arrays
from gcn_runner.nn.architectures import NETWORKS, pooling_levels, traits_of
from gcn_runner.settings.model import Design, ModelSettings
from gcn_runner.settings.train import Train
from gcn_runner.spectral.coarsening import Coarsening, graclus
from gcn_runner.spectral.filter import Filter

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.network import Network
    from gcn_runner.ops.backend import Backend
    from gcn_runner.propagation.interface import Propagator


def names_signal_network(model: ModelSettings) -> bool:
    network = NETWORKS.get(str((model.model_extra or {}).get("network")))
    return network is not None and network.traits.reads_signals


def require_suited(design: Design, filter: Filter | None, train: Train, graph: Graph) -> None:
    """Refuse a model for nodes on signals, and one for signals on nodes. A model that ignores edges suits both."""
    reads_signals = filter is not None and traits_of(design).reads_signals
    if reads_signals:
        pooling_levels(design)  # which checks the sizes
    if not isinstance(graph, Signals):
        if reads_signals:
            raise UserError(
                f"model={design.name} is for many signals on one graph, and {graph.name} has labels for its nodes.\n"
                "Use dataset=signals or dataset=mnist. For Chebyshev filters on nodes, use model=cheb."
            )
        return
    ignores_edges = filter is not None and filter.degree == 0 and not design.portfolio
    if not reads_signals and not ignores_edges:
        raise UserError(
            f"{graph.name} has many signals on one graph, and model={design.name} is for labels on nodes.\n"
            "Use model=chebnet or model=gc10, or model=mlp to ignore the graph. tune=quick searches their settings."
        )
    if train.consistency:
        raise UserError("train.consistency drops whole nodes' features, which for signals would be whole examples.")


def require_nodes(graph: Graph, task: str) -> None:
    if isinstance(graph, Signals):
        raise UserError(f"task={task} is for the nodes of a graph, and {graph.name} has many signals on one.")


def signal_network(design: Design, filter: Filter, graph: Graph, outputs: int, backend: "Backend") -> "Network":
    """`graph` is signals as one split sees them. If they come from a checkpoint, so does the coarsening."""
    from gcn_runner.nn.row_network import RowNetwork
    from gcn_runner.propagation.pyramid import Pyramid

    assert isinstance(graph, Signals) and graph.domain is not None
    coarsening = Coarsening.from_arrays(graph.domain, graph.learned)
    if not coarsening.parents:
        coarsening = graclus(graph.domain, pooling_levels(design)[-1], design.coarsening_seed)
    pyramid = Pyramid(filter, coarsening, design, backend)
    return RowNetwork.on_signals(design, pyramid, graph.features, outputs, backend)


def split_constants(graph: Graph, propagator: "Propagator | None") -> Arrays:
    """What the runs of one split need besides their weights, and `Graph.restored` takes."""
    from gcn_runner.propagation.pyramid import Pyramid

    if isinstance(propagator, Pyramid):
        return graph.learned | propagator.coarsening.to_arrays()
    return graph.learned
