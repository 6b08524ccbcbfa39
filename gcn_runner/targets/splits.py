"""Train, validation and test items. Draws depend on `split.seed` and the strata, never on the run's seed."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gcn_runner.data.graph import SMALLEST_CLASS, UNLABELLED, Graph, Split
from gcn_runner.data.wording import some
from gcn_runner.errors import UserError
from gcn_runner.settings.problem import Problem
from gcn_runner.settings.splits import (
    AutoSplit,
    BalancedSplit,
    FractionSplit,
    KFoldSplit,
    PublicSplit,
    RandomSplit,
    Splitting,
)

log = logging.getLogger(__name__)

Stratified = RandomSplit | FractionSplit | KFoldSplit

TRAIN_SHARE = 0.6
VAL_SHARE = 0.2
# The seeds of the ten splits in the code of He et al. 2021 (BernNet).
BALANCED_SEEDS = (
    1941488137,
    4198936517,
    983997847,
    4023022221,
    4019585660,
    2108550661,
    1648766618,
    629014539,
    3212139042,
    2424918363,
)


@dataclass(frozen=True, eq=False)
class Strata:
    """Groups of items, such as the classes, of which each part of a split gets its share.

    Attributes:
        of_item: `[items]`, a position in `names`, or `UNLABELLED` for an item that is in no split.
    """

    of_item: np.ndarray
    names: Sequence[str]

    @property
    def items(self) -> np.ndarray:
        return np.flatnonzero(self.of_item != UNLABELLED)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.of_item[self.items], minlength=len(self.names))


class Need(NamedTuple):
    """How many items a split needs of each stratum, and the way to need fewer."""

    items: int
    cure: str


def one_stratum(is_included: np.ndarray) -> Strata:
    return Strata(np.where(is_included, 0, UNLABELLED), ["all"])


def with_small_ones_pooled(strata: Strata, settings: Splitting) -> Strata:
    """Those that are too small for this kind of split join the largest."""
    least = _need(settings).items if isinstance(settings, Stratified) else 1
    sizes = strata.sizes
    successor = np.where(sizes >= least, np.arange(len(sizes)), sizes.argmax())
    kept, position = np.unique(successor, return_inverse=True)
    of_item = np.where(strata.of_item == UNLABELLED, UNLABELLED, position[strata.of_item])
    return Strata(of_item, [strata.names[stratum] for stratum in kept])


def refuse_draws_by_class(settings: Splitting, problem: Problem) -> None:
    if isinstance(settings, RandomSplit | BalancedSplit):
        raise UserError(
            f"split={settings.name} takes so many nodes of each class, which problem={problem.name} does not have.\n"
            "Use split=fraction or split=kfold."
        )


def resolve(settings: Splitting, graph: Graph) -> Splitting:
    """`split=auto` is the graph's own split if it has one, and else fractions."""
    if not isinstance(settings, AutoSplit):
        return settings
    if not graph.splits:
        train = TRAIN_SHARE if settings.train is None else settings.train
        val = VAL_SHARE if settings.val is None else settings.val
        return FractionSplit(name="fraction", train=train, val=val, seed=settings.seed, count=settings.count)
    if settings.train is not None or settings.val is not None:
        raise UserError(f"{graph.name} has its own split. Add split=fraction to use split.train and split.val.")
    return PublicSplit(name="public", seed=settings.seed, count=settings.count)


def draw_splits(settings: Splitting, graph: Graph, strata: Strata) -> list[Split]:
    if isinstance(settings, BalancedSplit):
        count = settings.count or len(BALANCED_SEEDS)
        return [_balanced(graph, strata, settings.seed, number) for number in range(count)]
    if isinstance(settings, Stratified):
        return _stratified(settings, strata)
    return _public(graph, settings.count)


def generator(seed: int, number: int) -> np.random.Generator:
    """For one split. The spawn key keeps it apart from the generators that weights start from."""
    return np.random.default_rng(np.random.SeedSequence([seed, number], spawn_key=[1]))


def _public(graph: Graph, count: int | None) -> list[Split]:
    if not graph.splits:
        raise UserError(f"{graph.name} has no split of its own. Use split=fraction, random or kfold.")
    if count is not None and count > len(graph.splits):
        raise UserError(
            f"split.count={count}, but {graph.name} has {len(graph.splits)} of its own. "
            "Lower it, or draw more with split=random."
        )
    return list(graph.splits[:count])


def _stratified(settings: Stratified, strata: Strata) -> list[Split]:
    """Splits that take from each stratum. One that is too small for any split goes into training whole."""
    small = _too_small(settings, strata)
    large = np.setdiff1d(np.arange(len(strata.names)), small)
    _require_enough(settings, strata, large)

    splits = []
    if isinstance(settings, KFoldSplit):
        rng = generator(settings.seed, 0)
        splits = _folds(settings, _shuffled(strata, large, rng), len(strata.of_item), rng)
    else:
        for number in range(settings.count or 1):
            rng = generator(settings.seed, number)
            groups = _shuffled(strata, large, rng)
            if isinstance(settings, RandomSplit):
                splits.append(_random(settings, groups, rng))
            else:
                splits.append(_fraction(settings, groups))

    only_trained_on = np.flatnonzero(np.isin(strata.of_item, small))
    return [_joined([split.train, only_trained_on], [split.val], [split.test]) for split in splits]


def _need(settings: Stratified) -> Need:
    if isinstance(settings, FractionSplit):
        parts = 3 if settings.val else 2
        return Need(parts, "use a split of your own")
    if isinstance(settings, RandomSplit):
        return Need(settings.per_class, "lower split.per_class")
    return Need(settings.count, "lower split.count")


def _too_small(settings: Stratified, strata: Strata) -> np.ndarray:
    """The strata that no split could test. None is set aside if that would leave fewer than two."""
    small = np.flatnonzero(strata.sizes < min(_need(settings).items, SMALLEST_CLASS))
    if not len(small) or len(strata.names) - len(small) < 2:
        return np.empty(0, int)
    names = some(strata.names[stratum] for stratum in small.tolist())
    log.warning("Too small to test, with under %d nodes, and so only trained on: %s.", SMALLEST_CLASS, names)
    return small


def _require_enough(settings: Stratified, strata: Strata, wanted: np.ndarray) -> None:
    need = _need(settings)
    sizes = strata.sizes
    smallest = wanted[sizes[wanted].argmin()]
    if sizes[smallest] >= need.items:
        return
    shortage = f"{sizes[smallest]} labelled node(s), and this split needs {need.items}"
    if len(strata.names) == 1:
        raise UserError(f"The graph has {shortage}.\nLabel more, or {need.cure}.")
    raise UserError(
        f"The class {strata.names[smallest]!r} has {shortage}.\n"
        f"Label more of it, merge it with another class, blank its labels, or {need.cure}."
    )


def _shuffled(strata: Strata, wanted: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The items of each wanted stratum, in a random order."""
    shuffled = rng.permutation(strata.items)
    by_stratum = shuffled[np.argsort(strata.of_item[shuffled], kind="stable")]
    groups = np.split(by_stratum, np.cumsum(strata.sizes)[:-1])
    return [groups[stratum] for stratum in wanted]


def _joined(train: list[np.ndarray], val: list[np.ndarray], test: list[np.ndarray]) -> Split:
    return Split(np.sort(np.concatenate(train)), np.sort(np.concatenate(val)), np.sort(np.concatenate(test)))


def _random(settings: RandomSplit, groups: list[np.ndarray], rng: np.random.Generator) -> Split:
    """A fixed number of each stratum trains, and the other parts are drawn from all that is left."""
    train = [items[: settings.per_class] for items in groups]
    rest = rng.permutation(np.concatenate([items[settings.per_class :] for items in groups]))
    if len(rest) < settings.val + settings.test:
        raise UserError(
            f"split.val={settings.val} and split.test={settings.test} need more than the {len(rest)} labelled "
            "nodes that training leaves. Lower them, or use split=fraction."
        )
    val = rest[: settings.val]
    test = rest[settings.val : settings.val + settings.test]
    return _joined(train, [val], [test])


def _fraction(settings: FractionSplit, groups: list[np.ndarray]) -> Split:
    """The same shares of every stratum, rounded so that each part that has a share gets an item of each."""
    if settings.train + settings.val >= 1:
        raise UserError("split.train + split.val leaves nothing to test on. Their sum should be under 1.")
    least_val = 1 if settings.val else 0
    train = []
    val = []
    test = []
    for items in groups:
        size = len(items)
        train_size = min(max(1, round(settings.train * size)), size - least_val - 1)
        val_size = min(max(least_val, round(settings.val * size)), size - train_size - 1)
        train.append(items[:train_size])
        val.append(items[train_size : train_size + val_size])
        test.append(items[train_size + val_size :])
    return _joined(train, val, test)


def _balanced(graph: Graph, strata: Strata, seed: int, number: int) -> Split:
    """The 60/20/20 protocol of He et al. 2021. Each stratum gives an equal part of the 60%, or all that it has."""
    if seed == 0 and number < len(BALANCED_SEEDS):
        rng = np.random.RandomState(BALANCED_SEEDS[number])
    else:
        rng = np.random.RandomState(generator(seed, number).integers(2**32))
    everything = strata.items
    from_each = round(TRAIN_SHARE * len(everything) / len(strata.names))
    val_size = round(VAL_SHARE * len(everything))

    train = []
    for stratum in range(len(strata.names)):
        items = np.flatnonzero(strata.of_item == stratum)
        if len(items) >= from_each:
            items = rng.choice(items, from_each, replace=False)
        train.append(items)
    rest = np.setdiff1d(everything, np.concatenate(train))
    if not 0 < val_size < len(rest):
        raise UserError(f"{graph.name} has too few labelled nodes for split=balanced. Use split=fraction.")
    val = rng.choice(rest, val_size, replace=False)
    return _joined(train, [val], [np.setdiff1d(rest, val)])


def _folds(settings: KFoldSplit, groups: list[np.ndarray], items: int, rng: np.random.Generator) -> list[Split]:
    """Each item is tested once. Of the rest of each stratum, the share `val` is for validation."""
    dealt = np.concatenate(groups)
    fold_of = np.empty(items, np.int64)
    fold_of[dealt] = np.arange(len(dealt)) % settings.count

    splits = []
    for fold in range(settings.count):
        train = []
        val = []
        for group in groups:
            rest = rng.permutation(group[fold_of[group] != fold])
            val_size = min(int(np.ceil(settings.val * len(rest))), len(rest) - 1)
            val.append(rest[:val_size])
            train.append(rest[val_size:])
        split = _joined(train, val, [dealt[fold_of[dealt] == fold]])
        if settings.val and not len(split.val):
            raise UserError("The classes are too small to spare validation nodes. Set split.val=0 train.stop=none.")
        splits.append(split)
    return splits
