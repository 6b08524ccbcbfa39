"""What is predicted."""

from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, model_serializer

from gcn_runner.settings.base import Group


class Problem(Group):
    """The defaults are neutral: at them, the problem is no part of a run's identity."""

    name: Literal["classification", "regression", "multilabel", "links"] = "classification"
    scale: Literal["standard", "log"] = "standard"  # of numbers

    @model_serializer(mode="wrap")
    def _as_in_its_file(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Only numbers have a scale."""
        values: dict[str, Any] = dump(self)
        if self.name != "regression":
            values.pop("scale", None)
        return values

    def in_effect(self) -> dict[str, Any]:
        """The values that are not neutral, by their keys."""
        return {f"problem.{key}": value for key, value in self.model_dump(exclude_defaults=True).items()}
