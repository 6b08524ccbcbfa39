"""What the server that forks each command has loaded already."""

import importlib
import os
from pathlib import Path

from gcn_runner.ops import kernels
from gcn_runner.words import dataset_settings

OURS = "cli.command plan.launch tasks.train tasks.predict tasks.report training.trainer nn.baselines nn.network"
OTHERS = "duckdb optuna scipy.sparse.linalg torch_geometric.datasets matplotlib.backends.backend_pdf pytest"

for name in [*(f"gcn_runner.{name}" for name in OURS.split()), *OTHERS.split()]:
    importlib.import_module(name)
kernels.load(Path(os.environ["GCN_RUNNER_CACHE"], "kernels"))
dataset_settings(["dataset=sbm"])
