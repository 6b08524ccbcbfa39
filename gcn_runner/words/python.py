"""Settings for the Python API."""

from collections.abc import Sequence
from pathlib import Path

from gcn_runner.errors import UserError
from gcn_runner.settings.run import Origin, Settings
from gcn_runner.words.checking import checked, origin_of
from gcn_runner.words.grammar import key_of, tidy
from gcn_runner.words.loader import Loader

OF_THE_COMMAND = ("task", "experiment", "resume", "rerun", "source", "save_weights", "hydra")
IN_MEMORY = {"name": "python"}


def compose_settings(words: Sequence[str], config_dir: Path | None = None) -> Settings:
    """The settings for a graph that is already in memory. Its name is `python`."""
    return checked(in_memory(_origin(words, config_dir, (*OF_THE_COMMAND, "dataset"))))


def dataset_settings(words: Sequence[str], config_dir: Path | None = None) -> Settings:
    """The settings for a data set that the words name, as on the command line."""
    return checked(_origin(words, config_dir, OF_THE_COMMAND))


def in_memory(origin: Origin) -> Origin:
    return origin.model_copy(update={"tree": origin.tree | {"dataset": IN_MEMORY}})


def _origin(words: Sequence[str], config_dir: Path | None, refused: Sequence[str]) -> Origin:
    words = [tidy(word) for word in words]
    for key in map(key_of, words):
        if key.replace("/", ".").partition(".")[0] in refused:
            raise UserError(f"{key} is for the command line. In Python, the graph and output= are arguments.")
    config = Loader.over(config_dir).compose(words)
    return origin_of(config, config.hydra)
