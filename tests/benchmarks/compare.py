"""Times this install of gcn-run against another on the rows of `speed.py`, and fails if one is over 10% slower.

Each row is cut short, so that it can be repeated. The installs take turns, and each one's best time counts, since
whatever else the machine does can only add to a time.
"""

import argparse
import sys
import time

from cases import CASES, is_chosen
from ours import Trainer

MOST_RATIO = 1.10
FEWEST_ROUNDS = 2
MOST_ROUNDS = 10


def best_seconds(case, device, trainers, seconds_a_row):
    """Each trainer's best time. The one that goes first changes with each round."""
    settings = [*case.settings(device), *case.shorter.split()]
    times = {trainer: [] for trainer in trainers}
    deadline = time.perf_counter() + seconds_a_row
    order = list(trainers)
    for rounds in range(1, MOST_ROUNDS + 1):
        for trainer in order:
            times[trainer].append(trainer.time(case.graph, settings).seconds)
        order.reverse()
        if rounds >= FEWEST_ROUNDS and time.perf_counter() > deadline:
            break
    return [min(times[trainer]) for trainer in trainers]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the other install's Python")
    parser.add_argument("only", nargs="*", help="parts of the names of the rows to time")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--seconds", type=float, default=8, help="after which a row starts no further round")
    arguments = parser.parse_args()
    cases = [case for case in CASES if is_chosen(case.name, arguments.only)]
    if not cases:
        parser.error("no row has such a name")

    print("| Work | Cut to | This install, s | The other, s | Ratio |\n|---|---|--:|--:|--:|")
    slower = []
    with Trainer() as this, Trainer(arguments.python) as other:
        for trainer in (this, other):  # so that no row's rounds go to importing and compiling
            trainer.time("karate", ["train.stop=none", "train.epochs=2", f"device={arguments.device}"])
        for case in cases:
            seconds, other_seconds = best_seconds(case, arguments.device, (this, other), arguments.seconds)
            ratio = seconds / other_seconds
            print(f"| {case.name} | {case.shorter} | {seconds:.3g} | {other_seconds:.3g} | {ratio:.2f} |", flush=True)
            if ratio > MOST_RATIO:
                slower.append(case.name)
    if slower:
        sys.exit(f"\nOver {MOST_RATIO - 1:.0%} slower: {'; '.join(slower)}.")


if __name__ == "__main__":
    main()
