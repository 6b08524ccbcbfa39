"""The settings that a search varies, and the values that each may take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from gcn_runner.errors import UserError
from gcn_runner.settings.base import Group
from gcn_runner.settings.keys import GROUPS, group_of, leaves
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings

# For a model whose YAML file has no space.
GENERAL = {
    "train.lr": {"low": 1e-3, "high": 5e-2, "log": True},
    "train.weight_decay": {"low": 1e-6, "high": 1e-2, "log": True},
}
GENERAL_OF_LAYERS = {"model.hidden": [16, 32, 64], "model.dropout": {"low": 0.0, "high": 0.8, "step": 0.1}}
NOT_OF_THE_MODEL = (*GROUPS, "seed", "runs", "task")  # any other bare name in a space is a setting of the model
FORMS = "a list of values, or a range such as {low:0.001,high:0.1,log:true}"


class Range(Group):
    """Whole numbers if both ends and the step are written as such."""

    low: int | float
    high: int | float
    log: bool = False
    step: int | float | None = None

    @property
    def examples(self) -> list[Any]:
        return [self.low, self.high]

    @property
    def is_sound(self) -> bool:
        if self.low > self.high:
            return False
        if self.log:
            return self.low > 0 and self.step is None
        return self.step is None or self.step > 0

    def suggest(self, question: Any, key: str) -> Any:
        """`question` is a trial of Optuna's."""
        step = self.step or 1
        if all(isinstance(number, int) for number in (self.low, self.high, step)):
            return question.suggest_int(key, self.low, self.high, step=step, log=self.log)
        value = question.suggest_float(key, self.low, self.high, step=self.step, log=self.log)
        short_enough_to_type = float(f"{value:.3g}")
        return min(max(short_enough_to_type, self.low), self.high)


@dataclass(frozen=True)
class Choice:
    examples: list[Any]

    def suggest(self, question: Any, key: str) -> Any:
        """Optuna picks a position, since it takes only numbers and text for categories."""
        positions = list(range(len(self.examples)))
        return self.examples[question.suggest_categorical(key, positions)]


Space = dict[str, Range | Choice]


def space_of(settings: Settings, design: Design) -> Space:
    """The model's own space, changed by `tune.space`, without the settings that were typed."""
    general = GENERAL if design.module else GENERAL | GENERAL_OF_LAYERS
    written = _entries(design.space or general) | _entries(settings.tune.space)
    typed = _typed_keys(settings, design)
    return {key: _parsed(key, values) for key, values in written.items() if values is not None and key not in typed}


def full_key(key: str) -> str:
    """
    >>> [full_key(key) for key in ("hidden", "model.K", "train.lr")]
    ['model.hidden', 'K', 'train.lr']
    """
    if key in ("K", "model.K"):
        return "K"
    if group_of(key) in NOT_OF_THE_MODEL:
        return key
    return f"model.{key}"


def _entries(space: Mapping[str, Any]) -> dict[str, Any]:
    """A space may nest its keys, as in `train: {lr: [0.1, 0.2]}`."""
    return {full_key(key): values for key, values in leaves(space, _nests_keys).items()}


def _nests_keys(key: str, mapping: Mapping[str, Any]) -> bool:
    return bool(mapping) and not any(name in Range.model_fields for name in mapping)


def _typed_keys(settings: Settings, design: Design) -> set[str]:
    keys = {full_key(key) for key in settings.given}
    typed_mapping = settings.given.get("model.args", "")  # as in model.args={hidden:8}
    return keys | {f"model.args.{name}" for name in design.args if f"{name}:" in typed_mapping}


def _may_vary(key: str) -> bool:
    if key in ("K", "dataset.scaling"):
        return True
    return key.startswith(("model.", "train.")) and key != "train.monitor"


def _parsed(key: str, written: Any) -> Range | Choice:
    if not _may_vary(key):
        raise UserError(f"A search cannot vary {key}, as its trials would not compare. Sweep over it with -m.")
    if isinstance(written, list) and written:
        return Choice(written)
    try:
        span = Range.model_validate(written)
    except ValidationError as error:
        raise UserError(f"The space of {key} is {written}. It should be {FORMS}.") from error
    if not span.is_sound:
        raise UserError(
            f"The range of {key} needs low ≤ high and a step above 0. With log, it needs low > 0 and no step."
        )
    return span
