"""What moved a prediction, and which columns a model needs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm

from gcn_runner.data.wording import counted
from gcn_runner.reports.explanations import number_text, score_cost_title
from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.scores import scale_of
from gcn_runner.results.explanations import Explanation, FeatureEffect, Importance, Neighbour
from gcn_runner.targets.measure import Measure

MOST_FEATURES = 10
MOST_COLUMNS = 20
LONGEST_NAME = 24
LONGEST_ID = 16
EFFECT_COLOURS = "coolwarm"
UNTRIED_COLOUR = "white"
INNER_RADIUS = 1.0
OUTER_RADIUS = 2.0
MARGIN = 0.6  # around the outermost nodes, for their ids


def plot_explanation(path: Path, explanations: Sequence[Explanation]) -> None:
    """A row for each of one node's explanations: its neighbourhood, and its features."""
    with canvas(path, len(explanations), 2, size=(6.0, 5.4), width_ratios=(3, 2)) as panels:
        for explanation, left, right in zip(explanations, panels[::2], panels[1::2], strict=True):
            _draw_neighbourhood(left, explanation)
            _draw_features(right, explanation)


def _colour_scale(explanation: Explanation, effects: Sequence[float]) -> ScalarMappable:
    least_shown = 10.0**-explanation.decimals
    largest = max([least_shown, *map(abs, effects)])
    return ScalarMappable(CenteredNorm(halfrange=largest), matplotlib.colormaps[EFFECT_COLOURS])


def _draw_neighbourhood(axes: Any, explanation: Explanation) -> None:
    neighbours = explanation.neighbours
    points = _positions(neighbours)
    centre = np.zeros(2)
    spokes = [(centre, point) for point, neighbour in zip(points, neighbours, strict=True) if neighbour.parent is None]
    axes.add_collection(LineCollection(points[explanation.edges].tolist(), colors="0.8", linewidths=0.7, zorder=1))
    axes.add_collection(LineCollection(spokes, colors="0.5", linewidths=1, zorder=1))

    scale = _colour_scale(explanation, [neighbour.effect or 0.0 for neighbour in neighbours])
    for point, neighbour in zip(points, neighbours, strict=True):
        colour = UNTRIED_COLOUR if neighbour.effect is None else scale.to_rgba(np.array(neighbour.effect))
        _draw_node(axes, point, neighbour.id, colour)
    _draw_node(axes, centre, explanation.id, "black")
    key = axes.figure.colorbar(scale, ax=axes, shrink=0.7, location="bottom", pad=0.0, aspect=35)
    key.set_label("Effect of the node")
    key.ax.locator_params(nbins=5)

    reach = np.abs(points).max(initial=INNER_RADIUS) + MARGIN
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()
    subject = f"{literal(explanation.id, LONGEST_NAME)}: {literal(explanation.heading, LONGEST_NAME)}"
    neighbours_shown = counted(explanation.degree, "neighbour")
    if len(spokes) < explanation.degree:
        neighbours_shown = f"{len(spokes)} of its {neighbours_shown}"
    axes.set_title(f"{subject} is {number_text(explanation, explanation.prediction)}\n{neighbours_shown}")


def _positions(neighbours: Sequence[Neighbour]) -> np.ndarray:
    """`[neighbours, 2]`. The direct ones form a ring, and those that are reached through one fan out behind it."""
    slots = np.zeros(len(neighbours))
    taken = 0
    for place, neighbour in enumerate(neighbours):
        if neighbour.parent is not None:
            continue
        children = [child for child, other in enumerate(neighbours) if other.parent == place]
        width = max(1, len(children))
        slots[children] = taken + np.arange(len(children))
        slots[place] = taken + (width - 1) / 2
        taken += width
    angles = 2 * np.pi * slots / max(1, taken)
    radii = np.array([INNER_RADIUS if neighbour.parent is None else OUTER_RADIUS for neighbour in neighbours])
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _draw_node(axes: Any, point: np.ndarray, name: str, colour: Any) -> None:
    axes.scatter(*point, s=170, color=colour, edgecolors="0.3", linewidths=0.7, zorder=2)
    backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}
    placing = {"xytext": (0, -9), "textcoords": "offset points", "ha": "center", "va": "top"}
    axes.annotate(literal(name, LONGEST_ID), point, fontsize=8, bbox=backing, **placing)


def _draw_features(axes: Any, explanation: Explanation) -> None:
    features = explanation.features[:MOST_FEATURES]
    if not features:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "No single feature moves it.", ha="center", transform=axes.transAxes)
        return
    effects = [feature.effect for feature in features]
    raising, lowering = matplotlib.colormaps[EFFECT_COLOURS]([0.95, 0.05])
    colours = [raising if effect > 0 else lowering for effect in effects]
    _draw_bars(axes, [_feature_label(feature) for feature in features], effects, colours)
    axes.set(title="Features", xlabel=f"Effect on {literal(explanation.heading, LONGEST_NAME)}")
    axes.set_ylim(MOST_FEATURES - 0.5, -0.5)


def _feature_label(feature: FeatureEffect) -> str:
    column = literal(feature.column, LONGEST_NAME)
    if not feature.is_own:
        return f"neighbours' {column}"
    return f"{column}: {literal(feature.cell, LONGEST_ID) or 'blank'}"


def plot_importance(path: Path, importance: Importance, measure: Measure) -> None:
    costs = importance.costs[:MOST_COLUMNS]
    names = [literal(cost.column, LONGEST_NAME) for cost in costs]
    height = 1.4 + 0.25 * len(costs)
    with canvas(path, columns=2, size=(4.2, height), sharey=True) as (losses, scores):
        _draw_bars(losses, names, [cost.loss for cost in costs], "C0")
        _draw_bars(scores, names, [scale_of(measure) * (cost.score or 0.0) for cost in costs], "C0")
        losses.set(xlabel="Cost in loss", ylim=(len(costs) - 0.5, -0.5))
        scores.set(xlabel=f"Cost in {score_cost_title(measure)}")
        losses.figure.suptitle(f"What shuffling a column costs, on the {importance.items}", fontsize=11)


def _draw_bars(axes: Any, names: Sequence[str], lengths: Sequence[float], colours: Any) -> None:
    places = np.arange(len(names))
    axes.barh(places, lengths, color=colours)
    axes.set_yticks(places, names)
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.grid(visible=False, axis="y")
    axes.locator_params(axis="x", nbins=5)
