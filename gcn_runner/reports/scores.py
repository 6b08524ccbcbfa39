"""How scores are written. A measure says whether its scores are shares, which are shown in percent."""

import math

from gcn_runner.reports.table import Number
from gcn_runner.results.statistics import Spread
from gcn_runner.targets.measure import Measure

SIGNIFICANT_DIGITS = 4  # of a score that is no share
PART_NAMES = {"train": "training", "val": "validation", "test": "test"}


def scale_of(measure: Measure) -> int:
    """What a score is multiplied by before it is shown."""
    return 100 if measure.percent else 1


def axis_title(measure: Measure) -> str:
    return f"{measure.title} (%)" if measure.percent else measure.title


def decimals_for(measure: Measure, typical_score: float) -> int:
    if measure.percent:
        return 1
    whole_digits = 1 + math.floor(math.log10(abs(typical_score) or 1))
    return max(0, SIGNIFICANT_DIGITS - whole_digits)


def plus_minus(measure: Measure, mean: float, spread: float | None, decimals: int) -> str:
    """As in `81.5 ± 0.6`, with no unit."""
    numbers = [mean] if spread is None else [mean, spread]
    return " ± ".join(f"{scale_of(measure) * number:.{decimals}f}" for number in numbers)


def spread_text(measure: Measure, spread: Spread) -> str:
    """As in `81.5 ± 0.6%`. A single run has no deviation to show."""
    if spread.mean is None:
        return "none"
    if spread.ci95 is None:
        return measure.text(spread.mean)
    unit = "%" if measure.percent else ""
    return plus_minus(measure, spread.mean, spread.std, decimals_for(measure, spread.mean)) + unit


def score_cell(measure: Measure, score: float | None) -> Number | None:
    return None if score is None else Number(score, measure.text(score))
