"""Randomness as a pure function of (seed, epoch, site, position), where a site is a place in a network.

The random word at a position is `mix(mix(position) ^ key)`, where `key` stands for the seed, the epoch and the site.
Dropout keeps a value whose word is at least `rate * 2**32`. That value's position is `node * width + channel`, and
`node` is its number in the whole graph. No state is carried from draw to draw, so batching, pruning, threads,
sparsity and the device cannot change what a seed drops.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

WORD_BITS = 32
WORD_COUNT = 2**WORD_BITS
WORD_MASK = WORD_COUNT - 1
# Rounds of (shift, multiplier) of a 32-bit bijection. Multipliers under 2**31 cannot overflow an int64.
ROUNDS = ((16, 0x21F0AAAD), (15, 0x735A2D97), (15, 1))
SEED_SALT = 0x9E3779B9  # `mix` leaves 0 as it is, and 0 is the commonest seed
SITE_BITS = 10
NODE_SITE = 2**SITE_BITS - 1  # whole rows are dropped as a column of width 1 would be, at this site


def mix(word: Any) -> Any:
    """Scramble 32-bit words held in a Python int, in an array of uint32, or in an int64 array or tensor."""
    for shift, multiplier in ROUNDS:
        word = ((word ^ (word >> shift)) * multiplier) & WORD_MASK
    return word


def position_codes(nodes: Any, channels: Any, width: int) -> Any:
    """The part of the hash that depends on where a value is."""
    return mix((nodes * width + channels) & WORD_MASK)


def threshold(rate: float) -> int:
    """The number that a random word falls short of with the chance `rate`."""
    return int(rate * WORD_COUNT)


@dataclass(frozen=True, eq=False)
class Draw:
    """The randomness of one training pass.

    Attributes:
        keys: A uint32 for each seed.
        clock: The epoch, as an array of one item. The loop moves it in place, so a replayed kernel sees the change.
            Other code inside a step has to read `epoch`.
        node_rate: The chance that all of a node's input features are dropped.
    """

    keys: np.ndarray
    clock: np.ndarray
    node_rate: float = 0.0

    @classmethod
    def of(cls, seeds: np.ndarray, epoch: int = 0) -> "Draw":
        keys = mix(seeds.astype(np.int64) ^ SEED_SALT)
        return cls(keys.astype(np.uint32), np.array([epoch], np.int64))

    @property
    def epoch(self) -> int:
        """It is read through torch, so that a recording hears of it, and does not replay one epoch for ever."""
        import torch  # networks are put together before it is loaded

        return int(torch.from_numpy(self.clock).item())

    def variant(self, number: int, node_rate: float) -> "Draw":
        """Another, independent draw for the same seeds and epoch."""
        keys = mix(self.keys.astype(np.int64) ^ mix(number + 1))
        return Draw(keys.astype(np.uint32), self.clock, node_rate)

    def keys_at(self, site: int) -> np.ndarray:
        """Each seed's key for one site in this epoch."""
        epoch_and_site = ((self.epoch << SITE_BITS) | site) & WORD_MASK
        return self.keys ^ np.uint32(mix(mix(epoch_and_site)))


@dataclass(frozen=True, eq=False)
class Dropout:
    """Dropout at one site of a network: of single values at `rate`, and of whole rows at `node_rate`."""

    draw: Draw
    site: int
    rate: float
    node_rate: float = 0.0

    @property
    def scale(self) -> float:
        """The factor on the values that stay, which keeps their expectation."""
        return 1 / (1 - self.rate) / (1 - self.node_rate)
