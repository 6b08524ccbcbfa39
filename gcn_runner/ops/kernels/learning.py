"""Kernels for the losses and the optimizer."""

import numpy as np

from gcn_runner.ops.kernels.simd import LANES, fma, helper, kernel, load, share, total, zeros
from gcn_runner.ops.primitives import BETA1, BETA2, EPSILON

Array = np.ndarray


@helper
def _exponentials(scores: Array, p: Array) -> tuple[int, np.float32]:
    """Fill p with exp(scores - their maximum). Returns the maximum's place, and the sum of p."""
    best, top = 0, scores[0]
    for c in range(1, len(scores)):
        best, top = (c, scores[c]) if scores[c] > top else (best, top)
    norm = np.float32(0)
    for c in range(len(scores)):
        p[c] = np.exp(scores[c] - top)
        norm += p[c]
    return best, norm


@kernel("f4[:, :, ::1], i8[::1], f4[::1], f4[::1], f4[::1], f4[:, :, ::1]")
def cross_entropy(
    part: int, parts: int, logits: Array, labels: Array, shares: Array, loss: Array, correct: Array, slope: Array
) -> None:
    seeds, rows, classes = logits.shape
    for seed in range(*share(part, parts, seeds)):
        summed, right = 0.0, 0
        for row in range(rows):
            scores, p, label = logits[seed, row], slope[seed, row], labels[row]
            best, norm = _exponentials(scores, p)
            factor = shares[row] / norm
            for c in range(classes):
                p[c] *= factor
            p[label] -= shares[row]
            summed += np.float64(shares[row]) * (np.log(norm) + (scores[best] - scores[label]))
            right += best == label
        loss[seed], correct[seed] = summed, right


@kernel("f4[:, :, :, ::1], f4[::1], f4[:, ::1], f4[:, :, ::1], f4[:, :, :, ::1]")
def disagreement(
    part: int, parts: int, logits: Array, power: Array, targets: Array, losses: Array, slope: Array
) -> None:
    """`losses` gets each node's part of the loss. `targets` has a row for each part to hold q in."""
    seeds, views, rows, classes = logits.shape
    q, weight = targets[part], np.float32(1 / (views * rows))
    for seed in range(seeds):
        for row in range(*share(part, parts, rows)):
            for c in range(classes):
                q[c] = 0
            top = norm = loss = np.float32(0)
            for view in range(views):
                p = slope[seed, view, row]
                factor = np.float32(1) / _exponentials(logits[seed, view, row], p)[1]
                for c in range(classes):
                    p[c] *= factor
                    q[c] += p[c]
                    top = max(top, q[c])
            for c in range(classes):
                q[c] = (q[c] / top) ** power[0]
                norm += q[c]
            for c in range(classes):
                q[c] /= norm
            for view in range(views):
                p, inner = slope[seed, view, row], np.float32(0)
                for c in range(classes):
                    inner += p[c] * (p[c] - q[c])
                    loss += (p[c] - q[c]) * (p[c] - q[c])
                for c in range(classes):
                    p[c] *= (weight + weight) * (p[c] - q[c] - inner)
            losses[seed, row, 0] = weight * loss


@kernel("f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], i8[::1], f8[::1]")
def adam(part: int, parts: int, w: Array, g: Array, mean: Array, square: Array, clock: Array, rates: Array) -> None:
    first, second = 1 - BETA1 ** np.float64(clock[0]), np.sqrt(1 - BETA2 ** np.float64(clock[0]))
    size, epsilon, decay = np.float32(rates[0] * second / first), np.float32(EPSILON * second), np.float32(rates[1])
    rate1, rate2 = np.float32(1 - BETA1), np.float32(1 - BETA2)
    start, stop = share(part, parts, w.shape[1])
    for seed in range(len(w)):
        for i in range(np.uint64(start), np.uint64(stop)):
            slope = g[seed, i] + decay * w[seed, i]
            m = mean[seed, i] + rate1 * (slope - mean[seed, i])
            v = square[seed, i] + rate2 * (slope * slope - square[seed, i])
            mean[seed, i], square[seed, i] = m, v
            w[seed, i] -= size * m / (np.sqrt(v) + epsilon)


@kernel("f4[:, ::1], f8[::1], f4[::1]")
def penalty(part: int, parts: int, w: Array, rates: Array, out: Array) -> None:
    for seed in range(*share(part, parts, len(w))):
        sums = zero = zeros(64)
        for column in range(0, w.shape[1], 4 * LANES):
            values = load(w, seed, column, zero)
            sums = fma(values, values, sums)
        out[seed] = total(sums) * np.float32(rates[1] / 2)
