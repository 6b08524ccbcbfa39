"""Several labels as a target: the measures against scikit-learn's, the thresholds and the splits."""

import numpy as np
import pytest
import scipy.sparse as sp
from graphs import settings
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from gcn_runner.data.graph import Graph
from gcn_runner.settings.problem import Problem
from gcn_runner.targets.catalog import target_of
from gcn_runner.targets.multilabel.measures import AVERAGE_PRECISION, MICRO_F1, ROC_AUC
from gcn_runner.targets.multilabel.thresholds import best_threshold


@given(st.integers(0, 999), st.integers(2, 5))
def test_scores_equal_scikit_learns_on_the_labels_that_have_both_answers(seed, labels):
    rng = np.random.default_rng(seed)
    mixed = np.vstack([np.zeros(labels), np.ones(labels), rng.random((28, labels)) < 0.3]).astype(np.int8)
    truth = np.column_stack([mixed, np.zeros(30, np.int8), np.ones(30, np.int8)])
    margins = rng.integers(-3, 4, truth.shape) / 2  # with many ties

    assert ROC_AUC.compute(margins, truth) == pytest.approx(metrics.roc_auc_score(mixed, margins[:, :labels]))
    expected = metrics.average_precision_score(mixed, margins[:, :labels])
    assert AVERAGE_PRECISION.compute(margins, truth) == pytest.approx(expected)
    assert MICRO_F1.compute(margins, truth) == pytest.approx(metrics.f1_score(truth, margins > 0, average="micro"))


@given(st.integers(0, 999))
def test_no_threshold_gives_a_higher_f1_than_the_chosen_one(seed):
    rng = np.random.default_rng(seed)
    is_true = np.append(True, rng.random(15) < 0.4)
    logits = rng.integers(-3, 4, 16).astype(np.float32)
    best = max(metrics.f1_score(is_true, logits >= value) for value in np.unique(logits))
    assert metrics.f1_score(is_true, logits > best_threshold(logits, is_true)) == pytest.approx(best)


@pytest.mark.parametrize("words", ["split=fraction split.count=10", "split=kfold"])
def test_every_part_gets_its_share_of_a_rare_label(words):
    labels = (np.random.default_rng(0).random((300, 4)) < [0.5, 0.3, 0, 0]).astype(np.int8)
    labels[:10, 2] = 1
    labels[10, 3] = 1  # too rare to spread
    labels[-20:] = -1
    graph = Graph("test", sp.csr_array((300, 300)), np.ones((300, 1)), labels, tuple("abcd"))
    for split in target_of(Problem(name="multilabel"), graph).draw_splits(settings(*words.split()).split):
        assert sorted(np.concatenate(list(split.parts.values()))) == list(range(280))
        assert labels[split.test, 2].sum() == 2 and labels[split.val, 2].sum() >= 1
