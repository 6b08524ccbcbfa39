"""What `task=spectrum` prints, from the content of `spectrum.json`."""

from collections.abc import Sequence
from typing import Any

from gcn_runner.console import printable

Result = dict[str, Any]

SMOOTH = 0.75  # labels whose mean frequency is under this share of the shuffled labels' count as smooth
MANY_UNLABELLED = 0.25  # of the nodes


def spectrum_text(result: Result, plots: Sequence[str]) -> str:
    lines = [
        f"λmax is {result['lambda_max']:.5f}, and {result['lambda_max_self_loops']:.5f} with self-loops.",
        _eigenvalues(result["eigenvalues"]),
        _growth(result["growth"]),
        _heat_error(result["heat_error"]["5"]),
    ]
    if result["response"]:
        lines.append(_response(result["response"]))
    if result["labels"]:
        lines.append(_labels(result))
    if result["merging"]:
        lines.append(_merging(result["merging"]))
    lines.append(f"Plots: {', '.join(plots)}")
    return "\n".join(lines)


def _eigenvalues(eigenvalues: Result) -> str:
    if not eigenvalues["exact"]:
        return "The graph is large, so the distributions are estimates. model.method=exact decomposes it."
    copies = " / ".join(f"{count:,}" for count in eigenvalues["multiplicity"].values())
    return f"{eigenvalues['distinct']:,} distinct eigenvalues; 0 / 1 / 2 occur {copies} times."


def _growth(norms: dict[str, list[float]]) -> str:
    passes = len(norms["gcn"]) - 1
    return (
        f"After {passes} passes a unit signal has norm {norms['single_param'][-1]:.3g} under I + S, "
        f"and {norms['gcn'][-1]:.3g} under the renormalized filter."
    )


def _heat_error(errors: list[float]) -> str:
    return f"Order K misses exp(-5L) by {errors[3]:.2g} at K=3, and by {errors[10]:.2g} at K=10."


def _response(response: Result) -> str:
    subject = f"The response of {printable(response['model'])}"
    order = response["order"]
    if response["is_polynomial"]:
        return f"{subject} is a polynomial of order {order}."
    error = response["errors"][str(order)]
    if response["damped"]:
        return f"{subject} has a jump. Its damped fit of order {order} is off by up to {error:.2g} of its size."
    return f"{subject} is fitted at order {order} to within {error:.2g} of its size."


def _labels(result: Result) -> str:
    frequency = result["labels"]["mean_frequency"]
    when_shuffled = result["shuffled_labels"]["mean_frequency"]
    if frequency < SMOOTH * when_shuffled:
        verdict = "They are smooth, so a low-pass model such as gcn suits this graph."
    elif result["data"]["unlabelled"] > MANY_UNLABELLED * result["data"]["nodes"]:
        verdict = "Too many nodes have no label for that to say much."
    else:
        verdict = "They are not smooth, so try a learned response too, such as model=cheb or model=gpr."
    return f"The labels' mean frequency is {frequency:.2f}, against {when_shuffled:.2f} when shuffled. {verdict}"


def _merging(likeness_by_model: dict[str, list[float]]) -> str:
    phrases = []
    for model, likeness in likeness_by_model.items():
        passes = len(likeness) - 1
        phrases.append(f"{likeness[2]:.2f} after 2 passes of {printable(model)}, and {likeness[-1]:.2f} after {passes}")
    return f"From 0 to 1, the labels' likeness is {'; '.join(phrases)}."
