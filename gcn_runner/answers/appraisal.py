"""What is found out about a training besides its scores, from each chunk's outputs before they leave memory."""

from gcn_runner.answers.calibration import Calibrator
from gcn_runner.answers.verdict import TestOutputs, Yardstick, verdict_on
from gcn_runner.assembly.training import Training
from gcn_runner.results.metrics import CalibrationRecord, Verdict
from gcn_runner.training.records import Chunk


class Appraisal:
    """It has a verdict only if there is a `yardstick` to set the training against."""

    def __init__(self, training: Training, calibrates: bool, yardstick: Yardstick | None) -> None:
        self.calibrator = Calibrator.of(training) if calibrates else None
        self._yardstick = yardstick
        self._test_outputs = TestOutputs(training)

    def observed(self, chunk: Chunk) -> Chunk:
        """The chunk as it is to be stored."""
        if self.calibrator:
            chunk = self.calibrator.calibrated(chunk)
        if self._yardstick:
            self._test_outputs.add(chunk)
        return chunk

    def calibration(self) -> CalibrationRecord | None:
        return self.calibrator.record() if self.calibrator else None

    def verdict(self) -> Verdict | None:
        """This trains the yardstick."""
        return verdict_on(self._test_outputs, self._yardstick) if self._yardstick else None
