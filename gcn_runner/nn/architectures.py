"""The built-in networks, which `model.network` names. A new one is a function here, under `@network`.

Nothing here imports torch, so settings are checked and results are read without it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gcn_runner.errors import UserError
from gcn_runner.nn.blocks import Blocks
from gcn_runner.nn.layers import Dropout, GatedHops, Keep, Layers, NearIdentity, Parameter, ReLU, Scale, Skip
from gcn_runner.nn.traits import Traits
from gcn_runner.settings.messages import suggestion
from gcn_runner.settings.model import Design


class Parts(NamedTuple):
    """The `body` maps the features to the embedding, and the `head` maps that to the outputs."""

    body: Layers
    head: Layers


Assemble = Callable[[Blocks], Parts]


class Architecture(NamedTuple):
    assemble: Assemble
    traits: Traits


NETWORKS: dict[str, Architecture] = {}


def network(**traits: Any) -> Callable[[Assemble], Assemble]:
    """Make a function the network of its name. The arguments are its `Traits`."""

    def register(assemble: Assemble) -> Assemble:
        NETWORKS[assemble.__name__] = Architecture(assemble, Traits(**traits))
        return assemble

    return register


def architecture_of(design: Design) -> Architecture:
    if design.network not in NETWORKS:
        raise UserError(
            f"model.network={design.network} should be one of {', '.join(NETWORKS)}."
            f"{suggestion(design.network, NETWORKS)}"
        )
    return NETWORKS[design.network]


def traits_of(design: Design) -> Traits:
    return architecture_of(design).traits


@network()
def stack(blocks: Blocks) -> Parts:
    """H ← ReLU(Σ_m b_m(L) H W_m) (Kipf and Welling 2017), or an MLP in which only the first or last layer filters."""
    design = blocks.design
    last = design.layers - 1

    def layer(number: int, outputs: int) -> Layers:
        block = blocks.convolution if number in design.filtering_layers else blocks.linear
        return [blocks.dropout(number, last=number == last), *block(number, blocks.inputs(number), outputs)]

    body: Layers = []
    for number in range(last):
        body += layer(number, design.hidden)
        body += blocks.activation(number)
    return Parts(body, layer(last, blocks.outputs))


@network(filters_every_layer=True, separate_head=True)
def tuned_gcn(blocks: Blocks) -> Parts:
    """H ← ReLU(norm(Â H W + b + H W')) in every layer, and then a linear map to the outputs (Luo et al. 2024)."""
    depth = blocks.design.layers
    hidden = blocks.design.hidden
    body: Layers = []
    for number in range(depth):
        body.append(blocks.dropout(number))
        body += blocks.convolution(number, blocks.inputs(number), hidden)
        body += blocks.activation(number)
    head_site = 2 * depth  # the sites below it are those of the layers' inputs and of their filters
    return Parts(body, [blocks.dropout(head_site, last=True), *blocks.linear(depth, hidden, blocks.outputs)])


@network(
    unused=("skip", "residual", "propagate", "filter_dropout", "filter_bias"),
    always_reads=("identity_lambda", "hidden_decay", "skip_weight"),
    fixed_filter=True,
    separate_head=True,
)
def gcn2(blocks: Blocks) -> Parts:
    """H ← ReLU(((1 - α) Â H + α H_0) ((1 - β) I + β W)), between two linear maps (Chen et al. 2020).

    H_0 is the result of the first linear map. In layer l, β = ln(1 + λ/l).
    """
    design = blocks.design
    hidden = design.hidden
    alpha = design.skip_weight
    matrix = Parameter((hidden, hidden), "hidden", bound=1 / math.sqrt(hidden))
    body = [blocks.dropout(0), *blocks.linear(0, blocks.features, hidden), ReLU(), Keep("initial", alpha)]
    for number in range(1, design.layers + 1):
        beta = math.log1p(design.identity_lambda / number)
        body += [Scale(1 - alpha), blocks.dropout(number), blocks.propagate(number, hidden), Skip("initial")]
        body += [NearIdentity(f"{number}.weight", matrix, beta), *blocks.norm(str(number), hidden), ReLU()]
    last = design.layers + 1
    return Parts(body, [blocks.dropout(last, last=True), *blocks.linear(last, hidden, blocks.outputs)])


@network(
    unused=("propagate", "filter_dropout", "filter_bias", "skip=linear"),
    fixed_filter=True,
    repeats_filter=True,
    filters_outputs=True,
    extra_work=1,
)
def dagnn(blocks: Blocks) -> Parts:
    """Σ_{k=0..K} σ(Z_k w + b) Z_k, with Z_k = Â^k MLP(X) (Liu et al. 2020)."""
    body, head = _mlp(blocks, blocks.activation)
    gates = GatedHops(blocks.design.K or 0, blocks.matrix(blocks.outputs, 1), blocks.offsets(blocks.outputs, 1))
    return Parts(body, [*head, gates])


@network(
    unused=("propagate", "filter_dropout", "filter_bias", "skip", "residual"),
    always_reads=("norm",),
    fixed_filter=True,
    filters_features=True,
    extra_work=1,
)
def grand(blocks: Blocks) -> Parts:
    """MLP(g(L) X), with any normalization before each dropout (Feng et al. 2020)."""

    def activation(number: int) -> Layers:
        return [ReLU(), *blocks.norm(str(number), blocks.design.hidden)]

    smoothing = [blocks.propagate(0, blocks.features), *blocks.norm("input", blocks.features)]
    body, head = _mlp(blocks, activation)
    if not body:  # with no hidden layer, the embedding is the outputs
        return Parts([], smoothing + head)
    return Parts(smoothing + body, head)


@network(
    unused=("propagate", "filter_dropout", "filter_bias", "skip=linear", "method", "rank", "tolerance"),
    reads_hops=True,
    fixed_filter=True,
    repeats_filter=True,
)
def sign(blocks: Blocks) -> Parts:
    """MLP([X, Â X, ..., Â^K X]) (Frasca et al. 2020)."""
    return _mlp(blocks, blocks.activation)


@network(
    unused=("propagate", "filter_dropout", "filter_bias", "skip", "residual", "norm", "dropout_at"),
    always_reads=("hidden_decay", "widths", "pooling", "coarsening_seed"),
    reads_signals=True,
)
def chebnet(blocks: Blocks) -> Parts:
    """X ← pool(ReLU(Σ_m b_m(L) X W_m + b)) for each of the widths, and then an MLP (Defferrard et al. 2016)."""
    design = blocks.design
    pyramid = blocks.pyramid
    assert pyramid is not None
    levels = pooling_levels(design)
    body = [blocks.dropout(0)] if design.input_dropout else []
    channels = blocks.features // pyramid.nodes(0)
    for number, width in enumerate(design.widths):
        body += blocks.pooled_convolution(number, levels[number], levels[number + 1], channels, width)
        channels = width

    inputs = channels * pyramid.nodes(levels[-1])
    last = len(design.widths) + design.layers - 1
    for number in range(len(design.widths), last):
        body += [*blocks.dense(number, inputs, design.hidden), ReLU(), Dropout(design.dropout, site=number)]
        inputs = design.hidden
    return Parts(body, blocks.dense(last, inputs, blocks.outputs))


def pooling_levels(design: Design) -> list[int]:
    """The level of coarsening at which each convolution works, and then the level at which the last one ends."""
    sizes = list(design.pooling)
    if len(sizes) != len(design.widths):
        raise UserError(
            f"model.widths={list(design.widths)} and model.pooling={sizes} should be as long as each other.\n"
            "Give each convolution a pooling size. A size of 1 is no pooling."
        )
    levels = [0]
    for size in sizes:
        if size.bit_count() != 1:
            raise UserError(f"model.pooling={sizes} should hold powers of 2, as each coarsening merges pairs.")
        levels.append(levels[-1] + round(math.log2(size)))
    return levels


def _mlp(blocks: Blocks, activation: Callable[[int], Layers]) -> Parts:
    """H ← activation(H W + b), with no activation after the last layer."""
    last = blocks.design.layers - 1
    body: Layers = []
    for number in range(last):
        body.append(blocks.dropout(number))
        body += blocks.linear(number, blocks.inputs(number), blocks.design.hidden)
        body += activation(number)
    return Parts(body, [blocks.dropout(last, last=True), *blocks.linear(last, blocks.inputs(last), blocks.outputs)])
