"""Settings as they would be on a graph that no YAML file knows."""

from gcn_runner.config.checking import checked
from gcn_runner.config.python import in_memory
from gcn_runner.settings.run import Settings


def anonymous(settings: Settings) -> Settings:
    return checked(in_memory(settings.origin))
