"""Trains one chunk of seeds on one split."""

from collections.abc import Callable

import numpy as np
import torch

from gcn_runner.nn.model import Weights
from gcn_runner.ops.autograd import Ops
from gcn_runner.training.cohort import Cohort
from gcn_runner.training.course import Course
from gcn_runner.training.lesson import Lesson


@torch.no_grad()
def fit(ops: Ops, lesson: Lesson, seeds: np.ndarray, tick: Callable[[float], None]) -> tuple[Weights, list[Course]]:
    """Run epochs until every seed's course is over. Returns the weights that the courses kept, and the courses.

    `tick` hears how many of the planned epochs are settled, over all seeds. It may raise, to end the work.
    """
    courses = [Course(lesson.settings, lesson.monitored, place) for place in range(len(seeds))]
    cohort = Cohort(ops, lesson, seeds)
    kept = {name: torch.zeros_like(values) for name, values in cohort.weights.items()}

    running = courses
    while running:
        for course, row in zip(running, cohort.run_epoch(tick), strict=True):
            course.observe(row)
            if course.epochs_spared:
                tick(course.epochs_spared)
        _keep_weights(cohort.weights, kept, running)

        going_on = [member for member, course in enumerate(running) if not course.is_over]
        if len(going_on) < len(running):
            cohort.reduce_to(going_on)
            running = [running[member] for member in going_on]
    return kept, courses


def _keep_weights(weights: Weights, kept: Weights, running: list[Course]) -> None:
    """Copy the weights of each running course that should keep them to that course's place in `kept`."""
    members = [member for member, course in enumerate(running) if course.should_keep]
    if not members:
        return
    places = [running[member].place for member in members]
    for name, values in weights.items():
        if len(places) == len(kept[name]):
            kept[name].copy_(values)  # quicker than indexing
        else:
            kept[name][places] = values[members]
