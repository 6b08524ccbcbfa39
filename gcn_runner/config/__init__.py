"""From what the user typed, through Hydra, to checked settings. Any thread may call these."""

from gcn_runner.config.python import compose_settings, dataset_settings
from gcn_runner.config.revising import command_of, recomposed, revised

__all__ = ["command_of", "compose_settings", "dataset_settings", "recomposed", "revised"]
