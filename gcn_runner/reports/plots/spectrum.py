"""The plots of `task=spectrum`, drawn from the content of `spectrum.json`."""

from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import colour, styles

Result = dict[str, Any]
FILTERS = {
    "single_param": "single parameter: I + S",
    "first_order": "first order at θ = (0, 1): S",
    "gcn": "renormalized: Â",
}


def plot_spectrum(folder: Path, result: Result) -> list[str]:
    """Returns the names of the files."""
    plots = {
        "eigenvalues.png": _eigenvalues,
        "responses.png": _responses,
        "approximation.png": _approximation,
    }
    plots |= {f"{key}.png": plot for key, plot in (("labels", _labels), ("learned", _learned)) if result[key]}
    for name, plot in plots.items():
        plot(folder / name, result, literal(result["dataset"]))
    return list(plots)


def _eigenvalues(path: Path, result: Result, dataset: str) -> None:
    with canvas(path, 1, 2, size=(5, 3.8)) as (bands, ordered):
        for i, (key, name) in enumerate((("eigenvalues", "A"), ("eigenvalues_self_loops", "A + I"))):
            own = result[key]
            label = f"{name}: λmax = {own['max']:.3f}" + ", shares estimated" * (not own["exact"])
            bands.bar(result["bands"], 100 * np.array(own["shares"]), 0.05, alpha=0.55, color=f"C{i}", label=label)
            bands.axvline(own["max"], color=f"C{i}", ls=":")
            if own["exact"]:
                ordered.plot(np.linspace(0, 100, len(own["values"])), own["values"], label=name)
            else:
                ordered.plot(100 * np.cumsum(own["shares"]), np.minimum(result["bands"], own["max"]), label=name)
        bands.set(title=f"{dataset}: the normalized Laplacian", xlabel="λ", ylabel="Eigenvalues (%)")
        bands.margins(y=0.25)
        bands.legend(loc="upper left")
        ordered.set(title="In ascending order", xlabel="Eigenvalues (%)", ylabel="λ")
        ordered.legend()


def _responses(path: Path, result: Result, dataset: str) -> None:
    with canvas(path, 1, 2, size=(5, 3.8)) as (gains, norms):
        for name, label in FILTERS.items():
            lam = np.array([0, result["lambda_max_self_loops" if name == "gcn" else "lambda_max"]])
            style = {"lw": 5, "alpha": 0.5} if name == "gcn" else {}
            gains.plot(lam, (2 if name == "single_param" else 1) - lam, "o-", color=colour(name), label=label, **style)
            norms.semilogy(result["growth"][name], "o-", ms=3, color=colour(name), label=label)
        gains.axhspan(-1, 1, color="0.94", zorder=0)
        gains.set(
            title=f"{dataset}: each response over its own spectrum",
            xlabel="λ",
            ylabel="Gain (shaded: stable)",
        )
        norms.set(title="A random unit signal, filtered again and again", xlabel="Passes", ylabel="Norm")
        norms.locator_params("x", integer=True)
        gains.legend()
        norms.legend()


def _approximation(path: Path, result: Result, dataset: str) -> None:
    with canvas(path) as (axes,):
        for t, errors in result["heat_error"].items():
            axes.semilogy(np.maximum(errors, 1e-16), "o-", ms=3, label=f"t = {t}")
        axes.set(
            title=f"{dataset}: order K against the exact exp(−tL)",
            xlabel="K",
            ylabel="Error, in operator norm",
        )
        axes.locator_params("x", integer=True)
        axes.legend()


def _labels(path: Path, result: Result, dataset: str) -> None:
    with canvas(path) as (axes,):
        for key, name in (("labels", "labels"), ("shuffled_labels", "shuffled")):
            label = f"{name}: mean frequency {result[key]['mean_frequency']:.2f}"
            axes.bar(result["bands"], 100 * np.array(result[key]["shares"]), 0.05, alpha=0.55, label=label)
        estimated = ", estimated" * (not result["eigenvalues"]["exact"])
        axes.set(title=f"{dataset}: the labels' energy by frequency{estimated}", xlabel="λ", ylabel="Energy (%)")
        axes.margins(y=0.2)
        axes.legend()


def _learned(path: Path, result: Result, dataset: str) -> None:
    learned = result["learned"]
    with canvas(path) as (axes,):
        looks = styles([learned["model"]] * len(learned["layers"]))
        for (layer, curve), style in zip(learned["layers"].items(), looks, strict=True):
            mean, std = np.array(curve["mean"]), np.array(curve["std"])
            axes.plot(learned["lambda"], mean, lw=1, label=f"layer {layer}", **style)
            axes.fill_between(learned["lambda"], mean - std, mean + std, color=style["color"], alpha=0.2, lw=0)
        axes.set(
            title=f"The response of {literal(learned['model'])}: mean ± deviation over runs",
            xlabel="λ, with self-loops" if learned["self_loops"] else "λ",
            ylabel="Gain" if learned["kind"] == "gain" else "‖Σ b(λ) W‖, over its peak",
        )
        axes.legend()
