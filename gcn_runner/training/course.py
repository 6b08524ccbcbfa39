"""A course is how one seed's training goes: its rows, when it is over, and which epoch's weights it keeps."""

import math

from gcn_runner.settings.train import Train
from gcn_runner.targets.measure import Measure
from gcn_runner.training.records import Row
from gcn_runner.training.stopping import Stopping


class Course:
    """
    Attributes:
        place: Where on the seed axis its kept weights go.
        should_keep: Whether the weights of the latest epoch are, so far, the ones to test.
    """

    def __init__(self, settings: Train, monitored: Measure, place: int) -> None:
        self._planned_epochs = settings.epochs
        self._keeps_best = settings.keeps_best
        self._monitored = monitored
        self._stopping = Stopping(settings)
        self.place = place
        self.rows: list[Row] = []
        self.diverged = False
        self.is_over = False
        self.should_keep = False
        self.kept_epoch = 0

    def observe(self, row: Row) -> None:
        self.rows.append(row)
        self.diverged = not row.has_finite_losses()
        val_loss = math.nan if row.val_loss is None else row.val_loss
        is_best = self._stopping.observe(val_loss, self._monitored.merit(row.val_score))
        self.is_over = self.diverged or self._stopping.stops

        self.should_keep = is_best if self._keeps_best else self.is_over
        if self.should_keep:
            self.kept_epoch = len(self.rows)

    @property
    def epochs_spared(self) -> int:
        """The planned epochs that will not be run, which is known once the course is over."""
        if not self.is_over:
            return 0
        return self._planned_epochs - len(self.rows)
