"""How long training takes, roughly, and how much memory.

Budgets go by this and not by the clock, so that a search repeats exactly.
"""

import numpy as np

from gcn_runner.data.graph import Graph
from gcn_runner.nn.architectures import traits_of
from gcn_runner.settings.model import Design
from gcn_runner.settings.train import Train
from gcn_runner.spectral.laplacian import BYTES_PER_ENTRY
from gcn_runner.targets.target import Target

NANOSECOND = 1e-9
OVERHEAD_SECONDS = 3e-4  # of an epoch, on a graph of any size
VECTOR = 16  # channels; a narrower signal takes as long to spread
USUAL_HIDDEN = 64
BYTES_PER_NUMBER = 16  # training holds four copies of each


def epoch_seconds(target: Target, design: Design, train: Train) -> float:
    """On one core. The numbers in the parts below are nanoseconds, and changing one changes what searches choose."""
    graph = target.graph
    traits = traits_of(design)
    outputs = design.latent if target.items_are_pairs else target.outputs
    width = design.hidden if design.layers > 1 else outputs
    filters_outputs = design.propagate == "last" or traits.filters_outputs
    filtered_width = outputs if filters_outputs else width
    layers = max(1, traits.hidden_layers(design) + traits.extra_work)

    nanoseconds = _reading_features(graph, design, width)
    if traits.reads_hops:
        nanoseconds *= 1 + (design.K or 0)
    nanoseconds += _hidden_layer(graph, design, width) * layers
    if not traits.reads_hops:
        nanoseconds += _spreading(graph, design, filtered_width)
    if target.items_are_pairs:
        edges = len(target.known_items)
        nanoseconds *= train.steps_per_epoch(edges)
        nanoseconds += (1 + train.negatives) * edges * _decoding_a_pair(design)
    return NANOSECOND * _passes(train) * nanoseconds + OVERHEAD_SECONDS


def whole_graph_bytes(target: Target) -> int:
    """What a GCN of two layers holds while it trains on the whole graph."""
    graph = target.graph
    activations = graph.nodes * (USUAL_HIDDEN + target.outputs)
    return BYTES_PER_NUMBER * (graph.features.size + activations) + BYTES_PER_ENTRY * graph.adjacency.nnz


def _reading_features(graph: Graph, design: Design, width: int) -> float:
    """The first layer drops out each stored feature, and multiplies it by a row of weights."""
    if isinstance(graph.features, np.ndarray):
        per_feature = 4 + width / 16
    else:
        per_feature = 2 + width / 6
    products = 2 if design.skip == "linear" else 1
    return graph.features.size * per_feature * products


def _hidden_layer(graph: Graph, design: Design, width: int) -> float:
    product = width / 8
    per_activation = 8 + product
    if design.norm != "none":
        per_activation += 8
    if design.skip == "linear":
        per_activation += product
    return graph.nodes * width * per_activation


def _spreading(graph: Graph, design: Design, width: int) -> float:
    """Each hop is a sparse product, in which a node costs as much as four edges."""
    if design.filter == "mlp":
        return 0.0
    hops = design.K or design.layers
    entries = graph.adjacency.nnz + 4 * graph.nodes
    return hops * entries * (VECTOR + max(VECTOR, width)) / 4


def _decoding_a_pair(design: Design) -> float:
    """A learned decoder has three layers, and first gathers what the graph says of the pair."""
    inner_product = 8 * design.latent
    if design.decoder != "neighbours":
        return inner_product
    return inner_product + design.decoder_hidden * (design.latent + design.decoder_hidden) / 2 + 4000


def _passes(train: Train) -> float:
    """A plain epoch goes forward, backward and over the validation items. Consistency repeats the first two."""
    if not train.consistency:
        return 1
    return (2 * train.views + 1) / 3
