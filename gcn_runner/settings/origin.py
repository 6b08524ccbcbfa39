"""How a job's settings came about."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from gcn_runner.settings.keys import Tree


@dataclass(frozen=True)
class Origin:
    """All that a job needs to know of its command, so that it never has to read that again.

    Attributes:
        tree: The values, with their interpolations unresolved, so that some can follow when others change.
        given: The keys that were typed, each with its value as text.
        config_dirs: The user's folders of YAML files and code.
        command: For a search, the words of one plain run with the same settings. They are only ever printed.
        candidates: For `model=auto`, the origin that each candidate would have had as the command's model, by label.
    """

    tree: Tree = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)
    config_dirs: tuple[Path, ...] = ()
    command: tuple[str, ...] = ()
    candidates: dict[str, "Origin"] = field(default_factory=dict)

    def on_unnamed_graph(self) -> "Origin":
        """As for a graph that came through the Python API, which no YAML file knows by name."""
        candidates = {label: origin.on_unnamed_graph() for label, origin in self.candidates.items()}
        return replace(self, tree=self.tree | {"dataset": {"name": "python"}}, candidates=candidates)
