"""What all result files share. Each is a typed record, which is checked when it is made and when it is read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gcn_runner.errors import UserError
from gcn_runner.files import read_json, write_json
from gcn_runner.results.formats import FORMAT, RESULT_FILES
from gcn_runner.results.statistics import Observation, summarise


class Record(BaseModel):
    """Fields that it does not declare are kept as they are, so nothing is lost between reading and writing."""

    model_config = ConfigDict(strict=True, frozen=True, extra="allow", allow_inf_nan=False, defer_build=True)

    @property
    def undeclared(self) -> dict[str, Any]:
        return self.model_extra or {}


class ScoredRun(Record):
    """One seed on one split. Its undeclared fields are its scores, such as `val_mae`, which may be null."""

    __pydantic_extra__: dict[str, float | None] = Field(init=False)

    seed: int
    split: int

    def score(self, name: str) -> float | None:
        return self.undeclared.get(name)


def observations(runs: Iterable[ScoredRun], name: str) -> list[Observation]:
    """The runs' scores of this name. One that diverged, or is older than the measure, has none and is left out."""
    observed = []
    for run in runs:
        score = run.score(name)
        if score is not None:
            observed.append(Observation(run.split, score))
    return observed


def spreads(runs: Sequence[ScoredRun]) -> dict[str, Any]:
    """Each score's `Spread` over the runs, as a result file holds them."""
    return {name: summarise(observations(runs, name))._asdict() for name in runs[0].undeclared}


class Result(Record):
    """The file that a task writes last."""

    task: ClassVar[str]

    format: int = FORMAT
    dataset: str

    def content(self) -> dict[str, Any]:
        """As JSON values. An optional field that was never set is left out."""
        return {"format": self.format} | self.model_dump(exclude_unset=True)

    def write(self, folder: Path) -> None:
        write_json(folder / RESULT_FILES[self.task], self.content())

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises FileNotFoundError if the job has not finished."""
        path = folder / RESULT_FILES[cls.task]
        try:
            return cls.model_validate(read_json(path, FORMAT))
        except ValidationError as error:
            raise UserError(f"{path} is damaged: {_first_fault(error)}.") from error


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    key = ".".join(map(str, fault["loc"]))
    if not key:  # a check of the record as a whole has its own words
        return str(fault["ctx"]["error"])
    return f"it lacks {key}" if fault["type"] == "missing" else f"{key} is not valid"
