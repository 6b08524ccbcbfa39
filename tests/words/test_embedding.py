"""Composing and logging inside someone else's program."""

import logging
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from gcn_runner.console import LOGGER, transcript
from gcn_runner.settings.checking import revised
from gcn_runner.words import compose_settings

HOST = """
import sys
from dataclasses import make_dataclass
from pathlib import Path
import hydra
from hydra.core.config_store import ConfigStore
from omegaconf import OmegaConf
from gcn_runner.words import compose_settings

def ours():
    return compose_settings(["model=mine"], Path(sys.argv[1])).model.hidden

unset = hydra.version.getbase()
assert ours() == 5 and hydra.version.getbase() is unset
OmegaConf.register_new_resolver("by", lambda *arguments: "theirs")
ConfigStore.instance().store("config", make_dataclass("Theirs", [("x", str, "${by:1}")]))
with hydra.initialize_config_dir(sys.argv[1], version_base="1.2"):
    assert ours() == 5
    assert hydra.compose("config").x == "theirs" and str(hydra.version.getbase()) == "1.2"
"""


def test_a_host_keeps_its_hydra_its_schemas_and_its_resolvers(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/mine.yaml").write_text("filter: gcn\nhidden: ${by:${dataset.name},4,{python:5}}")
    done = subprocess.run([sys.executable, "-W", "error", "-c", HOST, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_threads_get_their_own_settings_and_transcripts():
    together = threading.Barrier(4, timeout=60)
    log = logging.getLogger("gcn_runner.test")
    state = LOGGER.level, LOGGER.handlers[:]

    def call(number):
        with transcript() as lines, ThreadPoolExecutor(1) as workers:
            together.wait()
            settings = revised(compose_settings([f"seed={number}"]), {"runs": number})
            log.info("%d", settings.seed)
            workers.submit(copy_context().run, log.info, "%d", settings.runs).result()
            together.wait()
        return [int(line.split()[-1]) for line in lines]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, range(1, 5))) == [[number] * 2 for number in range(1, 5)]
    assert state == (LOGGER.level, LOGGER.handlers)
