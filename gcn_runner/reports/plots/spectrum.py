"""The plots of `task=spectrum`, drawn from the content of `spectrum.json`."""

from pathlib import Path
from typing import Any

import numpy as np

from gcn_runner.reports.plots import derivation
from gcn_runner.reports.plots.canvas import canvas, literal
from gcn_runner.reports.plots.colours import colour, styles

Result = dict[str, Any]

FIRST_ORDER_LABELS = {
    "single_param": "single parameter: I + S",
    "first_order": "first order at θ = (0, 1): S",
    "gcn": "renormalized: Â",
}


def plot_spectrum(folder: Path, result: Result) -> list[str]:
    """Returns the names of the files. A plot is left out if the result has nothing under its key."""
    plots = [
        ("eigenvalues.png", "eigenvalues", _eigenvalues),
        ("eigenvectors.png", "drawing", derivation.eigenvectors),
        ("labels.png", "labels", _labels),
        ("fit.png", "response", derivation.fits),
        ("impulse.png", "impulse", derivation.impulse),
        ("approximation.png", "heat_error", _approximation),
        ("responses.png", "growth", _responses),
        ("merging.png", "merging", derivation.merging),
        ("learned.png", "learned", _learned),
    ]
    files = []
    for file, key, plot in plots:
        if result[key]:
            plot(folder / file, result, literal(result["dataset"]))
            files.append(file)
    return files


def _bars(axes: Any, bands: list[float], shares: list[float], **style: Any) -> None:
    """Each band's share, in percent."""
    band_width = bands[1] - bands[0]
    axes.bar(bands, 100 * np.array(shares), band_width, alpha=0.55, **style)


def _eigenvalues(path: Path, result: Result, dataset: str) -> None:
    spectra = [("A", result["eigenvalues"], "C0"), ("A + I", result["eigenvalues_self_loops"], "C1")]
    with canvas(path, 1, 2, size=(5, 3.8)) as (histogram, ascending):
        for name, spectrum, shade in spectra:
            label = f"{name}: λmax = {spectrum['max']:.3f}"
            if spectrum["exact"]:
                ascending.plot(np.linspace(0, 100, len(spectrum["values"])), spectrum["values"], label=name)
            else:
                label += ", shares estimated"
                lam = np.minimum(result["bands"], spectrum["max"])
                ascending.plot(100 * np.cumsum(spectrum["shares"]), lam, label=name)
            _bars(histogram, result["bands"], spectrum["shares"], color=shade, label=label)
            histogram.axvline(spectrum["max"], color=shade, ls=":")
        histogram.set(title=f"{dataset}: the normalized Laplacian", xlabel="λ", ylabel="Eigenvalues (%)")
        histogram.margins(y=0.25)
        histogram.legend(loc="upper left")
        ascending.set(title="In ascending order", xlabel="Eigenvalues (%)", ylabel="λ")
        ascending.legend()


def _responses(path: Path, result: Result, dataset: str) -> None:
    plain = np.array([0, result["lambda_max"]])
    with_loops = np.array([0, result["lambda_max_self_loops"]])
    with canvas(path, 1, 2, size=(5, 3.8)) as (gains, norms):

        def draw(model: str, lam: np.ndarray, response: np.ndarray, **style: Any) -> None:
            look = {"color": colour(model), "label": FIRST_ORDER_LABELS[model]}
            gains.plot(lam, response, "o-", **look, **style)
            norms.semilogy(result["growth"][model], "o-", ms=3, **look)

        draw("single_param", plain, 2 - plain)
        draw("first_order", plain, 1 - plain)
        draw("gcn", with_loops, 1 - with_loops, lw=5, alpha=0.5)  # wide, since it lies on the last
        gains.axhspan(-1, 1, color="0.94", zorder=0)
        gains.set(title=f"{dataset}: each response over its own spectrum", xlabel="λ", ylabel="Gain (shaded: stable)")
        gains.legend()
        norms.set(title="A random unit signal, filtered again and again", xlabel="Passes", ylabel="Norm")
        norms.locator_params("x", integer=True)
        norms.legend()


def _approximation(path: Path, result: Result, dataset: str) -> None:
    with canvas(path) as (axes,):
        for t, errors in result["heat_error"].items():
            axes.semilogy(np.maximum(errors, derivation.ROUNDING), "o-", ms=3, label=f"t = {t}")
        axes.set(title=f"{dataset}: order K against the exact exp(−tL)", xlabel="K", ylabel="Error, in operator norm")
        axes.locator_params("x", integer=True)
        axes.legend()


def _labels(path: Path, result: Result, dataset: str) -> None:
    title = f"{dataset}: the labels' energy by frequency"
    if not result["eigenvalues"]["exact"]:
        title += ", estimated"
    with canvas(path) as (axes,):
        for name, energy in (("labels", result["labels"]), ("shuffled", result["shuffled_labels"])):
            label = f"{name}: mean frequency {energy['mean_frequency']:.2f}"
            _bars(axes, result["bands"], energy["shares"], label=label)
        axes.set(title=title, xlabel="λ", ylabel="Energy (%)")
        axes.margins(y=0.2)
        axes.legend()


def _learned(path: Path, result: Result, dataset: str) -> None:
    learned = result["learned"]
    lam = learned["lambda"]
    title = f"The response of {literal(learned['model'])}: mean ± deviation over runs"
    if "arguments" in learned:
        title += "\n" + _learned_arguments(learned["arguments"])
    with canvas(path) as (axes,):
        looks = styles([learned["model"]] * len(learned["layers"]))
        for (layer, curve), look in zip(learned["layers"].items(), looks, strict=True):
            mean = np.array(curve["mean"])
            deviation = np.array(curve["std"])
            axes.plot(lam, mean, lw=1, label=f"layer {layer}", **look)
            axes.fill_between(lam, mean - deviation, mean + deviation, color=look["color"], alpha=0.2, lw=0)
        if "start" in learned:
            axes.plot(lam, learned["start"], color="0.6", lw=1, ls=":", label="at the start")
        axes.set(
            title=title,
            xlabel="λ, with self-loops" if learned["self_loops"] else "λ",
            ylabel="Gain" if learned["kind"] == "gain" else "‖Σ b(λ) W‖, over its peak",
        )
        axes.legend()


def _learned_arguments(arguments: dict[str, dict[str, list[float]]]) -> str:
    """As in "t = 2.41 ± 0.05"."""
    phrases = []
    for name, values in arguments.items():
        numbers = [f"{mean:.3g} ± {std:.2g}" for mean, std in zip(values["mean"], values["std"], strict=True)]
        phrases.append(f"{name} = {', '.join(numbers)}")
    return literal("; ".join(phrases))
