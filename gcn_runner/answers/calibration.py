"""`calibrate=true`: each run gets a temperature from its validation items, and is then judged on its test items."""

from dataclasses import replace

import numpy as np

from gcn_runner import mapped
from gcn_runner.assembly.training import Training
from gcn_runner.errors import UserError
from gcn_runner.results.metrics import CalibrationRecord
from gcn_runner.targets.families import Probabilities
from gcn_runner.targets.reliability import Reliability, best_temperature, tempered
from gcn_runner.training.records import Chunk, Outcome


class Calibrator:
    """Calibrates the runs of one training, a chunk at a time."""

    def __init__(self, training: Training, family: Probabilities) -> None:
        self._target = training.target
        self._splits = training.splits
        self._family = family
        self._temperatures: list[float] = []
        self._before: list[Reliability] = []
        self._after: list[Reliability] = []

    @classmethod
    def of(cls, training: Training) -> "Calibrator | None":
        """There is none unless the predictions are probabilities of labels."""
        if not training.target.gives_probabilities():
            return None
        family = training.target.family
        assert isinstance(family, Probabilities)
        if not all(len(split.val) for split in training.splits):
            raise UserError("calibrate=true needs validation nodes, and the split has none. Add some with split.val.")
        return cls(training, family)

    def calibrated(self, chunk: Chunk) -> Chunk:
        outcomes = []
        for place, outcome in enumerate(chunk.outcomes):
            outputs_by_part = {part: outputs[place] for part, outputs in chunk.outputs.items()}
            outcomes.append(outcome if outcome.diverged else self._with_temperature(outcome, outputs_by_part))
        return replace(chunk, outcomes=outcomes)

    def _with_temperature(self, outcome: Outcome, outputs_by_part: dict[str, np.ndarray]) -> Outcome:
        split = self._splits[outcome.split]
        values = self._target.label_values(split.val, outcome.calibration)
        temperature = best_temperature(self._family, outputs_by_part["val"], values)
        self._temperatures.append(temperature)
        if "test" in outputs_by_part:
            for rows, outputs in mapped.row_blocks(outputs_by_part["test"]):
                values = self._target.label_values(split.test[rows], outcome.calibration)
                self._before.append(Reliability.of(*self._family.forecasts(outputs, values)))
                self._after.append(Reliability.of(*self._family.forecasts(outputs / temperature, values)))
        return replace(outcome, calibration=tempered(outcome.calibration, temperature, self._target.outputs))

    @property
    def before(self) -> Reliability:
        return Reliability.pooled(self._before)

    @property
    def after(self) -> Reliability:
        return Reliability.pooled(self._after)

    def record(self) -> CalibrationRecord | None:
        """None if no run was tested."""
        if not self._after:
            return None
        temperature = float(np.mean(self._temperatures))
        return CalibrationRecord(temperature=temperature, error=self.after.error, uncalibrated_error=self.before.error)
