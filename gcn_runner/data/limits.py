"""The largest graphs that the readers take. Below these, free memory decides."""

from gcn_runner.errors import UserError

# Both directions of every edge must fit the 32-bit indices of the sparse kernels, with room to spare.
MOST = {"nodes": 50_000_000, "edges": 200_000_000, "bytes": 20_000_000_000}
# Sums of values up to this size stay finite in float32.
LARGEST_VALUE = 1e30
LONGEST_LINE = 2_000_000
MOST_COLUMNS = 100_000
DEEPEST_NESTING = 20
SMALLER = "Use a part of the graph, or a machine with more memory."


def require_within(count: int, unit: str, what: object) -> None:
    if count > MOST[unit]:
        raise UserError(f"{what} is past the limit of {MOST[unit]:,} {unit}.\nUse a part of the graph.")
