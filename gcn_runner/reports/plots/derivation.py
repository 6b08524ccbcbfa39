"""The plots of `task=spectrum` that follow one response: its fits, its reach on the graph, and its effect."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, SymLogNorm

from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import styles

Result = dict[str, Any]

ROUNDING = 1e-16  # stands for an error of 0 on a logarithmic axis
MOST_TERMS = 6
SIGNED = "RdBu_r"  # red above zero, and blue below
FAINTEST = 1e-4  # an impulse's colours are logarithmic down to this share of its peak


def fits(path: Path, result: Result, dataset: str) -> None:
    response = result["response"]
    lam = response["lambda"]
    with canvas(path, 1, 2, size=(5, 3.8)) as (curves, errors):
        _terms(curves, lam, response["terms"], label="exact", color="0.8", lw=5)
        for i, (order, terms) in enumerate(response["fits"].items()):
            _terms(curves, lam, terms, label=f"K = {order}", color=f"C{i}", lw=1.2)
        curves.set(title=f"{_subject(response)} and its fits", xlabel=_frequency_label(response), ylabel="Gain")
        curves.legend()

        orders = [int(order) for order in response["errors"]]
        errors.semilogy(orders, np.maximum(list(response["errors"].values()), ROUNDING), "o-", ms=3, color="0.3")
        for i, order in enumerate(response["fits"]):
            errors.plot(int(order), max(response["errors"][order], ROUNDING), "o", color=f"C{i}")
        errors.axhline(response["tolerance"], color="0.5", ls=":", label="model.tolerance")
        title = "The largest error, with damping at the jump" if response["damped"] else "The largest error on [0, 2]"
        errors.set(title=title, xlabel="K", ylabel="Error, over the response's size")
        errors.locator_params("x", integer=True)
        errors.legend()


def _terms(axes: Any, lam: list[float], terms: list[list[float]], label: str, **style: Any) -> None:
    """A line for each term, and one entry in the legend for them all."""
    first_line, *_ = axes.plot(lam, np.transpose(terms[:MOST_TERMS]), **style)
    first_line.set_label(label)


def _subject(response: Result) -> str:
    model = literal(response["model"], most=24)
    return f"{model}, as trained," if response["trained"] else model


def _frequency_label(response: Result) -> str:
    label = "λ" if math.isclose(response["lambda_max"], 2) else "2λ / λmax"
    return f"{label}, with self-loops" if response["self_loops"] else label


def _summed(response: Result) -> str:
    model = literal(response["model"], most=24)
    return f"the sum of the terms of {model}" if len(response["terms"]) > 1 else model


def _graph_title(result: Result, dataset: str) -> str:
    is_whole = len(result["drawing"]["nodes"]) == result["data"]["nodes"]
    return dataset if is_whole else f"{dataset}'s largest component"


def _signal(axes: Any, drawing: Result, values: np.ndarray, norm: Normalize) -> Any:
    """The graph, with each node coloured by its value. One whose value is exactly 0 is a grey dot."""
    places = np.array(drawing["places"])
    size = min(90, 4000 / len(places))
    axes.add_collection(LineCollection(list(places[np.array(drawing["edges"])]), colors="0.8", lw=0.5, zorder=1))
    axes.scatter(*places[values == 0].T, s=size / 6, color="0.6", zorder=2)
    reached = values != 0
    look = {"cmap": SIGNED, "norm": norm, "edgecolors": "0.25", "linewidths": 0.5, "zorder": 3}
    axes.set_axis_off()
    return axes.scatter(*places[reached].T, s=size, c=values[reached], **look)


def eigenvectors(path: Path, result: Result, dataset: str) -> None:
    drawing = result["drawing"]
    with canvas(path, 2, 3, size=(3.2, 2.8)) as panels:
        for axes in panels:
            axes.set_axis_off()
        for axes, vector in zip(panels, drawing["eigenvectors"], strict=False):
            values = np.array(vector["values"])
            peak = np.abs(values).max()
            _signal(axes, drawing, values, Normalize(-peak, peak))
            axes.set_title(f"$u_{{{vector['index']}}}$: λ = {vector['lambda']:.2f}")
        title = f"{_graph_title(result, dataset)}: the lowest frequencies, and the highest (red is above 0, blue below)"
        panels[0].figure.suptitle(title, fontsize=11)


def impulse(path: Path, result: Result, dataset: str) -> None:
    drawing = result["drawing"]
    steps = result["impulse"]["steps"]
    source = drawing["places"][result["impulse"]["source"]]
    rows = 1 if len(steps) <= 4 else 2
    with canvas(path, rows, math.ceil(len(steps) / rows), size=(3.0, 3.1)) as panels:
        for axes in panels:
            axes.set_axis_off()
        for axes, step in zip(panels, steps, strict=False):
            values = np.array(step["values"])
            peak = np.abs(values).max() or 1
            nodes = _signal(axes, drawing, values / peak, SymLogNorm(FAINTEST, vmin=-1, vmax=1))
            axes.plot(*source, "*", color="gold", mec="0.2", mew=0.5, ms=9, zorder=4)
            axes.set_title(_step_title(step))
        figure = panels[0].figure
        figure.colorbar(nodes, ax=panels, shrink=0.8, ticks=[-1, -0.01, 0, 0.01, 1], label="Value, over the peak")
        title = f"{_graph_title(result, dataset)}: an impulse at the star, filtered by {_summed(result['response'])}"
        figure.suptitle(title, fontsize=11)


def _step_title(step: Result) -> str:
    order = f"K = {step['K']}"
    if step["passes"] > 1:
        order += f", in {step['passes']} passes"
    hops = "1 hop" if step["reach"] == 1 else f"{step['reach']} hops"
    return f"{order}: {hops}"


def merging(path: Path, result: Result, dataset: str) -> None:
    likeness_by_model = result["merging"]
    with canvas(path) as (axes,):
        for (model, likeness), look in zip(likeness_by_model.items(), styles(list(likeness_by_model)), strict=True):
            is_chosen = model == result["response"]["model"]
            label = _summed(result["response"]) if is_chosen else model
            axes.plot(likeness, marker="o", ms=3, label=label, **look)
        axes.set(
            title=f"{dataset}: how the labels merge under repeated passes",
            xlabel="Passes",
            ylabel="Likeness: mean |cosine| of two labels",
            ylim=(-0.02, 1.02),
        )
        axes.locator_params("x", integer=True)
        axes.legend()
