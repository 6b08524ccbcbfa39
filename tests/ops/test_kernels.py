"""Each CPU kernel against its twin, on seeded random shapes. The CUDA twins get the same cases."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from graphs import normalized, random_graph

from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import Affine, Gate, Rates
from gcn_runner.propagation.hops import hop_order, renumbered

TWINS = Backend(torch.device("cpu"))
WIDTHS = [1, 3, 7, 16, 17, 32, 40, 64, 65, 150]
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(params=["kernels", "kernels on threads", pytest.param("cuda", marks=NO_GPU)])
def agree(request, kernels, monkeypatch):
    """Checks that a function of (primitives, random tensor maker) gives the same as on the CPU twins."""
    backend = Backend(torch.device("cuda")) if request.param == "cuda" else kernels
    if request.param == "kernels on threads":
        monkeypatch.setattr("gcn_runner.ops.kernels.workspace.WORTH_A_THREAD", 1)
        monkeypatch.setattr("gcn_runner.ops.kernels.sparse.CACHED", 4000)  # so that wide products go by strips

    def outputs(own, compute):
        rng = np.random.default_rng(0)
        with torch.no_grad(), own.ops(3) as ops:
            return [t.cpu().clone() for t in compute(ops.primitives, lambda *s: own.tensor(rng.standard_normal(s)))]

    return lambda compute: torch.testing.assert_close(
        outputs(backend, compute), outputs(TWINS, compute), atol=1e-4, rtol=1e-4
    )


def dropout(rate, node_rate=0.0, epoch=2, site=1):
    return Dropout(Draw.of(np.arange(3), epoch), site, rate, node_rate) if rate or node_rate else None


@pytest.mark.parametrize("rate", [(0, 0), (0.5, 0), (0.2, 0.5)])
@pytest.mark.parametrize("width", WIDTHS)
def test_sparse_product_and_its_transpose(agree, width, rate):
    rng = np.random.default_rng(width)
    dense = rng.standard_normal((23, 50)) * (rng.random((23, 50)) < np.linspace(0, 1, 23)[:, None])
    x = Sparse(sp.csr_array(dense.astype(np.float32)), rng.permutation(99)[:23])

    def compute(run, random):
        product, saved = run.sparse_product(x, random(3, 50, width), dropout(*rate))
        return product, run.sparse_product_t(saved, random(3, 23, width))

    agree(compute)


@pytest.mark.parametrize("width", WIDTHS)
def test_dense_operations(agree, width):
    nodes = np.arange(12) * 1_000_003  # pruning leaves more nodes than rows

    def compute(run, random):
        products = [run.matmul(a, random(3, 300, width)) for a in (random(1, 9, 300), random(3, 300, 5).mT)]
        x, y, a, c, long = (
            random(3, 9, width),
            random(1, 11, width),
            random(3, width),
            random(1, 1),
            random(3, 150, width),
        )
        return (
            *products,
            run.matmul(x, long.mT),
            run.combine(Affine(9, x), Gate(True, dropout(0.3), nodes), random(3, 9, width)),
            run.combine(Affine(9, y), Gate(False, dropout(0.8, 0.3), nodes)),
            run.combine(Affine(10, x, a, y, 0.5, c), Gate(True)),
            run.combine(Affine(12, y, 2.0, x, a, a)),
            run.column_sums(long),
            run.column_sums(long, long[:1], a),
        )

    agree(compute)


@pytest.mark.parametrize("case", range(16))
def test_the_recurrence_and_its_transpose(agree, case):
    rng = np.random.default_rng(case)
    order, terms, width = case % 6, 1 + case % 5 // 2, WIDTHS[case % 10]
    matrix = sp.csr_array(normalized(random_graph(80, 2.5, case, weighted=True)), dtype=np.float32)
    nodes, sizes = hop_order(matrix, np.arange(5), order)
    operator, zeros = Sparse(renumbered(matrix, nodes), nodes), rng.random((order + 1, terms)) < 0.5

    def compute(run, random):
        z = random(3, sizes[-1], terms, width)
        coefs = random(3 if case % 2 else 1, order + 1, terms, 1 if case % 3 else width)
        coefs[:, torch.tensor(zeros)] = 0
        return run.clenshaw(operator, sizes, z, coefs), *run.clenshaw_t(operator, sizes, random(3, 5, width), coefs, z)

    agree(compute)


@pytest.mark.parametrize("width", [1, 2, 7, 40])
def test_loss_and_adam(agree, width):
    def compute(run, random):
        scores = 30 * random(3, 11, width)
        w, g, mean, square = (random(3, 11, width) for _ in range(4))
        square = square.abs()
        penalty, labels = random(3), torch.arange(11, device=w.device) % width
        run.adam(w, g, mean, square, np.array([7]), Rates(0.01, 5e-4), penalty)
        losses = (
            *run.cross_entropy(scores, labels, random(11).abs()),
            *run.disagreement(3 * random(3, 4, 70, width), 0.3),
        )
        return *losses, w, mean, square, penalty

    agree(compute)


def test_dropout_has_its_rate_and_no_two_draws_are_related(kernels):
    with torch.no_grad(), kernels.ops() as ops:
        draws = [dropout(0.3), dropout(0.3, epoch=3), dropout(0.3, site=0)]
        masks = torch.cat(
            [ops.combine(Affine(2000, torch.ones(1, 2000, 16)), Gate(False, own, np.arange(2000))) for own in draws]
        )
    assert masks.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert masks.mean((1, 2)).tolist() == pytest.approx([1] * 9, abs=0.02)
    related = torch.cat([masks, masks[:1].roll(1, 1), masks[:1].roll(1, 2)]).flatten(1).corrcoef()
    assert (related - torch.eye(11)).abs().max() < 4.5 / 32_000**0.5


def test_node_dropout_takes_whole_rows_and_each_view_takes_others(kernels):
    ones, draw = Affine(4000, torch.ones(1, 4000, 20)), Draw.of(np.arange(1), 1)
    with torch.no_grad(), kernels.ops() as ops:
        gates = [Gate(False, Dropout(draw.variant(i, 0.25), 0, 0.0, 0.25), np.arange(4000)) for i in range(2)]
        masks = torch.cat([ops.combine(ones, gate) for gate in gates])
    assert (masks == masks[..., :1]).all() and masks.mean((1, 2)).tolist() == pytest.approx([1, 1], abs=0.04)
    assert masks[..., 0].corrcoef()[0, 1].abs() < 4.5 / 4000**0.5


def test_a_step_that_reads_a_value_or_writes_to_a_constant_still_repeats_rightly(kernels):
    x = torch.ones(3)
    steps = [lambda: x * x.sum().item(), lambda: torch.ones_like(x).mul_(x), lambda: (x[None] * x[:, None]).cumprod(1)]
    with torch.no_grad(), kernels.ops() as ops:
        for step, repeated in [(step, ops.primitives.repeated(step)) for step in steps]:
            for _ in range(3):
                x += 1
                torch.testing.assert_close(repeated(), step())


def test_kernels_that_disagree_with_their_twins_are_not_used(kernels, monkeypatch):
    from gcn_runner.ops.kernels import check, host

    assert check.agree()
    monkeypatch.setattr(host, "threshold", lambda rate: int(0.9 * rate * 2**32))
    assert not check.agree()
    monkeypatch.setattr("gcn_runner.ops.kernels._sound", False)
    with kernels.ops() as ops:
        assert type(ops.primitives).__name__ == "Twins"


def test_the_store_of_other_processors_keeps_the_right_lanes():
    import ctypes

    from llvmlite import binding, ir

    from gcn_runner.ops.kernels.dropping import store_kept

    module, word = ir.Module(), ir.IntType(32)
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.IntType(16), word.as_pointer()]), "keep")
    b = ir.IRBuilder(function.append_basic_block())
    kept = b.bitcast(function.args[0], ir.VectorType(ir.IntType(1), 16))
    store_kept(b, ir.VectorType(word, 16)(list(range(16))), kept, function.args[1], avx512=False)
    b.ret_void()
    machine = binding.Target.from_default_triple().create_target_machine()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    keep = ctypes.CFUNCTYPE(None, ctypes.c_uint16, ctypes.c_void_p)(engine.get_function_address("keep"))
    for mask in [0, 2**16 - 1, *np.random.default_rng(0).integers(2**16, size=200).tolist()]:
        out = np.zeros(16, np.int32)
        keep(mask, out.ctypes.data)
        assert out[: mask.bit_count()].tolist() == [lane for lane in range(16) if mask >> lane & 1]


def test_a_warm_cache_serves_read_only_and_a_damaged_one_is_compiled_again(kernels, tmp_path):
    import gcn_runner

    def start(before=""):
        code = f"import logging, pathlib, sys; {before}from gcn_runner.ops import kernels\n"
        code += "logging.basicConfig(level='INFO'); assert kernels.load(pathlib.Path(sys.argv[1]))"
        return subprocess.Popen([sys.executable, "-c", code, tmp_path], stderr=subprocess.PIPE, text=True)

    copies = [Path(shutil.copy(path, tmp_path)) for path in kernels.kernel_cache.glob("*.safetensors")]
    assert start("import os; os.access = lambda *args: False; ").communicate()[1] == ""
    for path in copies:
        content = path.read_bytes()
        path.write_bytes(content[:200_000] + bytes(512) + content[200_512:])
    with start() as process:
        assert "is damaged" in process.stderr.readline() and "Compiling" in process.stderr.readline()
        process.kill()
    assert not [name for _, _, names in os.walk(gcn_runner.__path__[0]) for name in names if name.endswith(".nbi")]
