"""Numbers as a target: the measures against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from gcn_runner.targets.regression.measures import MAE, R2, RMSE

SCIKIT_LEARN = {R2: metrics.r2_score, MAE: metrics.mean_absolute_error, RMSE: metrics.root_mean_squared_error}


@given(st.integers(0, 999), st.integers(1, 4))
def test_scores_equal_scikit_learns(seed, columns):
    predicted, true = np.random.default_rng(seed).standard_normal((2, 20, columns)) * np.arange(1, columns + 1)
    for measure, reference in SCIKIT_LEARN.items():
        assert measure.compute(predicted, true) == pytest.approx(reference(true, predicted))


def test_a_blank_is_left_out_of_its_own_column_only():
    predicted, true = np.random.default_rng(0).standard_normal((2, 20, 2))
    true[:5, 1] = np.nan
    for measure, reference in SCIKIT_LEARN.items():
        by_column = [reference(true[:, 0], predicted[:, 0]), reference(true[5:, 1], predicted[5:, 1])]
        assert measure.compute(predicted, true) == pytest.approx(np.mean(by_column))


def test_no_score_is_worse_than_any_and_a_lower_error_is_better():
    assert R2.merit(None) < R2.merit(-1e9) < R2.merit(0.0)
    assert MAE.merit(None) < MAE.merit(1e9) < MAE.merit(0.0)
