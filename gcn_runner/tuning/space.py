"""The settings that a search varies, and the values that each may take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from gcn_runner.errors import UserError
from gcn_runner.settings.base import Group
from gcn_runner.settings.model import Design
from gcn_runner.settings.run import Settings

# For a model whose YAML file has no space.
GENERAL = {
    "train.lr": {"low": 1e-3, "high": 5e-2, "log": True},
    "train.weight_decay": {"low": 1e-6, "high": 1e-2, "log": True},
}
GENERAL_OF_LAYERS = {"model.hidden": [16, 32, 64], "model.dropout": {"low": 0.0, "high": 0.8, "step": 0.1}}
OTHER_GROUPS = ("dataset", "split", "device", "tune", "seed", "runs", "task")
FORMS = "a list of values, or a range such as {low:0.001,high:0.1,log:true}"


class Range(Group):
    """Whole numbers if both ends are written as such."""

    low: int | float
    high: int | float
    log: bool = False
    step: int | float | None = None

    @property
    def examples(self) -> list[Any]:
        return [self.low, self.high]

    def suggest(self, trial: Any, key: str) -> Any:
        if all(isinstance(end, int) for end in (self.low, self.high, self.step or 1)):
            return trial.suggest_int(key, self.low, self.high, step=self.step or 1, log=self.log)
        value = trial.suggest_float(key, self.low, self.high, step=self.step, log=self.log)
        return min(max(float(f"{value:.3g}"), self.low), self.high)  # short enough to type


@dataclass(frozen=True)
class Choice:
    examples: list[Any]

    def suggest(self, trial: Any, key: str) -> Any:
        return self.examples[trial.suggest_categorical(key, list(range(len(self.examples))))]


Space = dict[str, Range | Choice]


def space_of(settings: Settings, design: Design) -> Space:
    """The model's own space, changed by `tune.space`, without the settings that were typed."""
    general = GENERAL | ({} if design.module else GENERAL_OF_LAYERS)
    written = dict(_leaves(design.space or general)) | dict(_leaves(settings.tune.space))
    fixed = set(map(full_key, settings.given))
    if "model.args" in fixed:  # typed as one mapping
        fixed |= {f"model.args.{name}" for name in design.args if f"{name}:" in settings.given["model.args"]}
    return {key: _values(key, values) for key, values in written.items() if values is not None and key not in fixed}


def full_key(key: str) -> str:
    """
    >>> [full_key(key) for key in ("hidden", "model.K", "train.lr")]
    ['model.hidden', 'K', 'train.lr']
    """
    if key in ("K", "model.K"):
        return "K"
    return key if key.partition(".")[0] in ("model", "train", *OTHER_GROUPS) else f"model.{key}"


def _leaves(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value and not set(value) & set(Range.model_fields):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield full_key(prefix + key), value


def _values(key: str, written: Any) -> Range | Choice:
    if key in ("model", "train", "train.monitor") or (
        key.partition(".")[0] in OTHER_GROUPS and key != "dataset.scaling"
    ):
        raise UserError(f"A search cannot vary {key}, as its trials would not compare. Sweep over it with -m.")
    if isinstance(written, list) and written:
        return Choice(written)
    try:
        span = Range.model_validate(written)
    except ValidationError as error:
        raise UserError(f"The space of {key} is {written}. It should be {FORMS}.") from error
    if (
        span.low > span.high
        or (span.log and (span.low <= 0 or span.step))
        or (span.step is not None and span.step <= 0)
    ):
        raise UserError(
            f"The range of {key} needs low ≤ high and a step above 0. With log, it needs low > 0 and no step."
        )
    return span
