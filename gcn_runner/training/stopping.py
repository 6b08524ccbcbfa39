"""When one seed stops, and which of its epochs was best. Only validation scores come in here."""

import math
from collections import deque

from gcn_runner.settings.train import Train


class Stopping:
    """`score` is the measure that `train.monitor` names, or else accuracy."""

    def __init__(self, settings: Train) -> None:
        self._settings = settings
        self._recent: deque[float] = deque(maxlen=settings.window)
        self._best = (-math.inf, -math.inf)
        self._lowest_loss, self._highest_score, self._record_epoch = math.inf, -math.inf, 0
        self._rising = False
        self.epoch = self.best_epoch = 0

    def observe(self, loss: float, score: float) -> bool:
        """Take in the next epoch, and say whether it is the best so far. Between equal scores, the lower loss wins."""
        self.epoch += 1
        records = loss <= self._lowest_loss, score >= self._highest_score
        self._lowest_loss, self._highest_score = min(self._lowest_loss, loss), max(self._highest_score, score)
        self._record_epoch = self.epoch if any(records) else self._record_epoch
        if self._settings.stop == "window":
            self._rising = loss > sum(self._recent) / self._settings.window
            self._recent.append(loss)
        merit = (0.0 if self._settings.monitor == "loss" else score, -loss)
        if better := all(records) if self._settings.monitor == "both" else merit > self._best:
            self._best, self.best_epoch = merit, self.epoch
        return better

    @property
    def stops(self) -> bool:
        settings = self._settings
        if self.epoch >= settings.epochs or self.epoch <= settings.min_epochs or settings.stop == "none":
            return self.epoch >= settings.epochs
        if settings.stop == "window":  # Kipf and Welling's code: a window of 10 applies from the 12th epoch on
            return self._rising and self.epoch > settings.window + 1
        return (
            self.epoch - (self.best_epoch if settings.stop == "patience" else self._record_epoch) >= settings.patience
        )
