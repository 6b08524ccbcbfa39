"""How far a run can be trusted, in plain words."""

from gcn_runner.data.wording import counted
from gcn_runner.reports.scores import decimals_for, scale_of
from gcn_runner.results.metrics import CalibrationRecord, Interval, Metrics, Rival, Verdict
from gcn_runner.targets.measure import Measure

FEW_ITEMS = 100  # with fewer, the bootstrap's intervals come out too narrow


def plain_words(metrics: Metrics, item_noun: str) -> list[str]:
    paragraphs = []
    if metrics.calibration:
        paragraphs.append(_calibration_text(metrics.calibration))
    if metrics.verdict:
        paragraphs.append(_verdict_text(metrics.verdict, metrics.ranked_by, item_noun))
    return paragraphs


def _calibration_text(record: CalibrationRecord) -> str:
    return (
        f"Probabilities are calibrated on validation, with a temperature of {record.temperature:.3g}. In the test they "
        f"are off by {100 * record.error:.1f} points on average, and were by {100 * record.uncalibrated_error:.1f}."
    )


def _verdict_text(verdict: Verdict, measure: Measure, item_noun: str) -> str:
    chosen = verdict.chosen
    lines = [
        f"On {counted(verdict.items, f'test {item_noun}')}, the {measure.title} is {measure.text(chosen.score)}, "
        f"with a 95% interval of {_range(chosen, measure)}."
    ]
    rival = verdict.without_graph
    if rival:
        lines.append(
            f"The best model without the graph ({rival.model}) gets {measure.text(rival.test.score)}, "
            f"with an interval of {_range(rival.test, measure)}."
        )
        lines.append(_comparison(rival, measure))
    if verdict.items < FEW_ITEMS:
        lines.append(f"With so few test {item_noun}s, intervals are rough. split=kfold tests every labelled one.")
    return "\n".join(lines)


def _range(interval: Interval, measure: Measure) -> str:
    return f"{measure.text(interval.low)} to {measure.text(interval.high)}"


def _comparison(rival: Rival, measure: Measure) -> str:
    difference = rival.difference
    if difference.low == difference.high == 0:
        return "The two score alike, so nothing shows that the graph helps."

    def signed(value: float) -> str:
        return f"{scale_of(measure) * value:+.{decimals_for(measure, rival.test.score)}f}"

    unit = " points" if measure.percent else ""
    opening = (
        f"The difference, {signed(difference.score)}{unit} ({signed(difference.low)} to {signed(difference.high)}),"
    )
    if difference.low <= 0 <= difference.high:
        return f"{opening} may be noise, so this test does not show that the graph helps."
    if measure.merit(difference.score) > 0:
        return f"{opening} is more than noise: the chosen model is better."
    return f"{opening} is more than noise: the model without the graph is better."
