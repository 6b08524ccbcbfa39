from dataclasses import replace

import numpy as np
import pytest
from graphs import classification, settings

from gcn_runner.data.readers.synthetic import sbm
from gcn_runner.data.sources import load_graph
from gcn_runner.errors import UserError
from gcn_runner.settings.datasets import Planetoid, Sbm
from gcn_runner.targets.classification.labels import ClassReader

FULL = sbm(Sbm(name="sbm", nodes=400, classes=4, degree=3, homophily=0.5, features=8, words=2, seed=0))
GRAPH = replace(FULL, labels=np.where(np.arange(400) < 200, FULL.labels, -1), label_names=("a", "b", "c", "d"))
RANDOM = "split=random split.per_class=5 split.val=30 split.test=60"


def draw(words, graph=GRAPH):
    return classification(graph).draw_splits(settings(*words.split()).split)


@pytest.mark.parametrize(
    ("words", "sizes"),
    [
        (RANDOM, (20, 30, 60)),
        ("split=fraction", (120, 40, 40)),
        ("", (120, 40, 40)),
        ("split=kfold", (144, 16, 40)),
        ("split=balanced", (120, 40, 40)),
    ],
)
def test_parts_are_disjoint_labelled_balanced_and_of_the_size_asked(words, sizes):
    splits = draw(f"{words} split.count=5")
    assert len({split.hash for split in splits}) == 5
    for split in splits:
        parts = split.train, split.val, split.test
        assert tuple(map(len, parts)) == sizes and len(np.unique(np.concatenate(parts))) == sum(sizes)
        assert np.concatenate(parts).max() < 200 and np.ptp(np.bincount(GRAPH.labels[split.train])) == 0


def test_folds_test_each_labelled_node_once():
    assert sorted(np.concatenate([split.test for split in draw("split=kfold split.count=7")])) == list(range(200))


def test_only_the_splits_own_seed_moves_it():
    same, other = draw(f"{RANDOM} seed=9")[0], draw(f"{RANDOM} split.seed=9")[0]
    assert draw(RANDOM)[0].hash == same.hash != other.hash


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("split=random", "split.test=1000 need more"),
        ("split=random split.per_class=51", "class 'a' has 50"),
        ("split=kfold split.count=51", "lower split.count"),
        ("split=fraction split.train=0.8", "nothing to test"),
        ("split=public", "no split of its own"),
    ],
)
def test_a_split_that_cannot_be_drawn_is_an_error(words, message):
    with pytest.raises(UserError, match=message):
        draw(words)


def test_a_single_class_is_named():
    with pytest.raises(UserError, match="only the class 'a'"):
        draw("", replace(GRAPH, labels=np.zeros(400, int), label_names=("a",)))


def test_the_balanced_split_is_that_of_the_bernnet_paper(planetoid_dir, cache_dir):
    cora = load_graph(Planetoid(name="cora", url="unused", timeout=1), planetoid_dir, cache_dir, ClassReader())
    splits = draw("split=balanced", cora)
    assert len({split.hash for split in splits}) == 10
    assert {(len(split.train), len(split.val), len(split.test)) for split in splits} == {(1557, 542, 609)}
    rng, train = np.random.RandomState(2424918363), []
    for label in range(7):
        members = [node for node in range(2708) if cora.labels[node] == label]
        train += members if len(members) < 232 else list(rng.choice(members, 232, replace=False))
    val = rng.choice(sorted(set(range(2708)) - set(train)), 542, replace=False)
    assert (splits[-1].train.tolist(), splits[-1].val.tolist()) == (sorted(train), sorted(val))
