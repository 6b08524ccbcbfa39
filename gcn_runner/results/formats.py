"""The names and versions of what is stored. tests/samples/ has an example of each, which must always open."""

import platform
import sys

from gcn_runner import __version__

FORMAT = 1  # of every result file, and of the files beside it
CHECKPOINT_FORMAT = 3  # of checkpoint.json, and of the files that it lists

# A task writes this file last.
RESULT_FILES = {
    "train": "metrics.json",
    "predict": "prediction.json",
    "report": "summary.csv",
    "spectrum": "spectrum.json",
    "describe": "description.json",
    "timing": "timing.json",
    "karate": "karate.json",
}


def _plots(*names: str) -> list[str]:
    """A pattern for the PNG and the PDF file of each."""
    return [f"{name}.p[nd][gf]" for name in names]


CHECKPOINT_FILES = ["checkpoint.json", "constants.safetensors", "weights-[0-9]*.safetensors", "member-*.safetensors"]
# A task writes these only sometimes, and ones from before must not pass for its own.
OPTIONAL_FILES = {
    "train": [*CHECKPOINT_FILES, "trials.csv", *_plots("predicted", "reliability")],
    "predict": [
        "embeddings.csv",
        "explanations.csv",
        "importance.csv",
        *_plots("embeddings", "explanation-[0-9]*", "importance"),
    ],
    "spectrum": _plots("labels", "learned", "eigenvectors", "fit", "impulse", "merging"),
    "report": _plots("learned-responses", "curves"),
}
# Those of these that a process has loaded are recorded with its result.
LIBRARIES = ("torch", "torch_geometric", "numpy", "scipy", "numba", "hydra", "optuna", "lightgbm")


def versions() -> dict[str, str]:
    """Ours, and those of the libraries that this process has computed with."""
    by_name = {"gcn_runner": __version__, "python": platform.python_version()}
    for library in LIBRARIES:
        if library in sys.modules:
            by_name[library] = str(sys.modules[library].__version__)
    return by_name
