"""From the words that were typed, through Hydra, to checked settings. Any thread may call these."""

from gcn_runner.settings.printing import spelled
from gcn_runner.words.python import compose_settings, dataset_settings

__all__ = ["compose_settings", "dataset_settings", "spelled"]
