"""Settings for the Python API."""

from collections.abc import Sequence
from pathlib import Path

from gcn_runner.errors import UserError
from gcn_runner.settings.checking import checked
from gcn_runner.settings.keys import group_of
from gcn_runner.settings.origin import Origin
from gcn_runner.settings.printing import key_of
from gcn_runner.settings.run import Settings
from gcn_runner.words.grammar import tidy
from gcn_runner.words.loader import Loader
from gcn_runner.words.reading import origin_of

OF_THE_COMMAND = ("task", "experiment", "resume", "rerun", "source", "save_weights", "hydra")


def compose_settings(words: Sequence[str], config_dir: Path | None = None) -> Settings:
    """The settings for a graph that is already in memory. Its name is `python`."""
    origin = _origin(words, config_dir, refused=(*OF_THE_COMMAND, "dataset"))
    return checked(origin.on_unnamed_graph())


def dataset_settings(words: Sequence[str], config_dir: Path | None = None) -> Settings:
    """The settings for a data set that the words name, as on the command line."""
    return checked(_origin(words, config_dir, refused=OF_THE_COMMAND))


def _origin(words: Sequence[str], config_dir: Path | None, refused: Sequence[str]) -> Origin:
    words = [tidy(word) for word in words]
    for key in map(key_of, words):
        if group_of(key.replace("/", ".")) in refused:
            raise UserError(f"{key} is for the command line. In Python, the graph and output= are arguments.")
    loader = Loader(config_dir)
    config = loader.compose(words)
    return origin_of(loader, config, config.hydra)
