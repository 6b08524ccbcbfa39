"""Says in a line what is wrong with a setting."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

TAGGED = ("dataset", "split")  # pydantic puts the group's name into the path of their errors


def suggestion(word: str, choices: Iterable[str]) -> str:
    """
    >>> suggestion("hiden", ["hidden", "layers"])
    ' Did you mean hidden?'
    """
    return f" Did you mean {meant}?" if (meant := closest(word, choices)) else ""


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_case = {choice.casefold(): choice for choice in choices}
    return next((by_case[close] for close in get_close_matches(word.casefold(), by_case, n=1)), None)


def problems(error: ValidationError, prefix: str = "") -> dict[str, str]:
    """A sentence for each key that is wrong."""
    found: dict[str, str] = {}
    for detail in error.errors():
        key = prefix + _key(detail)
        found.setdefault(key, _sentence(key, detail))
    return found


def unknown_keys(error: ValidationError) -> list[str]:
    return [_key(detail) for detail in error.errors() if detail["type"] == "extra_forbidden"]


def _key(detail: ErrorDetails) -> str:
    path = [str(part) for part in detail["loc"]]
    if len(path) > 2 and path[0] in TAGGED:
        del path[1]
    return ".".join(path)


def _sentence(key: str, detail: ErrorDetails) -> str:
    if detail["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no setting {key}. Add --cfg job to list the settings."
    if detail["type"].startswith("missing"):
        return f"{key} needs a value."
    rule = detail["msg"].removeprefix("Value error, ").removeprefix("Input ").split(", unable")[0]
    value = "null" if detail["input"] is None else detail["input"]
    return f"{key}={value} {rule}." if key else f"{rule}."
