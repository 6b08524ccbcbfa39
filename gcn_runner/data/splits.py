"""Train, validation and test nodes. Draws depend on `split.seed` and the labels, never on the run's seed."""

import logging
from collections.abc import Callable

import numpy as np

from gcn_runner.data.graph import SMALLEST_CLASS, UNLABELLED, Graph, Split
from gcn_runner.data.wording import some
from gcn_runner.errors import UserError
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

AUTO_TRAIN, AUTO_VAL = 0.6, 0.2
# The seeds of the ten splits in the code of He et al. 2021 (BernNet).
BALANCED_SEEDS = (
    *(1941488137, 4198936517, 983997847, 4023022221, 4019585660),
    *(2108550661, 1648766618, 629014539, 3212139042, 2424918363),
)


def resolve(settings: Splitting, graph: Graph) -> Splitting:
    """What `split=auto` means here: the graph's own split if it has one, and else fractions."""
    if not isinstance(settings, AutoSplit):
        return settings
    if not graph.splits:
        train, val = settings.train or AUTO_TRAIN, AUTO_VAL if settings.val is None else settings.val
        return FractionSplit(name="fraction", train=train, val=val, seed=settings.seed, count=settings.count)
    if settings.train is not None or settings.val is not None:
        raise UserError(f"{graph.name} has its own split. Add split=fraction to use split.train and split.val.")
    return PublicSplit(name="public", seed=settings.seed, count=settings.count)


def draw_splits(settings: Splitting, graph: Graph) -> list[Split]:
    settings = resolve(settings, graph)
    if len(graph.classes) < 2:
        found = f"only the class {graph.classes[0]!r}" if graph.classes else "no labels"
        raise UserError(f"{graph.name} has {found}. Label nodes of at least two classes.")
    if isinstance(settings, BalancedSplit):
        return [_balanced(graph, settings.seed, i) for i in range(settings.count or len(BALANCED_SEEDS))]
    if isinstance(settings, RandomSplit | FractionSplit | KFoldSplit):
        return _stratified(settings, graph)
    if not graph.splits:
        raise UserError(f"{graph.name} has no split of its own. Use split=fraction, random or kfold.")
    if (settings.count or 0) > len(graph.splits):
        raise UserError(
            f"split.count={settings.count}, but {graph.name} has {len(graph.splits)} of its own. "
            "Lower it, or draw more with split=random."
        )
    return list(graph.splits[: settings.count])


def _stratified(settings: RandomSplit | FractionSplit | KFoldSplit, graph: Graph) -> list[Split]:
    """Splits that take from each class. One that is too small for any split goes into training whole."""
    sizes = np.bincount(graph.labels[graph.labels != UNLABELLED], minlength=len(graph.classes))
    small = np.flatnonzero(sizes < min(_needs(settings)[0], SMALLEST_CLASS))
    if len(sizes) - len(small) < 2:
        small = small[:0]
    if len(small):
        names = some(graph.classes[label] for label in small)
        log.warning("Too small to test, with under %d nodes, and so only trained on: %s.", SMALLEST_CLASS, names)
    whole = np.flatnonzero(np.isin(graph.labels, small))
    large = np.setdiff1d(np.arange(len(sizes)), small)
    if isinstance(settings, KFoldSplit):
        rng = _generator(settings.seed, 0)
        splits = _folds(settings, _by_class(settings, graph, large, rng), graph.nodes, rng)
    else:
        draw: Callable[..., Split] = _random if isinstance(settings, RandomSplit) else _fraction
        generators = (_generator(settings.seed, i) for i in range(settings.count or 1))
        splits = [draw(settings, _by_class(settings, graph, large, rng), rng) for rng in generators]
    return [_split([split.train, whole], [split.val], [split.test]) for split in splits]


def _needs(settings: RandomSplit | FractionSplit | KFoldSplit) -> tuple[int, str]:
    """How many nodes a split needs of a class, and the way to need fewer."""
    if isinstance(settings, FractionSplit):
        return 2 + (settings.val > 0), "use a split of your own"
    if isinstance(settings, RandomSplit):
        return settings.per_class, "lower split.per_class"
    return settings.count, "lower split.count"


def _generator(seed: int, index: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence([seed, index], spawn_key=[1]))  # apart from weights


def _by_class(
    settings: RandomSplit | FractionSplit | KFoldSplit, graph: Graph, wanted: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """The nodes of each wanted class, shuffled."""
    shuffled = rng.permutation(np.flatnonzero(graph.labels != UNLABELLED))
    sizes = np.bincount(graph.labels[shuffled], minlength=len(graph.classes))
    (at_least, cure), smallest = _needs(settings), wanted[sizes[wanted].argmin()]
    if sizes[smallest] < at_least:
        raise UserError(
            f"The class {graph.classes[smallest]!r} has {sizes[smallest]} labelled node(s), and this split "
            f"needs {at_least}.\nLabel more of it, merge it with another class, blank its labels, or {cure}."
        )
    classes = np.split(shuffled[np.argsort(graph.labels[shuffled], kind="stable")], np.cumsum(sizes)[:-1])
    return [classes[label] for label in wanted]


def _split(train: list[np.ndarray], val: list[np.ndarray], test: list[np.ndarray]) -> Split:
    return Split(*(np.sort(np.concatenate(part)) for part in (train, val, test)))


def _random(settings: RandomSplit, classes: list[np.ndarray], rng: np.random.Generator) -> Split:
    rest = rng.permutation(np.concatenate([nodes[settings.per_class :] for nodes in classes]))
    if len(rest) < settings.val + settings.test:
        raise UserError(
            f"split.val={settings.val} and split.test={settings.test} need more than the {len(rest)} labelled "
            "nodes that training leaves. Lower them, or use split=fraction."
        )
    val, test = rest[: settings.val], rest[settings.val : settings.val + settings.test]
    return _split([nodes[: settings.per_class] for nodes in classes], [val], [test])


def _fraction(settings: FractionSplit, classes: list[np.ndarray], rng: np.random.Generator) -> Split:
    """The same shares of every class, rounded so that each part that has a share gets a node of each."""
    if settings.train + settings.val >= 1:
        raise UserError("split.train + split.val leaves nothing to test on. Their sum should be under 1.")
    least_val = int(settings.val > 0)
    parts = []
    for nodes in classes:
        train = min(max(1, round(settings.train * len(nodes))), len(nodes) - least_val - 1)
        val = min(max(least_val, round(settings.val * len(nodes))), len(nodes) - train - 1)
        parts.append(np.split(nodes, [train, train + val]))
    return _split(*map(list, zip(*parts, strict=True)))


def _balanced(graph: Graph, seed: int, index: int) -> Split:
    """The 60/20/20 protocol of He et al. 2021. Each class gives an equal part of the 60%, or all that it has."""
    published = seed == 0 and index < len(BALANCED_SEEDS)
    rng = np.random.RandomState(BALANCED_SEEDS[index] if published else _generator(seed, index).integers(2**32))
    labelled = np.flatnonzero(graph.labels != UNLABELLED)
    each, held_out = round(0.6 * len(labelled) / len(graph.classes)), round(0.2 * len(labelled))
    classes = (np.flatnonzero(graph.labels == label) for label in range(len(graph.classes)))
    train = [nodes if len(nodes) < each else rng.choice(nodes, each, replace=False) for nodes in classes]
    rest = np.setdiff1d(labelled, np.concatenate(train))
    if not 0 < held_out < len(rest):
        raise UserError(f"{graph.name} has too few labelled nodes for split=balanced. Use split=fraction.")
    val = rng.choice(rest, held_out, replace=False)
    return _split(train, [val], [np.setdiff1d(rest, val)])


def _folds(settings: KFoldSplit, classes: list[np.ndarray], count: int, rng: np.random.Generator) -> list[Split]:
    """Each labelled node is tested once. Of the rest of each class, the share `val` is for validation."""
    fold = np.empty(count, np.int64)
    dealt = np.concatenate(classes)
    fold[dealt] = np.arange(len(dealt)) % settings.count
    splits = []
    for k in range(settings.count):
        rests = [rng.permutation(nodes[fold[nodes] != k]) for nodes in classes]
        cuts = [min(int(np.ceil(settings.val * len(rest))), len(rest) - 1) for rest in rests]
        if settings.val and not any(cuts):
            raise UserError("The classes are too small to spare validation nodes. Set split.val=0 train.stop=none.")
        val, train = zip(*(np.split(rest, [cut]) for rest, cut in zip(rests, cuts, strict=True)), strict=True)
        splits.append(_split(list(train), list(val), [dealt[fold[dealt] == k]]))
    return splits
