"""Keyed randomness has the right distribution, and no two draws are related."""

import numpy as np
import pytest
import scipy.stats
import torch

from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.primitives import Affine, Gate

SEEDS = np.arange(3)


@pytest.fixture
def ops(kernels):
    with torch.no_grad(), kernels.ops() as ops:
        yield ops


def mask_of(ops, dropout, rows, width):
    ones = torch.ones(1, rows, width)
    return ops.combine(Affine(rows, ones), Gate(dropout=dropout, nodes=np.arange(rows)))


def assert_uncorrelated(samples):
    """Rows of `samples` are within 4.5 standard errors of having no correlation."""
    count, size = samples.shape
    assert (samples.corrcoef() - torch.eye(count)).abs().max() < 4.5 / size**0.5


def test_dropout_has_its_rate_and_differs_by_seed_epoch_site_row_and_channel(ops):
    dropouts = [
        Dropout(Draw.of(SEEDS, epoch=2), site=1, rate=0.3),
        Dropout(Draw.of(SEEDS, epoch=3), site=1, rate=0.3),
        Dropout(Draw.of(SEEDS, epoch=2), site=0, rate=0.3),
    ]
    masks = torch.cat([mask_of(ops, dropout, rows=2000, width=16) for dropout in dropouts])
    assert masks.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert masks.mean((1, 2)).tolist() == pytest.approx([1] * 9, abs=0.02)

    next_row = masks[:1].roll(1, dims=1)
    next_channel = masks[:1].roll(1, dims=2)
    assert_uncorrelated(torch.cat([masks, next_row, next_channel]).flatten(1))


def test_node_dropout_takes_whole_rows_and_each_pass_takes_others(ops):
    draw = Draw.of(SEEDS[:1], epoch=1)
    passes = [Dropout(draw.variant(number, 0.25), site=0, rate=0.0, node_rate=0.25) for number in range(2)]
    masks = torch.cat([mask_of(ops, dropout, rows=4000, width=20) for dropout in passes])
    assert (masks == masks[..., :1]).all()
    assert masks.mean((1, 2)).tolist() == pytest.approx([1, 1], abs=0.04)
    assert_uncorrelated(masks[..., 0])


def test_random_integers_are_uniform_on_their_range(ops):
    draw = Draw.of(SEEDS, epoch=1)
    positions = np.arange(20_000)
    integers = ops.random_integers(draw, site=5, positions=positions, stop=7)
    assert integers.unique().tolist() == list(range(7))
    assert scipy.stats.chisquare(integers.flatten().bincount()).pvalue > 1e-3

    largest = ops.random_integers(draw, site=5, positions=positions, stop=2**31)
    assert 0 <= largest.min() < 0.01 * 2**31
    assert 0.99 * 2**31 < largest.max() < 2**31


def test_random_normals_are_standard_and_differ_by_seed_epoch_site_and_position(ops):
    def normals(epoch, site):
        return ops.random_normals(Draw.of(SEEDS, epoch), site, np.arange(20_000), torch.float32)

    noise = torch.cat([normals(epoch=1, site=0), normals(epoch=2, site=0), normals(epoch=1, site=1)])
    assert scipy.stats.kstest(noise.flatten(), "norm").pvalue > 1e-3
    next_position = noise[:1].roll(1, dims=1)
    assert_uncorrelated(torch.cat([noise, next_position]))


def test_a_random_number_does_not_depend_on_the_other_seeds_or_positions(ops):
    everything = ops.random_normals(Draw.of(SEEDS, epoch=4), 0, np.arange(100), torch.float32)
    some_positions = np.array([70, 3, 41])
    alone = ops.random_normals(Draw.of(SEEDS[2:], epoch=4), 0, some_positions, torch.float32)
    assert torch.equal(alone, everything[2:, some_positions])
