"""Finds the function that `train.loss` names, and adds it to a model."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gcn_runner.assembly.code import Code, load_code
from gcn_runner.data.graph import Graph, Split
from gcn_runner.data.signals import Signals
from gcn_runner.errors import UserError
from gcn_runner.settings.messages import suggestion
from gcn_runner.settings.train import Train
from gcn_runner.targets.target import Target

if TYPE_CHECKING:  # torch comes last, so that mistakes are quick to show
    from gcn_runner.nn.model import Encoder

# What the function may ask for, by the names of its parameters. docs/own-model.md explains each.
ARGUMENTS = ("outputs", "weights", "x", "edge_index", "edge_weight", "train_nodes", "train_labels", "step")
ARGUMENTS_FOR_SIGNALS = ("outputs", "weights", "step")
ARGUMENTS_OF_LABELS = ("train_nodes", "train_labels")


class OwnLoss(NamedTuple):
    """The user's function, the `arguments` that it asks for, and the factor on its result."""

    name: str
    code: Code
    arguments: tuple[str, ...]
    weight: float

    def added_to(self, model: "Encoder", graph: Graph, target: Target, split: Split) -> "Encoder":
        """`graph` is the one that the model sees on this split."""
        from gcn_runner.nn.own_loss import Term, WithTerm

        if isinstance(graph, Signals) and not set(self.arguments) <= set(ARGUMENTS_FOR_SIGNALS):
            raise UserError(
                f"train.loss={self.name} asks for nodes or edges, and {graph.name} has many signals on one graph.\n"
                f"There it may take only {', '.join(ARGUMENTS_FOR_SIGNALS)}."
            )
        if target.items_are_pairs and set(self.arguments) & set(ARGUMENTS_OF_LABELS):
            raise UserError(
                f"train.loss={self.name} asks for the training labels or their nodes, and problem=links has none.\n"
                "Name only the arguments that it needs. Its edge_index holds the training edges."
            )
        term = Term(self.name, self.code.object, self.arguments, self.weight)
        return WithTerm(model, term, graph, split.train, target.truth(split.train))


def own_loss(train: Train, config_dirs: Sequence[Path]) -> OwnLoss | None:
    if train.loss is None:
        return None
    code = load_code("train.loss", train.loss, config_dirs)
    return OwnLoss(train.loss, code, _arguments(f"train.loss={train.loss}", code.object), train.loss_weight)


def _arguments(setting: str, function: Callable[..., Any]) -> tuple[str, ...]:
    """Those that the function asks for. Any other parameter has to have a default."""
    asked = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            return ARGUMENTS
        if name in ARGUMENTS and parameter.kind is not parameter.POSITIONAL_ONLY:
            asked.append(name)
        elif parameter.default is parameter.empty:
            raise UserError(
                f"{setting} has a parameter {name}, which we cannot fill by name.{suggestion(name, ARGUMENTS)}\n"
                f"It may take any of {', '.join(ARGUMENTS)}, and others with a default."
            )
    if "outputs" not in asked and "weights" not in asked:
        raise UserError(f"{setting} takes neither outputs nor weights, so it could not change the training.")
    return tuple(asked)
