"""Warns of typed settings that have no effect. No task may pass over one without a word."""

import logging

from pydantic import ValidationError

from gcn_runner.assembly.models import SHIPPED, blueprint_of
from gcn_runner.assembly.predictors import PREDICTORS
from gcn_runner.errors import UserError
from gcn_runner.nn.architectures import traits_of
from gcn_runner.settings.model import Design, ModelSettings, Options, Shared
from gcn_runner.settings.run import Settings
from gcn_runner.spectral.filter import Filter
from gcn_runner.targets.catalog import TARGETS

log = logging.getLogger(__name__)

ANY_TASK = ("task", "experiment", "resume", "rerun", "data_dir", "cache_dir", "hydra")
WHAT_IS_TRAINED = ("dataset", "problem", "model", "K", "train", "device", "seed", "runs")
# The keys that each task reads, each with the keys below it. A group's name with "=" is the choice alone.
READS = {
    "train": (*WHAT_IS_TRAINED, "split", "tune", "save_weights", "calibrate"),
    "predict": ("dataset", "model=", "model.module", "device", "source", "embeddings", "explain", "top", "pairs"),
    "report": ("source", "against"),
    "spectrum": ("dataset", "problem", "model", "K", "source"),
    "describe": ("dataset", "problem"),
    "timing": WHAT_IS_TRAINED,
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
SAVED_GROUPS = ("model", "K", "problem", "train", "split")  # which a checkpoint settles
MODULE_SETTINGS = ("name", "predictor", "smooth", "filter", "module", "args", "sparse", "space")
LEARNED_DECODER_SETTINGS = ("decoder_hidden", "decoder_dropout")
READOUT_SETTINGS = ("latent", "variational", "decoder", *LEARNED_DECODER_SETTINGS)
RESPONSE_SETTINGS = ("name", "filter", "K", "method", "tolerance", "network", "learn")  # and a filter's arguments

Reasons = dict[str, str]  # for each setting that has no effect, why it has none


def warn_of_idle_settings(settings: Settings, in_sweep: bool = False) -> None:
    """In a sweep, K is meant for those models that have one."""
    reasons = _of_training(settings, in_sweep)
    for key, value in settings.given.items():
        group = key.rpartition(".")[0]
        reason = _of_task(settings, key) or reasons.get(key) or reasons.get(group)
        if key == "against" and settings.task == "train":
            reason = None if in_sweep else "it compares the models of a sweep, or of task=report"
        if reason:
            log.warning("%s=%s has no effect: %s.", key, value, reason)


def _reads(task: str, key: str) -> bool:
    key = key.replace("/", ".")
    entries = (*READS[task], *ANY_TASK)
    if key in entries or f"{key}=" in entries:
        return True
    return any(key.startswith(f"{entry}.") for entry in entries)


def _of_task(settings: Settings, key: str) -> str | None:
    """Why the task does not read this key, if it does not."""
    if _reads(settings.task, key):
        if key.startswith("tune.") and settings.tune.name == "none":
            return "it goes with tune=quick or tune=full"
        return None
    if settings.task == "predict" and key.partition(".")[0] in SAVED_GROUPS:
        return "the model is the saved one"
    tasks = [task for task in READS if _reads(task, key)]
    return f"it goes with task={' or '.join(tasks)}"


def _of_training(settings: Settings, in_sweep: bool) -> Reasons:
    reasons: Reasons = {}
    if "model" in READS[settings.task] and settings.model.name != "auto":
        reasons |= _under("train", settings.train.idle())
        reasons |= _of_predictor(settings)
        if not settings.model.has_order and not in_sweep:
            reasons["K"] = f"{settings.model.name} has no order"
    if "train" in READS[settings.task]:
        reasons |= _of_readout(settings)
    if not TARGETS[settings.problem.name].gives_probabilities():
        reasons["calibrate"] = f"problem={settings.problem.name} gives no probabilities of labels"
    if settings.task == "spectrum":
        reasons.pop("model.tolerance", None)  # it fits any response
        reasons |= _under("model", _outside_the_response(settings.model))
    if settings.task == "timing":
        reasons |= _under("train", dict.fromkeys(STOPPING, "task=timing does not validate"))
        reasons |= _under("train", dict.fromkeys(("loss", "loss_weight"), "it goes with task=train"))
        reasons["model.smooth"] = "it goes with task=train"
    return reasons


def _under(group: str, reasons: Reasons) -> Reasons:
    return {f"{group}.{key}": reason for key, reason in reasons.items()}


def _of_readout(settings: Settings) -> Reasons:
    reasons: Reasons = {}
    if settings.problem.name != "links":
        reasons |= _under("train", dict.fromkeys(("negatives", "self_pairs"), "it goes with problem=links"))
    if ":" in (settings.model.filter or ""):  # any of the options may be an argument of the user's function
        return reasons
    if settings.problem.name != "links":
        reasons |= _under("model", dict.fromkeys(READOUT_SETTINGS, "it goes with problem=links"))
    elif (settings.model.model_extra or {}).get("decoder") != "neighbours" and settings.model.name != "auto":
        reasons |= _under("model", dict.fromkeys(LEARNED_DECODER_SETTINGS, "it goes with model.decoder=neighbours"))
    return reasons


def _outside_the_response(model: ModelSettings) -> Reasons:
    keys = set(Shared.model_fields)
    if ":" not in (model.filter or ""):  # any of the options may be an argument of the user's function
        keys |= set(Options.model_fields)
    return dict.fromkeys(keys - set(RESPONSE_SETTINGS), "task=spectrum reads only the model's response")


def _of_predictor(settings: Settings) -> Reasons:
    name = str((settings.model.model_extra or {}).get("predictor", "network"))
    if name in PREDICTORS and name != "network":
        return PREDICTORS[name].idle_settings(settings)
    return _under("model", _of_model(settings.model))


def _of_model(model: ModelSettings) -> Reasons:
    try:
        if ":" in (model.filter or ""):
            # Any of the options may be an argument of the user's function, so only the shared keys are judged.
            design, _ = model.divided(Options.model_fields)
            reasons = _of_network(design) | _of_method(design)
            return {key: reason for key, reason in reasons.items() if key in Shared.model_fields}
        design, _ = model.divided()
        if design.module:
            keys = set(Design.model_fields) - {*MODULE_SETTINGS, *READOUT_SETTINGS}
            reasons = dict.fromkeys(keys, "a torch module takes its settings under model.args")
            if design.module in SHIPPED:
                reasons["sparse"] = f"{design.name} makes its own sparse tensors"
            return reasons
        blueprint = blueprint_of(model, ())
        return _of_network(design) | _of_method(design) | _of_filter(blueprint.design, blueprint.filter)
    except (ValidationError, UserError):
        return {}  # the task will say what is wrong


def _of_method(design: Design) -> Reasons:
    reasons: Reasons = {}
    if design.method == "exact" or design.rank is not None:
        reasons["tolerance"] = "the filter runs in the eigenbasis"
    if design.method == "chebyshev" and design.rank is not None:
        reasons["method"] = "model.rank takes the eigenbasis"
    return reasons


def _of_filter(design: Design, filter: Filter | None) -> Reasons:
    reasons: Reasons = {}
    if filter and filter.degree is not None and design.method != "chebyshev":
        reasons["tolerance"] = "the filter is a polynomial, and is not fitted"
    if filter and filter.theta is None and filter.learned is None:
        reasons |= dict.fromkeys(("response_lr", "response_decay"), "the filter learns no scalars")
    if filter and filter.gains is None:
        reasons |= dict.fromkeys(("eta_lr", "eta_decay"), "the filter has no gains")
    return reasons


def _of_network(design: Design) -> Reasons:
    traits = traits_of(design)
    reasons = dict.fromkeys(traits.unused_settings(design), f"model.network is {design.network}")
    reasons |= dict.fromkeys(("args", "sparse"), "it goes with model.module")
    if design.propagate != "last" or not design.bias:
        reasons["filter_bias"] = "it goes with model.propagate=last and model.bias=true"
        if traits.filters_every_layer:  # where all that `propagate` can do is to move the bias
            reasons["propagate"] = f"model.network is {design.network}"
    if design.skip != "initial":
        reasons["skip_weight"] = "it goes with model.skip=initial"
    if traits.hidden_layers(design) < 1:
        reasons |= dict.fromkeys(("hidden", "norm"), "there is no hidden layer")
    if traits.hidden_layers(design) < 2:
        reasons["residual"] = "it takes two hidden layers"
        if design.skip == "initial":
            reasons["skip"] = "it takes two hidden layers"
    return {key: reason for key, reason in reasons.items() if key not in traits.always_reads}
