"""Any `torch.nn.Module` as a Model. It trains one seed at a time, on the whole graph."""

import copy
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from gcn_runner import machine
from gcn_runner.errors import UserError
from gcn_runner.nn.model import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend, short_of_memory
from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.layout import Footprint
from gcn_runner.ops.primitives import Affine, Gate, Rates
from gcn_runner.settings.train import Train

_generators = threading.RLock()  # a module draws from the process's own generators
WIDTH = 64  # a guess at the channels that a module holds for each node and edge


class Adapter:
    """Builds `make(in_channels=, out_channels=, **args)` and calls `module(x, edge_index)`. See `Model`."""

    def __init__(
        self,
        make: Callable[..., Any],
        args: dict[str, Any],
        adjacency: sp.csr_array,
        features: sp.csr_array | np.ndarray,
        classes: int,
        backend: Backend,
    ) -> None:
        self.backend, self._name = backend, getattr(make, "__name__", "The module")
        nodes, width = features.shape
        self._shape = nodes, classes
        self._make = lambda: make(in_channels=width, out_channels=classes, **copy.deepcopy(args))
        machine.require_memory(4 * nodes * width, f"{self._name} takes dense features, and this graph's", "Use fewer.")
        with short_of_memory():
            x, edges = features if isinstance(features, np.ndarray) else features.toarray(), adjacency.tocoo()
            self._graph = backend.tensor(x).clone(), backend.tensor(np.stack([edges.row, edges.col]))
            self._weighted = {"edge_weight": backend.tensor(edges.data).clone()} if (edges.data != 1).any() else {}
            self.initial(np.zeros(1, int))
        self._learned = {name: own.shape for name, own in self._module.named_parameters() if own.requires_grad}
        if not self._learned:
            raise UserError(f"{self._name} has no parameters to train.")
        count = sum(shape.numel() for shape in self._learned.values())
        self.footprint = Footprint(count, x.size, WIDTH * (nodes + edges.nnz), "module")

    def initial(self, seeds: np.ndarray) -> Weights:
        """Each seed gets a new module, so that nothing is left of the one before."""
        (seed,) = seeds.tolist()
        with self._seeded(seed), torch.no_grad():
            if not isinstance(module := self._make(), torch.nn.Module):
                raise UserError(f"{self._name} should give a torch.nn.Module, and gave a {type(module).__name__}.")
            self._module = module.to(self.backend.device, self.backend.dtype).eval()
            self._checked(module(*self._graph, **self._weighted))  # lazy layers take their shapes here
        state = module.state_dict()
        own = [*module.named_parameters(), *((name, b) for name, b in module.named_buffers() if name in state)]
        return {name: tensor.detach()[None].clone(memory_format=torch.contiguous_format) for name, tensor in own}

    def rates(self, train: Train) -> dict[str, Rates]:
        """The first layer's matrices are those that are as wide as the features, or else the first of all."""
        matrices = [name for name, shape in self._learned.items() if len(shape) > 1]
        first = [name for name in matrices if self._graph[0].shape[1] in self._learned[name]] or matrices[:1]
        decayed = self._learned if train.decay == "all" else first
        return {name: Rates(train.lr, train.weight_decay * (name in decayed)) for name in self._learned}

    def view(self, targets: np.ndarray, training: bool = False) -> Tensor:
        return self.backend.tensor(targets)

    def forward(self, ops: Ops, weights: Weights, view: Tensor, draw: Draw | None = None) -> Tensor:
        x, edge_index = self._graph
        if draw and draw.node_rate:
            gate = Gate(False, Dropout(draw, 0, 0.0, draw.node_rate), np.arange(len(x)))
            x = ops.combine(Affine(len(x), x[None]), gate)[0]
        given = {name: w[0] for name, w in weights.items()}
        state = dict(given)
        with self._seeded(int(draw.keys_at(0)[0]) if draw else 0):
            module = self._module.train(draw is not None)
            logits = torch.func.functional_call(module, state, (x, edge_index), self._weighted)
        for name, now in state.items():
            if now is not given[name]:  # the module put a new buffer in its place
                given[name].copy_(now.detach())
        return self._checked(logits)[view][None]

    def embed(self, ops: Ops, weights: Weights, view: Tensor) -> Tensor:
        return self.forward(ops, weights, view)

    def stored(self, weights: Weights) -> Weights:
        return weights

    def _checked(self, logits: Any) -> Tensor:
        if isinstance(logits, Tensor) and logits.shape == self._shape and logits.is_floating_point():
            return logits.to(self.backend.dtype)
        got = (
            f"{logits.dtype} of shape {list(logits.shape)}"
            if isinstance(logits, Tensor)
            else f"a {type(logits).__name__}"
        )
        raise UserError(
            f"{self._name} returned {got}.\nIt should return logits of shape {list(self._shape)}: "
            "a row for each node, and out_channels columns."
        )

    @contextmanager
    def _seeded(self, seed: int) -> Iterator[None]:
        cards = [self.backend.device.index or 0] if self.backend.device.type == "cuda" else []
        with _generators, torch.random.fork_rng(cards):
            python_state, numpy_state = random.getstate(), np.random.get_state()
            random.seed(seed)
            np.random.seed(seed)
            for generator in (torch.default_generator, *(torch.cuda.default_generators[card] for card in cards)):
                generator.manual_seed(seed)
            try:
                yield
            finally:
                random.setstate(python_state)
                np.random.set_state(numpy_state)
