"""Names the ordinary mistakes in a user's torch module or loss. `name` is always that of the user's code."""

import inspect
import logging
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from gcn_runner.errors import UserError

log = logging.getLogger(__name__)

CALL = "It is called as forward(x, edge_index), with edge_weight= on a weighted graph"


def described(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{value.dtype} of shape {list(value.shape)}"
    return f"a {type(value).__name__}"


def _signature(module: Module) -> inspect.Signature | None:
    try:
        return inspect.signature(module.forward)
    except ValueError:  # compiled code has none
        return None


def _accepts(module: Module, **keywords: None) -> bool:
    signature = _signature(module)
    try:
        if signature:
            signature.bind("x", "edge_index", **keywords)
    except TypeError:
        return False
    return True


def takes_edge_weights(name: str, module: Module, weighted: bool) -> bool:
    """Whether to pass `edge_weight=`: on a weighted graph, and to a module that cannot do without."""
    if not weighted and _accepts(module):
        return False
    if _accepts(module, edge_weight=None):
        return True
    if _accepts(module):
        raise UserError(
            f"This graph's edges have weights, and {name}.forward takes none. {CALL}.\n"
            "Give it a parameter edge_weight=None, or leave the weights out with dataset.weight=null."
        )
    raise UserError(f"{name}.forward{_signature(module)} does not fit.\n{CALL}.")


def explain_failure(name: str, module: Module, sparse_inputs: Collection[str]) -> None:
    """Its first pass has raised. It may have been written for a dense matrix, or for another library."""
    if sparse_inputs:
        log.warning("%s fails on its first pass. It may not take what model.sparse gives it.", name)
        return
    signature = _signature(module)
    parameters = list(signature.parameters) if signature else []
    if len(parameters) > 1 and not parameters[1].startswith("edge"):
        log.warning(
            "%s.forward calls its second argument %s. %s, where edge_index is [2, edges] and lists pairs of nodes.",
            name,
            parameters[1],
            CALL,
        )


def checked_result(name: str, result: Any, shape: tuple[int, int]) -> tuple[Tensor, Tensor | None]:
    """The outputs of a pass, and its penalty as `[1]` if it has one."""
    outputs, penalty = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    if not (isinstance(outputs, Tensor) and outputs.shape == shape and outputs.is_floating_point()):
        raise UserError(
            f"{name} returned {described(outputs)}.\nIt should return outputs of shape {list(shape)}, "
            "with a row for each node and out_channels columns, or else (outputs, penalty)."
        )
    if penalty is None:
        return outputs, None
    return outputs, checked_term(f"Beside its outputs, {name}", penalty).to(outputs.device)


def checked_term(subject: str, term: Any) -> Tensor:
    """A term of the loss, as `[1]`."""
    if isinstance(term, int | float):
        return torch.tensor([float(term)])
    if not isinstance(term, Tensor) or term.numel() != 1 or term.is_complex():
        raise UserError(
            f"{subject} returned {described(term)}.\n"
            "That is added to the loss, so it should be one number, such as a mean."
        )
    return term.reshape(1)


def warn_of_constant_term(name: str, term: Tensor) -> None:
    """A term of 0 is passed over, since it may be waiting for a later step."""
    if not term.requires_grad and term.item() != 0:
        log.warning(
            "The term from %s has no gradient, so it changes no weights. Look for .item(), .detach() or .numpy().", name
        )


def require_gradient(name: str, outputs: Tensor, penalty: Tensor | None) -> None:
    if not outputs.requires_grad and (penalty is None or not penalty.requires_grad):
        raise UserError(
            f"No gradient leads from the outputs of {name} to its parameters.\n"
            "Look in its forward for .detach(), .numpy(), torch.tensor(...) or torch.no_grad()."
        )


def warn_of_fixed_seed(name: str, seed: int) -> None:
    """Call it after the module's code has run with torch's generator at this seed."""
    if torch.initial_seed() != seed:
        log.warning(
            "%s calls torch.manual_seed, so its runs may all start alike and understate the spread. "
            "Remove the call: each run is seeded for you.",
            name,
        )


def warn_of_outputs(name: str, outputs: Tensor, repeated: Tensor) -> None:
    """They are from two evaluations of the untrained module, with the generators at different seeds."""
    unsound_nodes = int((~outputs.isfinite().all(dim=1)).sum())
    if unsound_nodes:
        log.warning(
            "%s gives NaN or infinity for %d of the %d nodes before any training. "
            "A division by the degree does that to a node without edges.",
            name,
            unsound_nodes,
            len(outputs),
        )
    if squashing := _final_squashing(outputs):
        log.warning(
            "%s ends in a %s, so its outputs are not logits. They are taken for raw scores, "
            "which gives a wrong loss and wrong probabilities. Return what goes into the %s.",
            name,
            squashing,
            squashing,
        )
    if not torch.allclose(outputs, repeated, rtol=1e-3, atol=1e-4, equal_nan=True):
        log.warning(
            "%s gives other outputs each time that it is evaluated. "
            "If it calls F.dropout, pass training=self.training.",
            name,
        )


def _final_squashing(outputs: Tensor) -> str | None:
    sums = outputs.sum(dim=1)
    if outputs.shape[1] > 1 and (outputs >= 0).all() and torch.allclose(sums, torch.ones_like(sums), atol=1e-4):
        return "softmax"
    if outputs.grad_fn is not None and outputs.grad_fn.name().startswith("Sigmoid"):
        return "sigmoid"
    return None


def warn_of_stray_parameters(name: str, results: Sequence[Tensor]) -> None:
    """In a training pass our weights, which are plain tensors, stand in for all the parameters that we train."""
    strays = [leaf for leaf in _leaves(results) if isinstance(leaf, torch.nn.Parameter)]
    if strays:
        log.warning(
            "%s computes with %d parameters that it does not reach as attributes, so that part is not trained. "
            "Make its layers in __init__, and keep a list of them in a ModuleList or a ParameterList.",
            name,
            len(strays),
        )


def _leaves(results: Sequence[Tensor]) -> Iterator[Tensor]:
    """The tensors at which the gradient of these results ends."""
    waiting: list[Any] = [result.grad_fn for result in results]
    visited = set()
    while waiting:
        step = waiting.pop()
        if step is None or step in visited:
            continue
        visited.add(step)
        waiting += [earlier for earlier, _ in step.next_functions]
        if hasattr(step, "variable"):
            yield step.variable


def require_dense(name: str, parameters: Sequence[tuple[str, Tensor]]) -> None:
    for key, parameter in parameters:
        if parameter.requires_grad and parameter.layout != torch.strided:
            raise UserError(
                f"The parameter {key} of {name} is sparse, and only dense ones can be trained.\n"
                "Keep its values in a dense parameter, and make the sparse tensor in forward."
            )
