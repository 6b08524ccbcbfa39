"""Each CPU kernel against its twin, on seeded random shapes. The CUDA twins get the same cases."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from graphs import normalized, random_graph

from gcn_runner.ops.backend import Backend
from gcn_runner.ops.dropout import Dropout, seed_keys
from gcn_runner.ops.operands import Sparse
from gcn_runner.ops.primitives import AdamStep
from gcn_runner.propagation.hops import hop_order, renumbered

TWINS = Backend(torch.device("cpu"))
WIDTHS = [1, 3, 7, 16, 17, 32, 40, 64, 65, 150]
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture(params=["kernels", "kernels on threads", pytest.param("cuda", marks=NO_GPU)])
def agree(request, kernels, monkeypatch):
    """Checks that a function of (primitives, random tensor maker) gives the same as on the CPU twins."""
    backend = Backend(torch.device("cuda")) if request.param == "cuda" else kernels
    if request.param == "kernels on threads":
        kernels.warm_up()
        monkeypatch.setattr("gcn_runner.ops.kernels.workspace.WORTH_A_THREAD", 1)

    def outputs(own, compute):
        rng = np.random.default_rng(0)
        with torch.no_grad(), own.ops(3) as ops:
            return [t.cpu().clone() for t in compute(ops.primitives, lambda *s: own.tensor(rng.standard_normal(s)))]

    return lambda compute: torch.testing.assert_close(
        outputs(backend, compute), outputs(TWINS, compute), atol=1e-4, rtol=1e-4
    )


def dropout(rate, seeds=3, epoch=2, layer=1):
    return Dropout.at(rate, seed_keys(np.arange(seeds)), epoch, layer) if rate else None


@pytest.mark.parametrize("rate", [0, 0.5])
@pytest.mark.parametrize("width", WIDTHS)
def test_sparse_product_and_its_transpose(agree, width, rate):
    rng = np.random.default_rng(width)
    dense = rng.standard_normal((23, 50)) * (rng.random((23, 50)) < np.linspace(0, 1, 23)[:, None])
    x = Sparse(sp.csr_array(dense.astype(np.float32)), rng.permutation(99)[:23])

    def compute(run, random):
        product, saved = run.sparse_product(x, random(3, 50, width), dropout(rate))
        return product, run.sparse_product_t(saved, random(3, 23, width))

    agree(compute)


@pytest.mark.parametrize("width", WIDTHS)
def test_matmul_and_gate(agree, width):
    nodes = np.arange(12) * 1_000_003  # pruning leaves more nodes than rows

    def compute(run, random):
        products = [run.matmul(a, random(3, 300, width)) for a in (random(1, 9, 300), random(3, 300, 5).mT)]
        x = random(3, 9, width)
        return (
            *products,
            run.gate(x, x, nodes, None),
            run.gate(x, x, nodes, dropout(0.3)),
            run.gate(x[:1], None, nodes, dropout(0.8)),
        )

    agree(compute)


@pytest.mark.parametrize("case", range(16))
def test_the_recurrence_and_its_transpose(agree, case):
    rng = np.random.default_rng(case)
    order, terms, width = case % 6, rng.integers(1, 5), rng.choice(WIDTHS)
    matrix = sp.csr_array(normalized(random_graph(80, 2.5, case, weighted=True)), dtype=np.float32)
    nodes, sizes = hop_order(matrix, np.arange(5), order)
    operator, zeros = Sparse(renumbered(matrix, nodes), nodes), rng.random((order + 1, terms)) < 0.5

    def compute(run, random):
        z, coefs = random(3, sizes[-1], terms, width), random(3 if case % 2 else 1, order + 1, terms)
        coefs[:, torch.tensor(zeros)] = 0
        return run.clenshaw(operator, sizes, z, coefs), *run.clenshaw_t(operator, sizes, random(3, 5, width), coefs, z)

    agree(compute)


@pytest.mark.parametrize("width", [1, 2, 7, 40])
def test_loss_and_adam(agree, width):
    def compute(run, random):
        scores = 30 * random(3, 11, width)
        w, g, mean, square = (random(3, 11, width) for _ in range(4))
        square = square.abs()
        norms = run.adam(w, g, mean, square, AdamStep(0.01, 1e-8, 5e-4, 0.9, 0.999))
        return *run.cross_entropy(scores, torch.arange(11, device=w.device) % width), w, mean, square, norms

    agree(compute)


def test_dropout_has_its_rate_and_no_two_draws_are_related(kernels):
    with torch.no_grad(), kernels.ops() as ops:
        draws = [dropout(0.3), dropout(0.3, epoch=3), dropout(0.3, layer=0)]
        masks = torch.cat([ops.activate(torch.ones(1, 2000, 16), False, np.arange(2000), own) for own in draws])
    assert masks.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert masks.mean((1, 2)).tolist() == pytest.approx([1] * 9, abs=0.02)
    related = torch.cat([masks, masks[:1].roll(1, 1), masks[:1].roll(1, 2)]).flatten(1).corrcoef()
    assert (related - torch.eye(11)).abs().max() < 4.5 / 32_000**0.5


def test_two_first_runs_compile_once_and_leave_the_package_alone(tmp_path):
    import gcn_runner

    code = "import logging, pathlib, sys; from gcn_runner.ops import kernels; logging.basicConfig(level='INFO')\n"
    code += "kernels.load(pathlib.Path(sys.argv[1]))"
    pair = [subprocess.Popen([sys.executable, "-c", code, tmp_path], stderr=subprocess.PIPE, text=True) for _ in "ab"]
    said = "".join(process.communicate()[1] for process in pair)
    assert [process.returncode for process in pair] == [0, 0] and said.count("Compiling") == 1
    assert list(tmp_path.rglob("*.nbi"))
    assert not [name for _, _, names in os.walk(gcn_runner.__path__[0]) for name in names if name.endswith(".nbi")]
