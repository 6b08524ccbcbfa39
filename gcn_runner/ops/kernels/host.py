"""Hands tensors to the kernels. Only kernels and torch compute here, since a replay repeats nothing else."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor, from_numpy

from gcn_runner.ops.dropout import Draw, Dropout, threshold
from gcn_runner.ops.kernels import dense, dropping, learning, pointwise, recurrence, sparse
from gcn_runner.ops.kernels.compiling import CsrBatch
from gcn_runner.ops.kernels.dropping import Dropping
from gcn_runner.ops.kernels.pointwise import Finishing
from gcn_runner.ops.kernels.simd import DOUBLE_LANES, LANES, QUADRUPLE_LANES
from gcn_runner.ops.kernels.workspace import Workspace, array_of
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import AS_IT_IS, OPEN, Affine, Factor, Finish, Gate, Rates, T
from gcn_runner.ops.replay.tape import Tape

ABSENT = np.empty((0, 0, 0), np.float32)  # an operand that is left out
PANEL = 2**16  # floats of a product's right factor that stay in the cache while its left one streams by
FEWEST_BLOCK_ROWS = 64  # of that right factor
SEGMENTS = 8  # into which a long sum of a small product is cut, so that each thread reads only its own rows
LONG_SUM = 2048  # terms
REUSE = 8  # reads of each row of a dense factor, from which a copy of it pays
SUMMED_ROWS = 64  # sums go by blocks of rows, so that they round little, and alike on any number of threads
SCORED_ROWS = 512  # the same for a loss

# What the kernels take for one number, in the time of a dense product's multiply-add
SPARSE_COST = 2
RECURRENCE_COST = 4
SUM_COST = 8
COMBINE_COST = 16
RANDOM_COST = 32
COPY_COST = 32
ADAM_COST = 32
CROSS_ENTROPY_COST = 100
DISAGREEMENT_COST = 400


class _RecurrenceArguments(NamedTuple):
    """What the recurrence and its transpose both take first."""

    parts: int
    operators: CsrBatch
    sizes: np.ndarray
    coefs: np.ndarray
    lanes: int
    scratch: np.ndarray


class _Thinned(NamedTuple):
    """Each seed's dropout(X), kept for the product with its transpose."""

    batch: CsrBatch
    term_rows: np.ndarray
    features: int
    parts: int


NO_DROPOUT = Dropping(keys=np.empty(0, np.uint32), clock=np.zeros(1, np.int64))
NO_FACTORS = np.empty((0, 0), np.float32)
NO_FINISHING = Finishing(NO_FACTORS, ABSENT, NO_FACTORS, NO_FACTORS, 0, ABSENT, OPEN.nodes, NO_DROPOUT)


class Kernels:
    """See `Primitives` for what each method computes. Call them with autograd off."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._empty = workspace.empty
        self._parts = workspace.parts
        self._run = workspace.run

    def sparse_product(
        self, x: Sparse, w: Tensor, dropout: Dropout | None, finish: Finish = AS_IT_IS
    ) -> tuple[Tensor, Sparse | _Thinned]:
        seeds, features, width = w.shape
        rows = len(x.nodes)
        entries = x.matrix.nnz
        parts = self._parts(SPARSE_COST * seeds * (entries + sparse.ROW_COST * rows) * max(width, LANES))
        batch = _batch(x) if dropout is None else self._thin(x, dropout, seeds, parts)
        term_rows = np.array(x.term_rows, np.int64)

        out = self._empty(seeds, rows, width)
        only_a_strip_is_cached = features * sparse.STRIP < sparse.CACHED < features * width
        if only_a_strip_is_cached and entries > REUSE * features:
            finishing = NO_FINISHING
            panels = self._empty(parts, features, sparse.STRIP)
            self._run(sparse.product_by_strips, parts, batch, _array(w), panels, out)
        else:
            finishing = _finishing_in_place(finish, seeds)
            self._run(sparse.product, parts, batch, term_rows, _array(w), finishing, out)
        saved = x if dropout is None else _Thinned(batch, term_rows, features, parts)
        return self._finished(from_numpy(out), finish, finishing), saved

    def _finished(self, product: Tensor, finish: Finish, done: Finishing) -> Tensor:
        """A finish that the product's kernel has not `done` takes a pass of its own."""
        if finish.does_nothing or done is not NO_FINISHING:
            return product
        return self.combine(finish.terms(product), finish.gate)

    def _thin(self, x: Sparse, dropout: Dropout, seeds: int, parts: int) -> CsrBatch:
        room = x.matrix.nnz + LANES  # entries are written a vector at a time
        kept = CsrBatch(
            indptr=self._empty(seeds, len(x.nodes) + 1, dtype=np.uint32),
            indices=self._empty(seeds, room, dtype=np.uint32),
            values=self._empty(seeds, room),
        )
        self._run(sparse.thin, min(parts, seeds), _batch(x), x.codes, x.nodes, _dropping(dropout), kept)
        return kept

    def sparse_product_t(self, saved: Sparse | _Thinned, g: Tensor) -> Tensor:
        if isinstance(saved, Sparse):
            product, _ = self.sparse_product(saved.transposed, g, None)
            return product
        seeds, _, width = g.shape
        strips = math.ceil(width / sparse.STRIP)
        parts = min(saved.parts, seeds * strips)
        out = self._empty(seeds, saved.features, width)
        panels = self._empty(parts, saved.features, sparse.STRIP) if strips > 1 else ABSENT
        self._run(sparse.product_t, parts, saved.batch, saved.term_rows, _array(g), panels, out)
        return from_numpy(out)

    def matmul(self, a: Tensor, b: Tensor, finish: Finish = AS_IT_IS) -> Tensor:
        left = array_of(a)
        right = self._in_order(array_of(b))
        _, rows, _ = left.shape
        seeds, depth, width = right.shape
        panel_width = math.ceil(width / QUADRUPLE_LANES) * QUADRUPLE_LANES
        block_rows = min(depth, _block_rows(left, panel_width))
        is_long_sum = _is_transposed(left) and depth >= max(LONG_SUM, SEGMENTS * rows)
        segments = SEGMENTS if is_long_sum else 1
        finishing = NO_FINISHING if is_long_sum else _finishing_in_place(finish, seeds)

        out = self._empty(seeds, segments * rows, width)
        parts = self._parts(seeds * rows * depth * max(width, LANES))
        panels = self._empty(parts, block_rows * panel_width)
        self._run(
            dense.matmul, parts, left, right, block_rows, panels, finishing, out.reshape(seeds, segments, rows, width)
        )
        product = from_numpy(out)
        if is_long_sum:
            product = self.column_sums(product.view(seeds, segments, -1)).view(seeds, rows, width)
        return self._finished(product, finish, finishing)

    def _in_order(self, array: np.ndarray) -> np.ndarray:
        if array.flags.c_contiguous:
            return array
        copy = self._empty(*array.shape)
        self._run(dense.copy, self._parts(COPY_COST * array.size), array, copy)
        return copy

    def combine(self, terms: Affine, gate: Gate = OPEN, sign: Tensor | None = None) -> Tensor:
        x = _array(terms.x)
        finishing = _finishing(Finish(terms.a, terms.y, terms.b, terms.c, gate), sign)
        out = self._empty(max(len(x), _seeds_of(finishing)), terms.rows, x.shape[2])
        self._run(pointwise.combine, self._parts(COMBINE_COST * out.size), x, finishing, out)
        return from_numpy(out)

    def column_sums(self, x: Tensor, y: Tensor | None = None, centre: Tensor | None = None) -> Tensor:
        values = _array(x)
        seeds, rows, width = values.shape
        blocks = math.ceil(rows / SUMMED_ROWS)
        sums = self._empty(seeds, blocks, width)
        parts = self._parts(SUM_COST * values.size)
        self._run(pointwise.block_sums, parts, values, _array(y), _factors(centre, default=0), SUMMED_ROWS, sums)
        if blocks > 1:
            return self.column_sums(from_numpy(sums))
        return from_numpy(sums)[:, 0]

    def clenshaw(self, operator: Sparse, sizes: Sequence[int], z: Tensor, coefs: Tensor) -> Tensor:
        seeds, rows, terms, width = z.shape
        signals = _array(z)
        out = self._empty(seeds, sizes[0], width)
        arguments = self._recurrence_arguments(operator, sizes, coefs, seeds, width)
        rereads_distant_rows = terms == 1 and width > 2 * arguments.lanes  # every step reads the same strip of z
        panels = self._empty(arguments.parts, rows, arguments.lanes) if rereads_distant_rows else ABSENT
        self._run(recurrence.clenshaw, *arguments, signals.reshape(seeds, -1, width), panels, out)
        return from_numpy(out)

    def clenshaw_t(
        self, operator: Sparse, sizes: Sequence[int], g: Tensor, coefs: Tensor, z: Tensor | None
    ) -> tuple[Tensor, Tensor | None]:
        seeds, _, width = g.shape
        _, steps, terms, _ = coefs.shape
        dz = self._empty(seeds, sizes[-1], terms, width)
        signals = ABSENT if z is None else _array(z.flatten(1, 2))
        dcoefs = ABSENT if z is None else self._empty(seeds, steps * terms, width)
        arguments = self._recurrence_arguments(operator, sizes, coefs, seeds, width)
        self._run(recurrence.clenshaw_t, *arguments, _array(g), signals, dz.reshape(seeds, -1, width), dcoefs)
        if z is None:
            return from_numpy(dz), None
        return from_numpy(dz), from_numpy(dcoefs).view(seeds, steps, terms, width)

    def _recurrence_arguments(
        self, operator: Sparse, sizes: Sequence[int], coefs: Tensor, seeds: int, width: int
    ) -> _RecurrenceArguments:
        more_strips_than_threads = seeds * width > LANES * self._workspace.threads
        lanes = DOUBLE_LANES if width > LANES and more_strips_than_threads else LANES
        tasks = seeds * math.ceil(width / lanes)
        rows = sizes[-1]
        hops = len(sizes) - 1
        entries = int(operator.matrix.indptr[rows])
        parts = min(tasks, self._parts(RECURRENCE_COST * tasks * lanes * hops * entries))
        scratch = self._empty(parts, recurrence.SCRATCH_SIGNALS, (rows + 1) * lanes)
        return _RecurrenceArguments(parts, _batch(operator), np.array(sizes, np.int64), _array(coefs), lanes, scratch)

    def cross_entropy(self, logits: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        values = _array(logits)
        seeds, rows, _ = values.shape
        blocks = max(1, math.ceil(rows / SCORED_ROWS))
        losses = self._empty(seeds, blocks, 1)
        correct = self._empty(seeds, blocks, 1)
        gradient = self._empty(*values.shape)
        parts = min(blocks, self._parts(CROSS_ENTROPY_COST * values.size))
        arrays = (values, _array(labels), _array(shares), SCORED_ROWS, losses, correct, gradient)
        self._run(learning.cross_entropy, parts, *arrays)
        return self._total(losses), self._total(correct), from_numpy(gradient)

    def _total(self, column: np.ndarray) -> Tensor:
        """`[S]`, from `[S, rows, 1]`."""
        if column.shape[1] == 1:
            return from_numpy(column)[:, 0, 0]
        return self.column_sums(from_numpy(column))[:, 0]

    def disagreement(self, logits: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
        values = _array(logits)
        seeds, _, rows, outputs = values.shape
        node_losses = self._empty(seeds, rows, 1)
        gradient = self._empty(*values.shape)
        parts = self._parts(DISAGREEMENT_COST * values.size)
        scratch = self._empty(parts, outputs + DOUBLE_LANES)  # each part on cache lines of its own
        self._run(learning.disagreement, parts, values, _real(temperature), scratch, node_losses, gradient)
        return self._total(node_losses), from_numpy(gradient)

    def random_words(self, draw: Draw, site: int, positions: np.ndarray) -> Tensor:
        out = self._empty(len(draw.keys), len(positions), dtype=np.int64)
        parts = self._parts(RANDOM_COST * out.size)
        self._run(dropping.random_words, parts, draw.keys, draw.clock, site, positions, out)
        return from_numpy(out)

    def adam(
        self, w: Tensor, g: Tensor, mean: Tensor, square: Tensor, clock: np.ndarray, rates: Rates, penalty: Tensor
    ) -> None:
        weights = _row_for_each_seed(w)
        gradients = _row_for_each_seed(g)
        means = _row_for_each_seed(mean)
        squares = _row_for_each_seed(square)
        decay = _real(rates.decay)
        parts = self._parts(ADAM_COST * weights.size)
        self._run(learning.adam, parts, weights, gradients, means, squares, clock, _real(rates.lr), decay)
        if rates.decay:
            self._run(learning.penalty, 1, weights, decay, array_of(penalty))

    def repeated(self, step: Callable[[], T]) -> Callable[[], T]:
        return Tape(self._workspace, step, self._add)

    def _add(self, x: Tensor, y: Tensor) -> Tensor:
        return self.combine(Affine(rows=x.shape[1], x=x, y=y))


def _array(tensor: Tensor | None) -> np.ndarray:
    if tensor is None:
        return ABSENT
    return array_of(tensor.contiguous())


def _row_for_each_seed(tensor: Tensor) -> np.ndarray:
    return _array(tensor.reshape(len(tensor), -1))


def _real(number: float) -> np.ndarray:
    return np.array([number], np.float64)


def _factors(factor: Factor, default: float) -> np.ndarray:
    """`[S|1, channels|1]`."""
    if isinstance(factor, Tensor):
        return _array(factor)
    return np.full((1, 1), default if factor is None else factor, np.float32)


def _finishing(finish: Finish, sign: Tensor | None = None) -> Finishing:
    return Finishing(
        a=_factors(finish.a, default=1),
        y=_array(finish.y),
        b=_factors(finish.b, default=1),
        c=_factors(finish.c, default=0),
        relu=int(finish.gate.relu),
        sign=_array(sign),
        nodes=np.ascontiguousarray(finish.gate.nodes, np.int64),
        dropping=_dropping(finish.gate.dropout),
    )


def _finishing_in_place(finish: Finish, seeds: int) -> Finishing:
    """None can be done in a product that all seeds share, if each seed finishes it in its own way."""
    if finish.does_nothing:
        return NO_FINISHING
    finishing = _finishing(finish)
    return finishing if _seeds_of(finishing) <= seeds else NO_FINISHING


def _seeds_of(finishing: Finishing) -> int:
    operands = (finishing.a, finishing.y, finishing.b, finishing.c, finishing.dropping.keys)
    return max(len(operand) for operand in operands)


def _dropping(dropout: Dropout | None) -> Dropping:
    if dropout is None:
        return NO_DROPOUT
    return Dropping(
        keys=dropout.draw.keys,
        clock=dropout.draw.clock,
        site=dropout.site,
        value_threshold=threshold(dropout.rate),
        row_threshold=threshold(dropout.node_rate),
    )


def _batch(x: Sparse) -> CsrBatch:
    """A batch of one matrix, which all seeds share."""
    if "kernels" not in x.prepared:
        indptr = x.matrix.indptr.astype(np.int32, copy=False).view(np.uint32)
        indices = x.matrix.indices.astype(np.int32, copy=False).view(np.uint32)
        values = x.matrix.data.astype(np.float32, copy=False)
        x.prepared["kernels"] = CsrBatch(indptr[None], indices[None], values[None])
    return x.prepared["kernels"]


def _is_transposed(matrices: np.ndarray) -> bool:
    return matrices.strides[2] != matrices.itemsize


def _block_rows(left: np.ndarray, panel_width: int) -> int:
    """How many rows of a product's right factor to take at a time."""
    _, rows, _ = left.shape
    if _is_transposed(left):  # it is read down its columns, so a block of it has to stay in the cache too
        return max(FEWEST_BLOCK_ROWS, PANEL // 2 // (panel_width + rows))
    return max(FEWEST_BLOCK_ROWS, PANEL // panel_width)
