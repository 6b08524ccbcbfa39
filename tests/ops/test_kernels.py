"""Each CPU kernel against its twin, on seeded random shapes. The CUDA twins get the same cases."""

import ctypes

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from graphs import normalized, random_graph
from llvmlite import binding, ir

from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Affine, Finish, Gate, Rates
from gcn_runner.propagation.hops import hop_order, renumbered

TWINS = Backend(torch.device("cpu"))
SEEDS = 3
DRAW = Draw.of(np.arange(SEEDS), epoch=2)
WIDTHS = [1, 3, 7, 16, 17, 32, 40, 48, 64, 65, 150]
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def results_on(backend, compute):
    rng = np.random.default_rng(0)

    def random(*shape):
        return backend.tensor(rng.standard_normal(shape))

    with torch.no_grad(), backend.ops(threads=3) as ops:
        return [result.cpu().clone() for result in compute(ops.primitives, random)]


@pytest.fixture(params=["kernels", "kernels on threads", pytest.param("cuda", marks=NEEDS_GPU)])
def assert_agrees(request, kernels, monkeypatch):
    """Checks that a function of (primitives, maker of random tensors) gives the same as on the CPU twins."""
    backend = Backend(torch.device("cuda")) if request.param == "cuda" else kernels
    if request.param == "kernels on threads":
        monkeypatch.setattr("gcn_runner.ops.kernels.workspace.WORTH_A_THREAD", 1)
        monkeypatch.setattr("gcn_runner.ops.kernels.sparse.CACHED", 4000)  # so that wide products go by strips

    def check(compute):
        torch.testing.assert_close(results_on(backend, compute), results_on(TWINS, compute), atol=1e-4, rtol=1e-4)

    return check


@pytest.mark.parametrize(
    "dropout",
    [None, Dropout(DRAW, site=1, rate=0.5), Dropout(DRAW, site=1, rate=0.2, node_rate=0.5)],
    ids=["no dropout", "values", "values and rows"],
)
@pytest.mark.parametrize("width", WIDTHS)
def test_sparse_product_and_its_transpose(assert_agrees, width, dropout):
    rows = 23
    features = 50
    rng = np.random.default_rng(width)
    density = np.linspace(0, 1, rows)[:, None]  # from an empty row to a full one
    entries = rng.standard_normal((rows, features)) * (rng.random((rows, features)) < density)
    x = Sparse(sp.csr_array(entries.astype(np.float32)), nodes=rng.permutation(99)[:rows])

    def compute(primitives, random):
        product, saved = primitives.sparse_product(x, random(SEEDS, features, width), dropout)
        return product, primitives.sparse_product_t(saved, random(SEEDS, rows, width))

    assert_agrees(compute)


@pytest.mark.parametrize("width", WIDTHS)
def test_dense_products_with_shared_and_transposed_factors(assert_agrees, width):
    def compute(primitives, random):
        return (
            primitives.matmul(random(1, 9, 300), random(SEEDS, 300, width)),
            primitives.matmul(random(SEEDS, 300, 5).mT, random(SEEDS, 300, width)),
            primitives.matmul(random(SEEDS, 9, width), random(SEEDS, 150, width).mT),
            primitives.matmul(random(SEEDS, 2100, 13).mT / 10, random(SEEDS, 2100, width)),  # it goes by segments
        )

    assert_agrees(compute)


@pytest.mark.parametrize("seeds", [1, 3, 6], ids=["shared by the seeds", "three seeds", "six seeds"])
@pytest.mark.parametrize("width", WIDTHS)
def test_products_that_are_finished_on_their_way_to_memory(assert_agrees, width, seeds):
    rows = 150
    x = Sparse(sp.csr_array(np.random.default_rng(width).poisson(0.3, (rows, 50)), dtype=np.float32), np.arange(rows))
    every_seventh = np.arange(7 * rows, dtype=np.int32)[::7]  # as a split may hold its items
    draw = Draw.of(np.arange(max(seeds, SEEDS)))
    gate = Gate(relu=True, dropout=Dropout(draw, site=1, rate=0.3, node_rate=0.2), nodes=every_seventh)

    def compute(primitives, random):
        finish = Finish(a=0.5, y=random(seeds, rows + 2, width), b=2.0, c=random(seeds, width), gate=gate)
        sparse, _ = primitives.sparse_product(x, random(seeds, 50, width), None, finish)
        deep = primitives.matmul(random(1, rows, 1100) / 10, random(seeds, 1100, width), finish)
        return sparse, deep

    assert_agrees(compute)


@pytest.mark.parametrize("width", WIDTHS)
def test_combining_terms_that_are_cut_padded_and_gated(assert_agrees, width):
    nodes = np.arange(12) * 1_000_003  # pruning leaves more nodes than rows
    relu_and_dropout = Gate(relu=True, dropout=Dropout(DRAW, site=1, rate=0.3), nodes=nodes)
    values_and_rows = Gate(dropout=Dropout(DRAW, site=1, rate=0.8, node_rate=0.3), nodes=nodes)

    def compute(primitives, random):
        short = random(SEEDS, 9, width)
        shared = random(1, 11, width)
        by_channel = random(SEEDS, width)
        return (
            primitives.combine(Affine(9, short), relu_and_dropout, sign=random(SEEDS, 9, width)),
            primitives.combine(Affine(9, shared), values_and_rows),
            primitives.combine(Affine(10, x=short, a=by_channel, y=shared, b=0.5, c=random(1, 1)), Gate(relu=True)),
            primitives.combine(Affine(12, x=shared, a=2.0, y=short, b=by_channel, c=by_channel)),
        )

    assert_agrees(compute)


@pytest.mark.parametrize("width", WIDTHS)
def test_column_sums(assert_agrees, width):
    def compute(primitives, random):
        x = random(SEEDS, 150, width)
        return primitives.column_sums(x), primitives.column_sums(x, x[:1], centre=random(SEEDS, width))

    assert_agrees(compute)


@pytest.mark.parametrize("case", range(16))
def test_the_recurrence_and_its_transpose(assert_agrees, case):
    # The periods differ, so that the cases mix these in many ways.
    order = case % 6
    terms = 1 + case % 5 // 2
    width = WIDTHS[case % len(WIDTHS)]
    coef_seeds = SEEDS if case % 2 else 1
    coef_channels = 1 if case % 3 else width

    targets = np.arange(5)
    matrix = sp.csr_array(normalized(random_graph(80, 2.5, case, weighted=True)), dtype=np.float32)
    nodes, sizes = hop_order(matrix, targets, order)
    operator = Sparse(renumbered(matrix, nodes), nodes)
    is_zero = np.random.default_rng(case).random((order + 1, terms)) < 0.5

    def compute(primitives, random):
        z = random(SEEDS, sizes[-1], terms, width)
        coefs = random(coef_seeds, order + 1, terms, coef_channels)
        coefs[:, torch.tensor(is_zero)] = 0
        dz, dcoefs = primitives.clenshaw_t(operator, sizes, random(SEEDS, len(targets), width), coefs, z)
        return primitives.clenshaw(operator, sizes, z, coefs), dz, dcoefs

    assert_agrees(compute)


@pytest.mark.parametrize("width", [1, 2, 7, 40])
def test_losses(assert_agrees, width):
    def compute(primitives, random):
        large_logits = 30 * random(SEEDS, 11, width)
        labels = torch.arange(11, device=large_logits.device) % width
        return (
            *primitives.cross_entropy(large_logits, labels, shares=random(11).abs()),
            *primitives.cross_entropy(random(SEEDS, 1100, width), labels.repeat(100), shares=random(1100).abs()),
            *primitives.disagreement(3 * random(SEEDS, 4, 70, width), temperature=0.3),
        )

    assert_agrees(compute)


def test_the_softmax_is_as_exact_as_float32_allows_and_lets_divergence_show(kernels):
    gaps = torch.linspace(-80, 0, 2001)
    logits = torch.stack([gaps, torch.zeros_like(gaps)], dim=1).repeat(3, 1, 1)
    logits[1, 7, 0] = torch.nan
    logits[2, 7, 0] = torch.inf

    with torch.no_grad(), kernels.ops() as ops:
        loss, _, gradient = ops.primitives.cross_entropy(logits, torch.ones(2001, dtype=int), torch.ones(2001))

    torch.testing.assert_close(gradient[0, :, 0].double(), gaps.double().sigmoid(), rtol=4e-7, atol=0)
    assert loss.isfinite().tolist() == [True, False, False]


@pytest.mark.parametrize("width", [1, 2, 7, 40])
def test_adam(assert_agrees, width):
    def compute(primitives, random):
        w = random(SEEDS, 11, width)
        mean = random(*w.shape)
        square = random(*w.shape).abs()
        penalty = random(SEEDS)
        primitives.adam(w, random(*w.shape), mean, square, np.array([7]), Rates(lr=0.01, decay=5e-4), penalty)
        return w, mean, square, penalty

    assert_agrees(compute)


def test_random_words(assert_agrees):
    positions = np.arange(100) * 100_000_007  # some are past 32 bits

    def compute(primitives, random):
        words = primitives.random_words(DRAW, site=3, positions=positions)
        return [(words >> shift) % 256 for shift in (0, 8, 16, 24)]  # by bytes, so that the tolerance hides no bit

    assert_agrees(compute)


def test_the_store_of_processors_without_avx512_keeps_the_right_lanes(kernels):
    from gcn_runner.ops.kernels.dropping import store_kept

    lanes = 16
    word = ir.IntType(32)
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.IntType(lanes), word.as_pointer()]), "keep")
    mask_bits, address = function.args
    builder = ir.IRBuilder(function.append_basic_block())
    kept = builder.bitcast(mask_bits, ir.VectorType(ir.IntType(1), lanes))
    store_kept(builder, ir.VectorType(word, lanes)(list(range(lanes))), kept, address, avx512=False)
    builder.ret_void()
    machine = binding.Target.from_default_triple().create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    keep = ctypes.CFUNCTYPE(None, ctypes.c_uint16, ctypes.c_void_p)(engine.get_function_address("keep"))

    random_masks = np.random.default_rng(0).integers(2**lanes, size=200).tolist()
    for mask in [0, 2**lanes - 1, *random_masks]:
        out = np.zeros(lanes, np.int32)
        keep(mask, out.ctypes.data)
        expected = [lane for lane in range(lanes) if (mask >> lane) & 1]
        assert out[: len(expected)].tolist() == expected
