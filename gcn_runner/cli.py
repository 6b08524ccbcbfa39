"""The `gcn-run` command."""

import gc
import math
import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig

from gcn_runner import __version__, config
from gcn_runner.console import LOGGER, log_to_terminal, printable
from gcn_runner.errors import UserError
from gcn_runner.jobs import job as jobs
from gcn_runner.results.stored import read_result
from gcn_runner.results.sweeps import Sweep
from gcn_runner.settings.run import Settings

FLAGS_WITH_A_VALUE = {"-cd", "-cp", "-cn", "-c", "-p", "-i"}
FLAGS_WITH_A_VALUE |= {"--config-dir", "--config-path", "--config-name", "--cfg", "--package", "--info"}
INTERRUPTED = 130


class SweepStart(Callback):
    """Opens a sweep's folder. Hydra builds this object, so the class is where `main` finds the sweep."""

    command: ClassVar[list[str]] = []
    sweep: ClassVar[Sweep | None] = None

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with _exit_on_mistakes():  # Hydra would make a warning of an exception
            SweepStart.sweep = _open_sweep(config, self.command)


def _open_sweep(composed: DictConfig, command: list[str]) -> Sweep:
    settings = composed.hydra
    presets = [f"{key}={values}" for key, values in (settings.sweeper.get("params") or {}).items()]
    overrides = {o.key_or_group: o for o in map(config.parse, [*presets, *settings.overrides.task])}
    swept = {key: override for key, override in overrides.items() if override.is_sweep_override()}
    config.checked(composed, settings, list(swept))
    if "task" in swept or composed.task in ("predict", "report"):
        raise UserError("A sweep does one task, and that cannot be predict or report. Leave out -m.")
    if "n_trials" in settings.sweeper:
        total = settings.sweeper.n_trials
        if not any(word.startswith("hydra.sweeper.direction=") for word in command):
            settings.sweeper.direction = "maximize"  # the plugin's own default would seek the worst model
    elif all(override.is_discrete_sweep() for override in swept.values()):
        total = math.prod(len(list(override.sweep_string_iterator())) for override in swept.values())
    else:
        raise UserError("An interval needs a sampler. Add hydra/sweeper=search, or list the values.")
    if composed.resume is not None:
        earlier = Sweep.open(Path(settings.sweep.dir))
        was_more = (earlier.swept and not swept) or earlier.experiment != composed.experiment
        if was_more or set(overrides) == {"resume"}:  # its command may name code, so it is shown and not run
            raise UserError(f"Add resume= to the sweep's own command:\n{earlier.resume_command}")
    typed = shlex.join(["gcn-run", *(word for word in command if not word.startswith(("resume=", "hydra.sweep.dir=")))])
    return Sweep.begin(Path(settings.sweep.dir), typed, composed.task, composed.experiment, list(swept), total)


def _job(composed: DictConfig) -> float | None:
    """Runs in the command's own process, or in a launcher's worker."""
    log_to_terminal()
    runtime = HydraConfig.get()

    def settings() -> Settings:
        checked = config.checked(composed, runtime)
        assert checked is not None
        return checked

    if runtime.mode == RunMode.MULTIRUN:
        from gcn_runner.jobs import sweep

        labels = {group: runtime.runtime.choices[group] for group in ("dataset", "model")} | config.given(runtime)
        return sweep.run_job(Sweep.open(Path(runtime.sweep.dir)), runtime.job.num, labels, settings)
    folder = Path(runtime.runtime.output_dir)
    try:
        with _exit_on_mistakes():  # here, or Hydra would add a line of its own
            print(printable(f"{jobs.run(settings(), folder)}\nOutput: {runtime.run.dir}"))
    finally:
        with suppress(OSError):
            folder.rmdir()  # Hydra made it, and a mistake leaves it empty
    if composed.task == "train" and read_result(folder, "train")["test_acc"]["mean"] is None:
        sys.exit(1)  # every run diverged
    return None


def _for_hydra(words: list[str]) -> list[str]:
    """The overrides and then the flags, as Hydra's parser needs them."""
    overrides, flags = [], []
    for before, word in zip(["", *words], words, strict=False):
        if word.startswith("--e"):
            raise UserError(f"{word} would load a pickle, which gcn-run never does. Use resume= instead.")
        if word.startswith("-") or before in FLAGS_WITH_A_VALUE:
            flags.append(word)
        else:
            overrides.append(config.tidy(word))
    overrides = config.open_swept_groups(overrides)
    folders = {key: value for key, _, value in (word.partition("=") for word in overrides)}
    if (resumed := folders.get("resume", "null")) == "null":
        return [*overrides, *flags]
    if folders.get("hydra.sweep.dir", resumed) != resumed:
        LOGGER.warning("hydra.sweep.dir has no effect: a resumed sweep stays in its folder.")
    return [*overrides, f"hydra.sweep.dir={resumed}", *flags, "--multirun"]


@contextmanager
def _exit_on_mistakes() -> Iterator[None]:
    try:
        with config.worded_errors():
            yield
    except (UserError, OSError) as error:
        LOGGER.error("%s", error)
        sys.exit(2)


def _run(words: list[str]) -> int:
    sys.argv[1:], SweepStart.command = _for_hydra(words), words
    os.environ["HYDRA_FULL_ERROR"] = "1"  # makes Hydra raise, so that we can word the error
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that joblib stops its workers
    status = 0
    try:
        hydra.main(f"pkg://{config.CONF}", "config", version_base="1.3")(_job)()
    except RuntimeError as error:
        if not type(error).__module__.startswith("submitit") and '"srun"' not in str(error):
            raise
        cause = str(error).strip().split("\n")[0]
        raise UserError(f"The launcher failed: {cause}\nCheck Slurm and the hydra.launcher settings.") from error
    finally:
        if SweepStart.sweep is not None:
            from gcn_runner.jobs import sweep

            status = sweep.finish(SweepStart.sweep)
    return status


def main() -> None:
    words = sys.argv[1:]
    if "--version" in words:
        print(f"gcn-run {__version__}")
        return
    log_to_terminal()
    gc.set_threshold(100_000)  # the imports make objects by the million, and next to no garbage
    try:
        with _exit_on_mistakes():
            status = _run(words)
    except KeyboardInterrupt:
        LOGGER.info("Interrupted.")
        status = INTERRUPTED
    gc.freeze()  # spares the interpreter a last walk through them
    sys.exit(status)
