"""The colours of models. Most built-in ones have their own, and the others get those that stand out beside them."""

import colorsys
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgb

Palette = dict[str, str]  # a colour for each model

COLOURS = {
    "gcn": "#1f77b4",
    "mlp": "#7f7f7f",
    "cheb": "#ff7f0e",
    "appnp": "#2ca02c",
    "gpr": "#d62728",
    "bernnet": "#9467bd",
    "chebnet2": "#8c564b",
    "jacobi": "#e377c2",
    "sgc": "#bcbd22",
    "spectral": "#17becf",
    "first_order": "#006d5b",
    "single_param": "#a01860",
    "neighbors_only": "#c9a26b",
    "gcn2": "#1a237e",
    "tuned_gcn": "#00b294",
    "dagnn": "#e6ab02",
    "grand": "#800000",
    "gat": "#c724d9",
    "sage": "#66761d",
    "auto": "#000000",
}
# What other models choose from: 24 hues, each darker and lighter, and all strong enough for a thin line on white.
SPARE_COLOURS = np.array(
    [colorsys.hls_to_rgb(hue / 24, lightness, 0.7) for lightness in (0.45, 0.28) for hue in range(24)]
)
BACKGROUND = "white"
DASHES = ("-", "--", ":", "-.")
TINTS = (0.0, 0.4, -0.4)  # the share of the way to white or, if negative, to black


def palette_of(models: Iterable[str]) -> Palette:
    """In order of name, a model without a colour takes the spare one that is farthest from all that are in use."""
    names = sorted(set(models))
    palette = {model: COLOURS[model] for model in names if model in COLOURS}
    for model in names:
        if model not in palette:
            palette[model] = _farthest_from([BACKGROUND, *palette.values()])
    return palette


def colour(model: str) -> str:
    """That of a built-in model, or of another that is drawn alone."""
    return palette_of([model])[model]


def styles(models: Sequence[str], palette: Palette | None = None) -> list[dict[str, Any]]:
    """A line style for each entry. A model that comes again keeps its hue, with other dashes and a tint."""
    palette = palette or palette_of(models)
    times_seen: Counter[str] = Counter()
    line_styles = []
    for model in models:
        tint = TINTS[times_seen[model] % len(TINTS)]
        dashes = DASHES[times_seen[model] % len(DASHES)]
        line_styles.append({"color": _tinted(palette[model], tint), "ls": dashes})
        times_seen[model] += 1
    return line_styles


def _farthest_from(colours: Sequence[str]) -> str:
    used = np.array([to_rgb(name) for name in colours])
    distances = np.linalg.norm(SPARE_COLOURS[:, None] - used, axis=2)  # [spare, used]
    to_nearest = distances.min(axis=1)
    return to_hex(tuple(SPARE_COLOURS[to_nearest.argmax()]))


def _tinted(name: str, tint: float) -> str:
    rgb = np.array(to_rgb(name))
    towards = 1.0 if tint > 0 else 0.0
    return to_hex(tuple(rgb + abs(tint) * (towards - rgb)))
