"""From what the user typed, through Hydra, to checked settings. Any thread may call these."""

from gcn_runner.words.grammar import spelled
from gcn_runner.words.python import compose_settings, dataset_settings
from gcn_runner.words.revising import command_of, recomposed, revised

__all__ = ["command_of", "compose_settings", "dataset_settings", "recomposed", "revised", "spelled"]
