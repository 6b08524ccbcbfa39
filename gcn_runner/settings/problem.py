"""What is predicted."""

from typing import Any, Literal

from gcn_runner.settings.base import Group


class Problem(Group):
    """The defaults are neutral: at them, the problem is no part of a run's identity."""

    name: Literal["classification", "regression", "multilabel", "links"] = "classification"
    scale: Literal["standard", "log"] = "standard"  # of numbers

    def in_effect(self) -> dict[str, Any]:
        """The values that are not neutral, by their keys."""
        return {f"problem.{key}": value for key, value in self.model_dump(exclude_defaults=True).items()}
