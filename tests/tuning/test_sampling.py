"""The sampler, on scores that need no training. CI runs these with the oldest Optuna that we allow, and the newest."""

import math
from dataclasses import replace
from statistics import median

import pytest

from gcn_runner.targets.measure import Measure
from gcn_runner.tuning.sampling import sample
from gcn_runner.tuning.space import Choice, Range
from gcn_runner.tuning.trials import Bench, Trial
from gcn_runner.words import compose_settings

SPACE = {
    "train.lr": Range(low=1e-4, high=1.0, log=True),
    "model.dropout": Range(low=0.0, high=0.8, step=0.1),
    "model.layers": Range(low=1, high=3),
    "model.args.sizes": Choice([[8], [8, 8]]),
}
TRIALS = 60


class Formula(Bench):
    """Scores each trial by a function of the logarithm of its learning rate."""

    def __init__(self, score_of, higher_is_better):
        self.measure = Measure("made-up", "made_up", "made-up", None, higher_is_better)
        self.score_of = score_of
        self.trials = []

    def run(self, proposals):
        for trial in proposals:
            self.trials.append(replace(trial, score=self.score_of(math.log10(trial.changes["train.lr"]))))
            yield self.trials[-1]


def searched(score_of, higher_is_better=True, seed=0):
    bench = Formula(score_of, higher_is_better)
    sample(bench, Trial(compose_settings([f"tune.seed={seed}"])), SPACE, TRIALS)
    return bench


def late_exponents(bench):
    return [math.log10(trial.changes["train.lr"]) for trial in bench.trials[TRIALS // 2 :]]


def test_proposals_stay_in_the_space_and_depend_on_the_seed_alone():
    first, again, other = ([trial.changes for trial in searched(abs, seed=seed).trials] for seed in (0, 0, 1))
    assert first == again != other
    for changes in first:
        assert 1e-4 <= changes["train.lr"] <= 1
        assert changes["model.dropout"] in [tenths / 10 for tenths in range(9)]
        assert changes["model.layers"] in (1, 2, 3)
        assert changes["model.args.sizes"] in ([8], [8, 8])


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_the_search_heads_the_way_that_the_measure_calls_better(higher_is_better):
    bench = searched(lambda exponent: exponent, higher_is_better)
    exponents = [trial.score for trial in bench.trials]
    if higher_is_better:
        assert median(late_exponents(bench)) > -1
        assert bench.best.score == max(exponents)
    else:
        assert median(late_exponents(bench)) < -3
        assert bench.best.score == min(exponents)


def test_a_failure_is_worse_than_a_negative_score():
    bench = searched(lambda exponent: None if exponent > -2 else exponent)
    assert median(late_exponents(bench)) < -2
    assert bench.best.score < 0
