"""Settings and data for signals that come through the Python API."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gcn_runner.data.graph import Graph
from gcn_runner.data.readers.signals.in_memory import signals_from_python
from gcn_runner.settings.datasets import SignalFiles
from gcn_runner.settings.printing import spelled
from gcn_runner.settings.run import Settings
from gcn_runner.targets.catalog import label_reader
from gcn_runner.words import dataset_settings

CHOICE = "dataset=signals"


def signal_settings(words: Sequence[str], config_dir: Path | None, scaling: str, label: Any) -> Settings:
    """Unlike a graph of nodes, signals take the data set's settings too, such as `dataset.neighbours`."""
    arguments = {"scaling": scaling, "label": label if isinstance(label, str) else list(label)}
    argument_words = [f"dataset.{key}={spelled(value)}" for key, value in arguments.items() if value != "auto"]
    return dataset_settings([CHOICE, *argument_words, *words], config_dir)


def training_signals(data: Any, settings: Settings) -> Graph:
    assert isinstance(settings.dataset, SignalFiles)
    return signals_from_python(data, settings.dataset, label_reader(settings.problem))
