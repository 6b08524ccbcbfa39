"""The built-in networks, which `model.network` names. Each returns the layers up to its embedding, and the rest."""

import math
from collections.abc import Callable

from gcn_runner.nn.blocks import Blocks, Layers
from gcn_runner.nn.layers import GatedHops, Keep, NearIdentity, Parameter, ReLU, Scale, Skip

Architecture = tuple[Layers, Layers]


def stack(b: Blocks) -> Architecture:
    """H ← ReLU(Σ_m b_m(L) H W_m) (Kipf and Welling 2017), or an MLP in which only the first or last layer filters."""
    last, hidden = b.design.layers - 1, b.design.hidden

    def layer(i: int, outputs: int) -> Layers:
        block = b.convolution if i in b.design.filtering_layers else b.linear
        return [b.dropout(i, i == last), *block(i, hidden if i else b.features, outputs)]

    return [part for i in range(last) for part in (*layer(i, hidden), *b.activation(i))], layer(last, b.classes)


def tuned_gcn(b: Blocks) -> Architecture:
    """H ← ReLU(norm(Â H W + b + H W')) in every layer, and then a linear map to the classes (Luo et al. 2024)."""
    depth, hidden, body = b.design.layers, b.design.hidden, []
    for i in range(depth):
        body += [b.dropout(i), *b.convolution(i, hidden if i else b.features, hidden), *b.activation(i)]
    return body, [b.dropout(2 * depth, last=True), *b.linear(depth, hidden, b.classes)]


def gcn2(b: Blocks) -> Architecture:
    """H ← ReLU(((1 - α) Â H + α H_0) ((1 - β) I + β W)), between two linear maps (Chen et al. 2020).

    In layer l, β = ln(1 + λ/l).
    """
    design, hidden = b.design, b.design.hidden
    w = Parameter((hidden, hidden), "hidden", 1 / math.sqrt(hidden))
    body = [b.dropout(0), *b.linear(0, b.features, hidden), ReLU(), Keep("initial", design.skip_weight)]
    for i in range(1, design.layers + 1):
        body += [Scale(1 - design.skip_weight), b.dropout(i), b.propagate(i, hidden), Skip("initial")]
        body += [
            NearIdentity(f"{i}.weight", w, math.log1p(design.identity_lambda / i)),
            *b.norm(str(i), hidden),
            ReLU(),
        ]
    return body, [b.dropout(design.layers + 1, last=True), *b.linear(design.layers + 1, hidden, b.classes)]


def _mlp(b: Blocks, between: Callable[[int], Layers]) -> Architecture:
    last, hidden, body = b.design.layers - 1, b.design.hidden, []
    for i in range(last):
        body += [b.dropout(i), *b.linear(i, hidden if i else b.features, hidden), *between(i)]
    return body, [b.dropout(last, last=True), *b.linear(last, hidden if last else b.features, b.classes)]


def dagnn(b: Blocks) -> Architecture:
    """Σ_{k=0..K} σ(Z_k w + b) Z_k, with Z_k = Â^k MLP(X) (Liu et al. 2020)."""
    body, head = _mlp(b, b.activation)
    return body, [*head, GatedHops(b.design.K or 0, b.matrix(b.classes, 1), b.offsets(b.classes, 1))]


def grand(b: Blocks) -> Architecture:
    """MLP(g(L) X), with any normalization before each dropout (Feng et al. 2020). X has to be dense."""
    body, head = _mlp(b, lambda i: [ReLU(), *b.norm(str(i), b.design.hidden)])
    smoothed = [b.propagate(0, b.features), *b.norm("input", b.features)]
    return ([*smoothed, *body], head) if body else ([], [*smoothed, *head])
