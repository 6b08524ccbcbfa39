"""When each seed stops, and which of its epochs was best. Only validation scores come in here."""

import numpy as np

from gcn_runner.settings.train import Train


class Stopping:
    def __init__(self, settings: Train, seeds: int) -> None:
        self._settings = settings
        self._recent = np.zeros((seeds, min(settings.window, settings.epochs)))
        self._best_loss, self._best_acc = np.full(seeds, np.inf), np.full(seeds, -1.0)
        self.best_epoch = np.zeros(seeds, np.int64)

    def improved(self, epoch: int, seeds: np.ndarray, loss: np.ndarray, acc: np.ndarray) -> np.ndarray:
        """Which of `seeds` have a new best. Between equal accuracies, the lower loss wins."""
        better = loss < self._best_loss[seeds]
        if self._settings.monitor == "acc":
            better = (acc > self._best_acc[seeds]) | (better & (acc == self._best_acc[seeds]))
        rows = seeds[better]
        self._best_loss[rows], self._best_acc[rows], self.best_epoch[rows] = loss[better], acc[better], epoch
        return better

    def stops(self, epoch: int, seeds: np.ndarray, loss: np.ndarray) -> np.ndarray:
        """Which of `seeds` stop after this epoch, counted from 1."""
        settings = self._settings
        if settings.stop == "patience":
            return epoch - self.best_epoch[seeds] >= settings.patience
        if settings.stop == "none":
            return np.zeros(len(seeds), bool)
        # The rule of the authors' code: with a window of 10, it applies from the 12th epoch on.
        rising = loss > self._recent[seeds].sum(axis=1) / settings.window
        self._recent[seeds, (epoch - 1) % settings.window] = loss
        return rising & (epoch > settings.window + 1)
