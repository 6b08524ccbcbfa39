"""Dropout as a pure function of (seed, epoch, layer, node, channel).

A value stays when `mix(mix(node * width + channel) ^ key) >= rate * 2**32`, where `key` stands for the
seed, the epoch and the layer, and `node` is its number in the whole graph. No state is carried from draw
to draw, so batching, pruning, threads, sparsity and the device cannot change what a seed drops.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

WORD = 0xFFFFFFFF
# Rounds of (shift, multiplier) of a 32-bit bijection. Multipliers under 2**31 cannot overflow an int64.
ROUNDS = ((16, 0x21F0AAAD), (15, 0x735A2D97), (15, 1))
LAYER_BITS = 10


def mix(word: Any) -> Any:
    """Scramble 32-bit words held in a Python int, or in an int64 array or tensor."""
    for shift, multiplier in ROUNDS:
        word = (word ^ (word >> shift)) * multiplier & WORD
    return word


def position_codes(nodes: Any, channels: Any, width: int) -> Any:
    """The part of the hash that depends on where a value is."""
    return mix((nodes * width + channels) & WORD)


def seed_keys(seeds: np.ndarray) -> np.ndarray:
    return mix(seeds.astype(np.int64) ^ 0x9E3779B9).astype(np.uint32)


@dataclass(frozen=True)
class Dropout:
    """One layer's dropout in one epoch, with a uint32 key for each seed."""

    rate: float
    keys: np.ndarray

    @classmethod
    def at(cls, rate: float, seed_keys: np.ndarray, epoch: int, layer: int) -> "Dropout":
        return cls(rate, seed_keys ^ np.uint32(mix(mix((epoch << LAYER_BITS | layer) & WORD))))

    @property
    def threshold(self) -> int:
        return int(self.rate * 2**32)

    @property
    def scale(self) -> float:
        return 1 / (1 - self.rate)
