"""The `gcn-run` command. This file imports next to nothing, so that Ctrl-C is in hand from the start."""

import gc
import io
import sys

from gcn_runner import __version__
from gcn_runner.interrupts import INTERRUPTED, exit_on_signals, unwinding


def main() -> None:
    typed = sys.argv[1:]
    if "--version" in typed:
        print(f"gcn-run {__version__}")
        return
    exit_on_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # redirected output is cp1252 on Windows, which has no λ
    gc.set_threshold(100_000)  # the imports make objects by the million, and next to no garbage
    from gcn_runner.cli.command import run

    exit_code = INTERRUPTED
    with unwinding():
        exit_code = run(typed)
    gc.freeze()  # spares the interpreter a last walk through them
    sys.exit(exit_code)
