"""When one seed stops, and which of its epochs was best. Only validation results come in here."""

import math
from collections import deque

from gcn_runner.settings.train import Train


class Stopping:
    """It observes each epoch's loss and merit, which is the monitored score with higher being better."""

    def __init__(self, settings: Train) -> None:
        self._settings = settings
        self.epoch = 0
        self.best_epoch = 0
        self._best_rank = (-math.inf, -math.inf)
        self._lowest_loss = math.inf
        self._highest_merit = -math.inf
        self._record_epoch = 0  # the last in which either of those two records was set or tied
        self._recent_losses: deque[float] = deque(maxlen=settings.window)
        self._is_rising = False

    def observe(self, loss: float, merit: float) -> bool:
        """Take in the next epoch, and say whether it is the best so far."""
        self.epoch += 1
        if self._settings.stop == "window":
            self._is_rising = loss > sum(self._recent_losses) / self._settings.window
            self._recent_losses.append(loss)

        has_lowest_loss = loss <= self._lowest_loss
        has_highest_merit = merit >= self._highest_merit
        if has_lowest_loss:
            self._lowest_loss = loss
        if has_highest_merit:
            self._highest_merit = merit
        if has_lowest_loss or has_highest_merit:
            self._record_epoch = self.epoch

        if self._settings.monitor == "both":
            is_best = has_lowest_loss and has_highest_merit
        else:
            is_best = self._outranks_best(loss, merit)
        if is_best:
            self.best_epoch = self.epoch
        return is_best

    def _outranks_best(self, loss: float, merit: float) -> bool:
        """Between equal merits the lower loss wins, and under `train.monitor=loss` all merits are equal."""
        if self._settings.monitor == "loss":
            merit = 0.0
        rank = (merit, -loss)
        if rank > self._best_rank:
            self._best_rank = rank
            return True
        return False

    @property
    def stops(self) -> bool:
        settings = self._settings
        if self.epoch >= settings.epochs:
            return True
        if self.epoch <= settings.min_epochs or settings.stop == "none":
            return False
        if settings.stop == "window":
            # As in Kipf and Welling's code, a window of 10 applies from the 12th epoch on.
            return self._is_rising and self.epoch > settings.window + 1
        if settings.stop == "patience":
            return self.epoch - self.best_epoch >= settings.patience
        return self.epoch - self._record_epoch >= settings.patience
