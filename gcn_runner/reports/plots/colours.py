"""A model's colour depends on its name alone, so it is the same in every figure."""

import colorsys
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_hex, to_rgb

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
DASHES, TINTS = ("-", "--", ":", "-."), (0.0, 0.4, -0.4)


def colour(model: str) -> str:
    if model in COLOURS:
        return COLOURS[model]
    hue, light = divmod(zlib.crc32(model.encode()) % 1080, 3)
    return to_hex(colorsys.hls_to_rgb(hue / 360, 0.3 + 0.12 * light, 0.8))


def styles(models: Sequence[str]) -> list[dict[str, Any]]:
    """A line style for each entry. A model that comes again keeps its hue, with other dashes and a tint."""
    seen: Counter[str] = Counter()
    result = []
    for model in models:
        own, tint = np.array(to_rgb(colour(model))), TINTS[seen[model] % len(TINTS)]
        tinted = own + tint * (1 - own if tint > 0 else own)
        result.append({"color": to_hex(tuple(tinted)), "ls": DASHES[seen[model] % len(DASHES)]})
        seen[model] += 1
    return result
