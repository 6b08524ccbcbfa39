"""Classification's measures, against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics

from gcn_runner.targets.classification.measures import Counts, accuracy, macro_f1, two_class_auc


@given(st.integers(0, 999), st.integers(2, 5))
def test_scores_equal_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    labels = np.append([0, 1], rng.integers(classes, size=30))
    logits = rng.integers(4, size=(32, classes)) / 2  # with many ties
    guesses = logits.argmax(1)

    assert accuracy(logits, labels) == pytest.approx(metrics.accuracy_score(labels, guesses))
    assert macro_f1(logits, labels) == pytest.approx(metrics.f1_score(labels, guesses, average="macro"))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, guesses, labels=range(classes), zero_division=0
    )
    counts = Counts.of(logits, labels)
    assert_allclose([counts.precision, counts.recall, counts.f1], [precision, recall, f1])
    if classes == 2:
        margins = logits[:, 1] - logits[:, 0]
        assert two_class_auc(logits, labels) == pytest.approx(metrics.roc_auc_score(labels, margins))
    else:
        assert two_class_auc(logits, labels) is None
