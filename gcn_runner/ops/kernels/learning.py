"""Kernels for the loss and the optimizer."""

import numpy as np

from gcn_runner.ops.kernels.simd import LANES, fma, kernel, load, share, total, zeros

Array = np.ndarray


@kernel("f4[:, :, ::1], i8[::1], f4[::1], f4[::1], f4[:, :, ::1]")
def cross_entropy(
    part: int, parts: int, logits: Array, labels: Array, loss: Array, correct: Array, slope: Array
) -> None:
    seeds, rows, classes = logits.shape
    weight = np.float32(1 / rows)
    for seed in range(*share(part, parts, seeds)):
        summed, right = 0.0, 0
        for row in range(rows):
            scores, p, label = logits[seed, row], slope[seed, row], labels[row]
            best, top = 0, scores[0]
            for c in range(1, classes):
                best, top = (c, scores[c]) if scores[c] > top else (best, top)
            norm = np.float32(0)
            for c in range(classes):
                p[c] = np.exp(scores[c] - top)
                norm += p[c]
            factor = weight / norm
            for c in range(classes):
                p[c] *= factor
            p[label] -= weight
            summed += np.log(norm) + (top - scores[label])
            right += best == label
        loss[seed], correct[seed] = summed / rows, right


@kernel("f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f4, f4, f4, f4, f4")
def adam(
    part: int,
    parts: int,
    w: Array,
    g: Array,
    mean: Array,
    square: Array,
    size: float,
    epsilon: float,
    decay: float,
    rate1: float,
    rate2: float,
) -> None:
    start, stop = share(part, parts, w.shape[1])
    for seed in range(len(w)):
        for i in range(np.uint64(start), np.uint64(stop)):
            slope = g[seed, i] + decay * w[seed, i]
            m = mean[seed, i] + rate1 * (slope - mean[seed, i])
            v = square[seed, i] + rate2 * (slope * slope - square[seed, i])
            mean[seed, i], square[seed, i] = m, v
            w[seed, i] -= size * m / (np.sqrt(v) + epsilon)


@kernel("f4[:, ::1], f4[::1]")
def squared_norm(part: int, parts: int, w: Array, out: Array) -> None:
    for seed in range(*share(part, parts, len(w))):
        sums = zero = zeros(64)
        for column in range(0, w.shape[1], 4 * LANES):
            values = load(w, seed, column, zero)
            sums = fma(values, values, sums)
        out[seed] = total(sums)
