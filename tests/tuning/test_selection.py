"""The weights of an ensemble, against what is known of their optimum."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.metrics import log_loss

from gcn_runner.targets.families import Categorical, Gaussian
from gcn_runner.tuning.selection import select


def any_number(places):
    return True


def test_independent_errors_are_weighed_by_the_inverse_of_their_variance():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(20_000, 1))
    outputs = [truth + rng.normal(scale=deviation, size=truth.shape) for deviation in (1, 2, 50)]
    assert select(Gaussian(), outputs, truth, 0, any_number) == pytest.approx({0: 0.8, 1: 0.2}, abs=0.02)


@given(st.integers(0, 1000), st.integers(0, 5), st.integers(1, 6))
def test_an_ensemble_keeps_its_first_member_and_its_limit_and_never_has_a_higher_loss(seed, first, limit):
    rng = np.random.default_rng(seed)
    labels = np.arange(30) % 3
    values = np.eye(3)[labels]
    outputs = [values + rng.normal(size=values.shape) for _ in range(6)]
    weights = select(Categorical(), outputs, values, first, lambda places: len(places) <= limit)

    together = sum(weight * softmax(outputs[place], axis=1) for place, weight in weights.items())
    assert log_loss(labels, together) <= log_loss(labels, softmax(outputs[first], axis=1)) + 1e-12
    assert next(iter(weights)) == first and len(weights) <= limit
    assert sum(weights.values()) == pytest.approx(1)
