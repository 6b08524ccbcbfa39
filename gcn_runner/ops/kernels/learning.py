"""Kernels for the losses and the optimizer."""

import math

import numpy as np

from gcn_runner.ops.kernels.compiling import (
    Floats1,
    Floats2,
    Floats3,
    Floats4,
    Integers1,
    Real,
    helper,
    kernel,
    share,
    subroutine,
)
from gcn_runner.ops.kernels.simd import EXPONENT_BIAS, QUADRUPLE_LANES, fma, load, power_of_two, total, zeros
from gcn_runner.ops.primitives import BETA1, BETA2, EPSILON

LOG2_E = np.float32(math.log2(math.e))
LN2_LEADING = np.float32(355 / 512)  # its products with exponents are exact
LN2_REST = np.float32(math.log(2) - 355 / 512)
LOWEST_EXPONENT = np.float32(-EXPONENT_BIAS * math.log(2))  # whose exponential counts as 0
TAYLOR = tuple(np.float32(1 / math.factorial(k)) for k in reversed(range(8)))


@helper
def _exp(x: np.float32) -> np.float32:
    """eˣ = 2ⁿ eʳ, for x = n ln 2 + r ≤ 0. Unlike the C library's, it lets a loop run on vectors. A NaN gets through."""
    if x < LOWEST_EXPONENT:
        x = LOWEST_EXPONENT
    n = np.floor(x * LOG2_E + np.float32(0.5))
    r = x - n * LN2_LEADING - n * LN2_REST
    series = np.float32(0)
    for coefficient in TAYLOR:
        series = series * r + coefficient
    exponent = np.int32(0) if np.isnan(n) else np.int32(n)
    return series * power_of_two(exponent)


@helper
def _top_index(logits: Floats1) -> np.uint64:
    top_index = np.uint64(0)
    top = logits[0]
    for c in range(np.uint64(1), np.uint64(len(logits))):
        logit = logits[c]
        if logit > top:
            top_index = np.uint64(c)
            top = logit
    return top_index


@helper
def _exponentials(logits: Floats1, p: Floats1) -> np.float32:
    """Fill p with exp(logits - their maximum), and return its sum."""
    top = logits[_top_index(logits)]
    norm = np.float32(0)
    for c in range(len(logits)):
        p[c] = _exp(logits[c] - top)
        norm += p[c]
    return norm


@subroutine
def _cross_entropy_of_rows(
    logits: Floats2, labels: Integers1, shares: Floats1, start: int, stop: int, gradient: Floats2
) -> tuple[float, int]:
    """The loss of some rows, and how many are right. Their exponentials are taken in one loop."""
    outputs = np.uint64(logits.shape[1])
    loss = 0.0
    correct = 0
    for row in range(np.uint64(start), np.uint64(stop)):
        top_index = _top_index(logits[row])
        top = logits[row, top_index]
        for c in range(outputs):
            gradient[row, c] = logits[row, c] - top
        loss -= np.float64(shares[row]) * gradient[row, np.uint64(labels[row])]
        correct += int(np.int64(top_index) == labels[row])

    values = gradient.flat
    for i in range(np.uint64(start) * outputs, np.uint64(stop) * outputs):
        values[i] = _exp(values[i])

    for row in range(np.uint64(start), np.uint64(stop)):
        norm = np.float32(0)
        for c in range(outputs):
            norm += gradient[row, c]
        factor = shares[row] / norm
        for c in range(outputs):
            gradient[row, c] *= factor
        gradient[row, np.uint64(labels[row])] -= shares[row]
        loss += np.float64(shares[row]) * np.log(norm)
    return loss, correct


@kernel
def cross_entropy(
    part: int,
    parts: int,
    logits: Floats3,
    labels: Integers1,
    shares: Floats1,
    block_rows: int,
    losses: Floats3,
    correct: Floats3,
    gradient: Floats3,
) -> None:
    """losses[S, blocks, 1] = Σ_i shares_i · -log p_i(label_i), over the rows i in each block of `logits`.

    p_i is the softmax of row i, and that row of the gradient is shares_i · (p_i - onehot(label_i)). `correct` counts
    the rows that peak at their label.
    """
    seeds, rows, _ = logits.shape
    first_block, stop_block = share(part, parts, losses.shape[1])
    for seed in range(seeds):
        for block in range(first_block, stop_block):
            start = block * block_rows
            stop = min(start + block_rows, rows)
            loss, count = _cross_entropy_of_rows(logits[seed], labels, shares, start, stop, gradient[seed])
            losses[seed, block, 0] = loss
            correct[seed, block, 0] = count


@helper
def _sharpen(q: Floats1, top: np.float32, power: np.float32) -> None:
    """q ← q^power / Σ q^power. It is first divided by its maximum, `top`, so that not all of it underflows."""
    norm = np.float32(0)
    for c in range(len(q)):
        q[c] = (q[c] / top) ** power
        norm += q[c]
    for c in range(len(q)):
        q[c] /= norm


@kernel
def disagreement(
    part: int, parts: int, logits: Floats4, temperature: Real, scratch: Floats2, losses: Floats3, gradient: Floats4
) -> None:
    """losses[S, rows, 1] = Σ_samples ‖p - q‖² / (samples · rows), for `logits[S, samples, rows, outputs]`.

    p is a sample's softmax, and q the samples' sharpened mean, which each part holds in its row of `scratch`. As q
    counts as a constant, the gradient of ‖p - q‖² for the logits is 2 p ⊙ (p - q - ⟨p, p - q⟩).
    """
    seeds, samples, rows, outputs = logits.shape
    start, stop = share(part, parts, rows)
    q = scratch[part][:outputs]
    power = np.float32(1 / temperature[0])
    weight = np.float32(1 / (samples * rows))
    for seed in range(seeds):
        for row in range(start, stop):
            for c in range(outputs):
                q[c] = 0
            top = np.float32(0)
            for sample in range(samples):
                p = gradient[seed, sample, row]  # it holds p until q is known
                norm = _exponentials(logits[seed, sample, row], p)
                factor = np.float32(1) / norm
                for c in range(outputs):
                    p[c] *= factor
                    q[c] += p[c]
                    top = max(top, q[c])
            _sharpen(q, top, power)

            distance = np.float32(0)
            for sample in range(samples):
                p = gradient[seed, sample, row]
                inner_product = np.float32(0)
                for c in range(outputs):
                    gap = p[c] - q[c]
                    inner_product += p[c] * gap
                    distance += gap * gap
                for c in range(outputs):
                    p[c] *= (weight + weight) * (p[c] - q[c] - inner_product)
            losses[seed, row, 0] = weight * distance


@kernel
def adam(
    part: int,
    parts: int,
    w: Floats2,
    g: Floats2,
    mean: Floats2,
    square: Floats2,
    clock: Integers1,
    lr: Real,
    decay: Real,
) -> None:
    """Step t = clock[0] of Adam (Kingma and Ba 2015), in place on `[S, size]` arrays, for the gradient g + decay · w.

    w ← w - lr · m̂ / (√v̂ + ε), where m̂ = mean / (1 - β₁ᵗ) and v̂ = square / (1 - β₂ᵗ).
    """
    t = np.float64(clock[0])
    mean_correction = 1 - BETA1**t
    root_correction = np.sqrt(1 - BETA2**t)
    step_size = np.float32(lr[0] * root_correction / mean_correction)
    epsilon = np.float32(EPSILON * root_correction)
    decay_rate = np.float32(decay[0])
    mean_rate = np.float32(1 - BETA1)
    square_rate = np.float32(1 - BETA2)

    seeds, size = w.shape
    start, stop = share(part, parts, size)
    for seed in range(seeds):
        for i in range(np.uint64(start), np.uint64(stop)):
            gradient = g[seed, i] + decay_rate * w[seed, i]
            new_mean = mean[seed, i] + mean_rate * (gradient - mean[seed, i])
            new_square = square[seed, i] + square_rate * (gradient * gradient - square[seed, i])
            mean[seed, i] = new_mean
            square[seed, i] = new_square
            w[seed, i] -= step_size * new_mean / (np.sqrt(new_square) + epsilon)


@kernel
def penalty(part: int, parts: int, w: Floats2, decay: Real, out: Floats1) -> None:
    """out[S] = decay · ½‖w‖², for `w[S, size]`."""
    seeds, size = w.shape
    first_seed, stop_seed = share(part, parts, seeds)
    zero = zeros(QUADRUPLE_LANES)
    for seed in range(first_seed, stop_seed):
        squares = zero
        for column in range(0, size, QUADRUPLE_LANES):
            values = load(w, seed, column, zero)
            squares = fma(values, values, squares)
        out[seed] = total(squares) * np.float32(decay[0] / 2)
