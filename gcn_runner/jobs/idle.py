"""Warns of typed settings that have no effect. No task may pass over one without a word."""

import logging

from pydantic import ValidationError

from gcn_runner.assembly.models import blueprint_of
from gcn_runner.errors import UserError
from gcn_runner.settings.model import Design, Options, Shared
from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)

ANY_TASK = ("task", "experiment", "resume", "rerun", "data_dir", "cache_dir", "hydra")
# The keys that each task reads, each with the keys below it. A group's name with "=" is the choice alone.
READS = {
    "train": ("dataset", "model", "K", "train", "split", "device", "tune", "seed", "runs", "save_weights"),
    "predict": ("dataset", "model=", "model.module", "device", "source", "embeddings"),
    "report": ("source",),
    "spectrum": ("dataset", "model.method", "source"),
    "describe": ("dataset",),
    "timing": ("dataset", "model", "K", "train", "device", "seed", "runs"),
    "karate": (
        "dataset",
        "model=",
        "model.hidden",
        "model.layers",
        "train.epochs",
        "train.lr",
        "split",
        "seed",
        "runs",
    ),
}
STOPPING = ("stop", "window", "patience", "min_epochs", "monitor", "keep", "val_penalty")
# What each network has no place for.
UNUSED = {
    "stack": ("identity_lambda", "hidden_decay"),
    "tuned_gcn": ("identity_lambda", "hidden_decay", "propagate"),
    "gcn2": ("skip", "residual", "propagate", "filter_dropout", "filter_bias"),
    "dagnn": ("identity_lambda", "hidden_decay", "propagate", "filter_dropout", "filter_bias"),
    "grand": ("identity_lambda", "hidden_decay", "propagate", "filter_dropout", "filter_bias", "skip", "residual"),
}


def warn_of_idle_settings(settings: Settings, in_sweep: bool = False) -> None:
    """In a sweep, K is meant for those models that have one."""
    reasons: dict[str, str] = {}
    if "model" in READS[settings.task] and settings.model.name != "auto":
        reasons |= {f"train.{key}": reason for key, reason in settings.train.idle().items()}
        reasons |= {f"model.{key}": reason for key, reason in _of_model(settings).items()}
        reasons |= {"K": f"{settings.model.name} has no order"} if settings.model.K is None and not in_sweep else {}
    if settings.task == "timing":
        reasons |= {f"train.{key}": "task=timing does not validate" for key in STOPPING}
    for key, value in settings.given.items():
        if not _reads(settings.task, key):
            tasks = " or ".join(task for task in READS if _reads(task, key))
            saved = settings.task == "predict" and key.partition(".")[0] in ("model", "K", "train", "split")
            reasons[key] = "the model is the saved one" if saved else f"it goes with task={tasks}"
        elif key.startswith("tune.") and settings.tune.name == "none":
            reasons[key] = "it goes with tune=quick or tune=full"
        if reason := reasons.get(key) or reasons.get(key.rpartition(".")[0]):
            log.warning("%s=%s has no effect: %s.", key, value, reason)


def _reads(task: str, key: str) -> bool:
    key = key.replace("/", ".")
    return any(f"{key}=" == own or f"{key}.".startswith(f"{own}.") for own in (*READS[task], *ANY_TASK))


def _of_model(settings: Settings) -> dict[str, str]:
    model = settings.model
    own_filter = ":" in (model.filter or "")  # whose arguments may have any name
    try:
        design, _ = model.divided(Options.model_fields if own_filter else ())
        filter = None if own_filter or design.module else blueprint_of(model, ()).filter
    except (ValidationError, UserError):
        return {}  # the task will say what is wrong
    if design.module:
        keys = set(Design.model_fields) - {"name", "filter", "module", "args", "space"}
        return dict.fromkeys(keys, "a torch module takes its settings under model.args")
    unused = [*UNUSED[design.network], *["skip"] * (design.network == "dagnn" and design.skip == "linear")]
    reasons = dict.fromkeys(unused, f"model.network is {design.network}") | {"args": "it goes with model.module"}
    if filter and filter.theta is None:
        reasons |= dict.fromkeys(("response_lr", "response_decay"), "the filter learns no scalars")
    if filter and filter.gains is None:
        reasons |= dict.fromkeys(("eta_lr", "eta_decay"), "the filter has no gains")
    if design.propagate != "last" or not design.bias:
        reasons["filter_bias"] = "it goes with model.propagate=last and model.bias=true"
    hidden_layers = design.layers - (design.network not in ("gcn2", "tuned_gcn"))
    if hidden_layers < 1:
        reasons |= dict.fromkeys(["hidden", *["norm"] * (design.network != "grand")], "there is no hidden layer")
    if hidden_layers < 2:
        reasons |= dict.fromkeys(["residual", *["skip"] * (design.skip == "initial")], "it takes two hidden layers")
    if design.skip != "initial" and design.network != "gcn2":
        reasons["skip_weight"] = "it goes with model.skip=initial"
    return {key: reason for key, reason in reasons.items() if key in Shared.model_fields or not own_filter}
