"""Warns of typed settings that have no effect."""

import logging

from gcn_runner.settings.run import Settings

log = logging.getLogger(__name__)


def warn_of_idle_settings(settings: Settings, in_sweep: bool = False) -> None:
    """In a sweep, K is meant for those models that have one."""
    train, reasons = settings.train, {}
    for key in {"window", "patience", "monitor"} - set(train.in_effect()):
        reasons[f"train.{key}"] = f"train.stop is {train.stop}"
    if settings.model.K is None and not in_sweep and settings.task != "predict":
        reasons["K"] = f"{settings.model.name} has no order"
    if settings.task != "predict":
        reasons["embeddings"] = "it goes with task=predict"
    if settings.task not in ("predict", "report", "spectrum"):
        reasons["source"] = "it goes with task=predict, report or spectrum"
    for key, value in settings.given.items():
        if key in reasons:
            log.warning("%s=%s has no effect: %s.", key, value, reasons[key])
