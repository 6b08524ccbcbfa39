"""Proposes trials with Optuna's TPE sampler."""

import threading
import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from gcn_runner.tuning.space import Space
from gcn_runner.tuning.trials import Bench, Trial

_verbosity = threading.Lock()


def sample(bench: Bench, start: Trial, space: Space, count: int, first: tuple[Trial, ...] = ()) -> None:
    """Run the trials in `first`, and then `count` that are `start` with values from `space`."""
    import optuna

    with _verbosity:  # it announces each study
        level = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=start.settings.tune.seed, n_startup_trials=min(10, 1 + count // 3))
        study = optuna.create_study(direction="maximize", sampler=sampler)
        optuna.logging.set_verbosity(level)
    asked: deque[Any] = deque([None] * len(first))

    def proposals() -> Iterator[Trial]:
        for _ in range(count if space else 0):
            asked.append(study.ask())
            with warnings.catch_warnings(action="ignore"):  # of a range that its step does not divide
                values = {key: own.suggest(asked[-1], key) for key, own in space.items()}
            yield replace(start, changes={**start.changes, **values}, score=None)

    for trial in bench.run(chain(first, proposals())):
        if (question := asked.popleft()) is not None:
            study.tell(question, trial.score or 0.0)  # a failure steers the sampler away
