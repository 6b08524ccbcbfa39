"""Dropout as a pure function of (seed, epoch, site, node, channel), where a site is a place in a network.

A value stays when `mix(mix(node * width + channel) ^ key) >= rate * 2**32`, where `key` stands for the
seed, the epoch and the site, and `node` is its number in the whole graph. No state is carried from draw
to draw, so batching, pruning, threads, sparsity and the device cannot change what a seed drops.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

WORD = 0xFFFFFFFF
# Rounds of (shift, multiplier) of a 32-bit bijection. Multipliers under 2**31 cannot overflow an int64.
ROUNDS = ((16, 0x21F0AAAD), (15, 0x735A2D97), (15, 1))
SITE_BITS = 10
NODE_SITE = 2**SITE_BITS - 1  # whole rows are dropped as a column of width 1 would be, at this site


def mix(word: Any) -> Any:
    """Scramble 32-bit words held in a Python int, or in an int64 array or tensor."""
    for shift, multiplier in ROUNDS:
        word = (word ^ (word >> shift)) * multiplier & WORD
    return word


def position_codes(nodes: Any, channels: Any, width: int) -> Any:
    """The part of the hash that depends on where a value is."""
    return mix((nodes * width + channels) & WORD)


def threshold(rate: float) -> int:
    return int(rate * 2**32)


@dataclass(frozen=True, eq=False)
class Draw:
    """The randomness of one training pass.

    Attributes:
        keys: A uint32 for each seed.
        clock: The epoch, as an array of one item. The loop moves it in place, so a recorded pass sees the change.
        node_rate: The chance that all of a node's input features are dropped.
    """

    keys: np.ndarray
    clock: np.ndarray
    node_rate: float = 0.0

    @classmethod
    def of(cls, seeds: np.ndarray, epoch: int = 0) -> "Draw":
        return cls(mix(seeds.astype(np.int64) ^ 0x9E3779B9).astype(np.uint32), np.array([epoch], np.int64))

    def variant(self, number: int, node_rate: float) -> "Draw":
        """Another, independent draw for the same seeds and epoch."""
        return Draw(mix(self.keys.astype(np.int64) ^ mix(number + 1)).astype(np.uint32), self.clock, node_rate)

    def keys_at(self, site: int) -> np.ndarray:
        return self.keys ^ np.uint32(mix(mix((int(self.clock[0]) << SITE_BITS | site) & WORD)))


@dataclass(frozen=True, eq=False)
class Dropout:
    """Dropout at one site of a network: of single values at `rate`, and of whole rows at `node_rate`."""

    draw: Draw
    site: int
    rate: float
    node_rate: float = 0.0

    @property
    def scale(self) -> float:
        return 1 / (1 - self.rate) / (1 - self.node_rate)
