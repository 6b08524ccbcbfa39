"""Settings as they would be on a graph that no YAML file knows."""

from gcn_runner.settings.run import Settings
from gcn_runner.words.checking import checked
from gcn_runner.words.python import in_memory


def anonymous(settings: Settings) -> Settings:
    return checked(in_memory(settings.origin))
