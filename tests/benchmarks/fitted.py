"""Times the heat filter on Cora, fitted and in the eigenbasis: `python tests/benchmarks/fitted.py`.

The method is that of `speed.py`. Finding the eigenbasis is not timed.
"""

from cases import Case
from speed import time_ours

ROWS = {"heat, 1 seed, cora": "model=heat", "heat, 10 seeds, cora": "model=heat runs=10"}


def main():
    print("| Work | Fitted, s a run | Eigenbasis, s a run | Ratio |\n|---|--:|--:|--:|")
    for name, words in ROWS.items():
        fitted = time_ours(Case(name, f"{words} model.method=chebyshev"), "cpu").seconds_a_run
        exact = time_ours(Case(name, f"{words} model.method=exact"), "cpu").seconds_a_run
        print(f"| {name} | {fitted:.3g} | {exact:.3g} | {exact / fitted:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
