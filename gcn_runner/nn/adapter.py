"""Any `torch.nn.Module` as a Model. It trains one seed at a time, on the whole graph."""

import copy
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn import Module

from gcn_runner.errors import UserError
from gcn_runner.nn import mistakes, penalties
from gcn_runner.nn.inputs import Edges, csr_tensor, dense_features
from gcn_runner.nn.model import Weights
from gcn_runner.nn.randomness import seeded
from gcn_runner.ops.autograd import Ops
from gcn_runner.ops.backend import Backend, short_of_memory
from gcn_runner.ops.dropout import Draw, Dropout
from gcn_runner.ops.layout import Footprint
from gcn_runner.ops.primitives import Affine, Gate, Rates
from gcn_runner.settings.train import Train

WIDTH = 64  # a guess at the channels that a module holds for each node and edge
EVALUATION_SEED = 0
OUR_MODULES = "gcn_runner.nn.baselines"  # which make no mistakes to look for, and write into none of their inputs


class ModuleView(NamedTuple):
    targets: Tensor
    edges: Edges


class Adapter:
    """Builds `make(in_channels=, out_channels=, **args)` and calls `module(x, edge_index)`. See `Model`.

    The module's own tensors only give the weights their start. Each pass puts the given weights in their place.
    `sparse` names the inputs that it takes as CSR matrices instead: the features, the adjacency, or both.
    """

    def __init__(
        self,
        make: Callable[..., Any],
        args: dict[str, Any],
        adjacency: sp.csr_array,
        features: sp.csr_array | np.ndarray,
        outputs: int,
        backend: Backend,
        sparse: Collection[str] = (),
    ) -> None:
        if isinstance(make, Module):
            raise UserError(f"Each seed needs a new module, so name the class {type(make).__name__}, not an instance.")
        self.backend = backend
        self._make = make
        self._args = args
        self._name = getattr(getattr(make, "func", make), "__name__", "The module")
        self._is_ours = getattr(make, "__module__", None) == OUR_MODULES
        self._has_trained = False
        self._sorts_edges = False
        self._sparse = () if self._is_ours else sparse  # ours make their own sparse tensors
        self._shape = (features.shape[0], outputs)
        with short_of_memory():
            if "features" in self._sparse:
                self._x = csr_tensor(features, backend)
            else:
                self._x = dense_features(features, backend, self._name)
            self._edges = self._edges_of(adjacency)
            module = self._tried_out()

        mistakes.require_dense(self._name, list(module.named_parameters()))
        self._learned = {name: tensor.shape for name, tensor in module.named_parameters() if tensor.requires_grad}
        if not self._learned:
            raise UserError(f"{self._name} has no parameters to train. A list of layers belongs in a ModuleList.")
        count = sum(shape.numel() for shape in self._learned.values())
        inputs = self._x.values() if self._x.is_sparse_csr else self._x
        self.footprint = Footprint(count, inputs.numel(), WIDTH * (len(self._x) + adjacency.nnz), "module")

    def _edges_of(self, adjacency: sp.csr_array) -> Edges:
        if "adjacency" in self._sparse:
            return Edges(csr_tensor(adjacency, self.backend))
        edges = Edges.of(adjacency, self.backend)
        return edges.in_order_of_targets() if self._sorts_edges else edges

    def _tried_out(self) -> Module:
        """A module that is evaluated to learn how it is called, and what is wrong with it. It is never trained."""
        with seeded(0, self.backend.device):
            module = self._new_module()
            self._takes_edge_weights = mistakes.takes_edge_weights(self._name, module, self._edges.are_weighted)
            self._first_pass(module)
            mistakes.warn_of_fixed_seed(self._name, 0)
        if self._is_ours:
            return module
        with seeded(1, self.backend.device), torch.enable_grad():
            outputs = self._evaluate(module)
        with seeded(2, self.backend.device), torch.no_grad():
            repeated = self._evaluate(module)
        mistakes.warn_of_outputs(self._name, outputs, repeated)
        return module

    @torch.no_grad()
    def _first_pass(self, module: Module) -> None:
        try:
            self._evaluate(module)
        except UserError:
            raise
        except Exception as error:
            if "is not sorted" not in str(error):
                mistakes.explain_failure(self._name, module, self._sparse)
                raise
            # PyG's aggregations of sequences ask for this order. Any other module keeps the usual one, since
            # dropout on the edges goes by their order.
            self._sorts_edges = True
            self._edges = self._edges.in_order_of_targets()
            self._evaluate(module)

    @torch.no_grad()
    def _new_module(self) -> Module:
        module = self._make(in_channels=self._x.shape[1], out_channels=self._shape[1], **copy.deepcopy(self._args))
        if not isinstance(module, Module):
            raise UserError(f"{self._name} should give a torch.nn.Module, and gave a {type(module).__name__}.")
        module.to(self.backend.device)
        # Unlike `to(dtype)`, these leave complex tensors alone.
        if self.backend.dtype == torch.float64:
            module.double()
        else:
            module.float()
        module.eval()
        return module

    def _inputs(self, x: Tensor, edges: Edges) -> tuple[tuple[Tensor, Tensor], dict[str, Tensor]]:
        """The arguments of a pass, by position and by name. A user's module gets copies, which it may write into."""

        def lent(tensor: Tensor | None) -> Any:
            return tensor if self._is_ours or tensor is None else tensor.clone()

        keywords = {"edge_weight": lent(edges.weight)} if self._takes_edge_weights else {}
        return (lent(x), lent(edges.index)), keywords

    def _evaluate(self, module: Module) -> Tensor:
        """The outputs of a module with its own weights."""
        arguments, keywords = self._inputs(self._x, self._edges)
        outputs, _ = mistakes.checked_result(self._name, module(*arguments, **keywords), self._shape)
        return outputs

    @torch.no_grad()
    def initial(self, seeds: np.ndarray) -> Weights:
        """Each seed gets a new module, so that nothing is left of the one before."""
        (seed,) = seeds.tolist()
        with seeded(seed, self.backend.device):
            self._module = self._new_module()
            self._evaluate(self._module)  # lazy layers take their shapes here
        state = _state_of(self._module)
        self._modules_own = state
        return {
            name: _real(tensor)[None].clone(memory_format=torch.contiguous_format) for name, tensor in state.items()
        }

    def rates(self, train: Train) -> dict[str, Rates]:
        decayed = list(self._learned) if train.decay == "all" else self._first_matrices()
        return {name: Rates(train.lr, train.weight_decay if name in decayed else 0.0) for name in self._learned}

    def _first_matrices(self) -> list[str]:
        """The first layer's: those that are as wide as the features, or else the first of all."""
        matrices = [name for name, shape in self._learned.items() if len(shape) > 1]
        return [name for name in matrices if self._x.shape[1] in self._learned[name]] or matrices[:1]

    def view(self, targets: np.ndarray, training: bool = False) -> ModuleView:
        return ModuleView(self.backend.tensor(targets), self._edges)

    def view_on(self, adjacency: sp.csr_array, targets: np.ndarray) -> ModuleView:
        return ModuleView(self.backend.tensor(targets), self._edges_of(adjacency))

    def forward(self, ops: Ops, weights: Weights, view: ModuleView, draw: Draw | None = None) -> Tensor:
        if draw:
            outputs = self._training_pass(ops, weights, view.edges, draw)
        else:
            outputs = self._evaluation_pass(weights, view.edges)
        return outputs.to(self.backend.dtype)[view.targets][None]

    def _evaluation_pass(self, weights: Weights, edges: Edges) -> Tensor:
        """On copies of the weights, so that looking at a model does not change it."""
        state = self._state({name: values.clone() for name, values in weights.items()})
        with seeded(EVALUATION_SEED, self.backend.device):
            self._module.eval()
            outputs, _ = self._call(state, self._x, edges)
        return outputs

    def _training_pass(self, ops: Ops, weights: Weights, edges: Edges, draw: Draw) -> Tensor:
        x = _with_nodes_dropped(ops, self._x, draw) if draw.node_rate else self._x
        state = self._state(weights)
        with seeded(int(draw.keys_at(0)[0]), self.backend.device):
            self._module.train()
            outputs, penalty = self._call(state, x, edges)
        self._keep_replaced(state, weights)
        if torch.is_grad_enabled():
            mistakes.require_gradient(self._name, outputs, penalty)
        if not self._has_trained:
            mistakes.warn_of_stray_parameters(self._name, [outputs] if penalty is None else [outputs, penalty])
            self._has_trained = True
        if penalty is not None:
            penalties.add(penalty.to(self.backend.dtype))
        return outputs

    def _state(self, weights: Weights) -> dict[str, Tensor]:
        """The weights as the module holds them. They, and from here on the module's own, share the weights' memory."""
        state = {name: _OnlySeed.apply(values) for name, values in weights.items()}
        for name, tensor in self._modules_own.items():
            if tensor.is_complex():
                state[name] = torch.view_as_complex(state[name])
            # The module may read its own after the pass, as `torch.utils.checkpoint` does for the gradient.
            tensor.data = state[name].data
        return state

    def _call(self, state: dict[str, Tensor], x: Tensor, edges: Edges) -> tuple[Tensor, Tensor | None]:
        """Afterwards `state` holds any tensors that the module has put in the place of these."""
        result = torch.func.functional_call(self._module, state, *self._inputs(x, edges))
        return mistakes.checked_result(self._name, result, self._shape)

    def _keep_replaced(self, state: dict[str, Tensor], weights: Weights) -> None:
        """As after `self.total = self.total + 1`, or an assignment to a parameter's `.data`."""
        for name, tensor in state.items():
            kept = weights[name].data[0]
            if tensor.data_ptr() == kept.data_ptr():
                continue
            if _real(tensor).shape != kept.shape:
                raise UserError(
                    f"{self._name} changed the shape of {name} to {list(tensor.shape)} in training.\n"
                    "Give it that shape in __init__, or register it with persistent=False."
                )
            kept.copy_(_real(tensor))

    def embed(self, ops: Ops, weights: Weights, view: ModuleView) -> Tensor:
        return self.forward(ops, weights, view)

    def stored(self, weights: Weights) -> Weights:
        return weights


def _with_nodes_dropped(ops: Ops, x: Tensor, draw: Draw) -> Tensor:
    """Each row is dropped whole, or else scaled up."""
    nodes = len(x)
    gate = Gate(dropout=Dropout(draw, site=0, rate=0.0, node_rate=draw.node_rate), nodes=np.arange(nodes))
    ones = torch.ones(1, nodes, 1, dtype=x.dtype, device=x.device)
    factors = ops.combine(Affine(nodes, ones), gate)[0]
    if not x.is_sparse_csr:
        return factors * x
    values = x.values() * factors[:, 0].repeat_interleave(x.crow_indices().diff())
    return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape, check_invariants=False)


class _OnlySeed(torch.autograd.Function):
    """`weights[0]`, which also takes a sparse gradient, as `Embedding(sparse=True)` gives."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor) -> Tensor:
        return weights[0].detach()  # autograd would not let a module write into a view

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient.to_dense()[None].contiguous()


def _state_of(module: Module) -> dict[str, Tensor]:
    """Its parameters and persistent buffers. Sparse ones stay in the module, whose constructor makes them again."""
    persistent = module.state_dict()
    state: dict[str, Tensor] = dict(module.named_parameters())
    state |= {name: buffer for name, buffer in module.named_buffers() if name in persistent}
    return {name: tensor for name, tensor in state.items() if tensor.layout == torch.strided}


def _real(tensor: Tensor) -> Tensor:
    """A complex tensor gets a last axis for its real and imaginary parts, which Adam treats as two numbers."""
    tensor = tensor.detach()
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
