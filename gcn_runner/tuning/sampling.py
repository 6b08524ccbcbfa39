"""Proposes trials with Optuna's TPE sampler."""

import threading
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from gcn_runner.tuning.space import Space
from gcn_runner.tuning.trials import Bench, Trial

MOST_RANDOM_TRIALS = 10  # the sampler starts with a third of its trials at random, but no more than these

_verbosity = threading.Lock()


def sample(bench: Bench, start: Trial, space: Space, count: int, first: Sequence[Trial] = ()) -> None:
    """Run the trials in `first`, and then `count` that are `start` with values from `space`."""
    study = _new_study(start.settings.tune.seed, random_trials=min(MOST_RANDOM_TRIALS, 1 + count // 3))
    unanswered: deque[Any] = deque()  # Optuna's own record of each proposal that is still training

    def proposals() -> Iterator[Trial]:
        if not space:
            return
        for _ in range(count):
            question = study.ask()
            unanswered.append(question)
            with warnings.catch_warnings(action="ignore"):  # of a range that its step does not divide
                changes = {key: values.suggest(question, key) for key, values in space.items()}
            yield start.changed(changes)

    for number, trial in enumerate(bench.run(chain(first, proposals()))):
        if number >= len(first):
            study.tell(unanswered.popleft(), bench.merit(trial))  # a failure has the least, which steers it away


def _new_study(seed: int, random_trials: int) -> Any:
    import optuna

    with _verbosity:  # it announces each study
        level = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=random_trials)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        optuna.logging.set_verbosity(level)
    return study
