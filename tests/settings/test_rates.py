"""A learning rate of 0 freezes the parameters that it applies to, and no others."""

import numpy as np
import pytest
from graphs import data

from gcn_runner import UserError, train

JACOBI = ("model=jacobi", "K=2", "train.stop=none", "train.keep=last", "train.weight_decay=0.1", "device.threads=1")
RATES = ("train.lr", "model.response_lr", "model.eta_lr")


def moves_in_training(*frozen):
    words = [*JACOBI, *(f"{rate}=0" for rate in frozen)]
    early = train(data(), *words, "train.epochs=1").probabilities
    late = train(data(), *words, "train.epochs=5").probabilities
    return not np.array_equal(early, late)


def test_nothing_moves_when_every_rate_is_zero():
    assert not moves_in_training(*RATES)


@pytest.mark.parametrize("free", RATES)
def test_one_rate_is_enough_to_learn(free):
    assert moves_in_training(*(rate for rate in RATES if rate != free))


@pytest.mark.parametrize("rate", RATES)
def test_a_negative_rate_is_refused(rate):
    with pytest.raises(UserError, match="greater than or equal to 0"):
        train(data(), *JACOBI, f"{rate}=-0.1")
