"""What all groups of settings share."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

SEEDS = 2**32  # how many there are


def _refuse_booleans(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _number_as_text(value: Any) -> Any:
    """A folder may be named 2024."""
    return str(value) if isinstance(value, int | float) else value


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


AbsolutePath = Annotated[Path, BeforeValidator(_number_as_text), AfterValidator(_absolute)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_refuse_booleans)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_refuse_booleans)]
Seed = Annotated[Whole, Field(lt=SEEDS)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_refuse_booleans)]
NonNegative = Annotated[float, Field(ge=0), BeforeValidator(_refuse_booleans)]
Share = Annotated[NonNegative, Field(lt=1)]


class Group(BaseModel):
    """Frozen settings that refuse unknown keys, NaN and infinity."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )
