"""Kernels for the losses and the optimizer."""

import numpy as np

from gcn_runner.ops.kernels.compiling import Floats1, Floats2, Floats3, Floats4, Integers1, Real, helper, kernel, share
from gcn_runner.ops.kernels.simd import QUADRUPLE_LANES, fma, load, total, zeros
from gcn_runner.ops.primitives import BETA1, BETA2, EPSILON


@helper
def _exponentials(logits: Floats1, p: Floats1) -> tuple[int, np.float32]:
    """Fill p with exp(logits - their maximum). Returns the maximum's index, and the sum of p."""
    top_index = 0
    top = logits[0]
    for c in range(1, len(logits)):
        logit = logits[c]
        if logit > top:
            top_index = c
            top = logit
    norm = np.float32(0)
    for c in range(len(logits)):
        p[c] = np.exp(logits[c] - top)
        norm += p[c]
    return top_index, norm


@kernel
def cross_entropy(
    part: int,
    parts: int,
    logits: Floats3,
    labels: Integers1,
    shares: Floats1,
    loss: Floats1,
    correct: Floats1,
    gradient: Floats3,
) -> None:
    """loss[S] = Σ_i shares_i · -log p_i(label_i), where p_i is the softmax of row i of `logits[S, rows, outputs]`.

    Row i of the gradient is shares_i · (p_i - onehot(label_i)). `correct[S]` counts the rows that peak at their label.
    """
    seeds, rows, outputs = logits.shape
    first_seed, stop_seed = share(part, parts, seeds)
    for seed in range(first_seed, stop_seed):
        seed_loss = 0.0
        seed_correct = 0
        for row in range(rows):
            row_logits = logits[seed, row]
            row_gradient = gradient[seed, row]
            label = labels[row]
            top_index, norm = _exponentials(row_logits, row_gradient)
            factor = shares[row] / norm
            for c in range(outputs):
                row_gradient[c] *= factor
            row_gradient[label] -= shares[row]

            row_loss = np.log(norm) + (row_logits[top_index] - row_logits[label])
            seed_loss += np.float64(shares[row]) * row_loss
            seed_correct += int(top_index == label)
        loss[seed] = seed_loss
        correct[seed] = seed_correct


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
                _, norm = _exponentials(logits[seed, sample, row], p)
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
