"""Says in a line what is wrong with a setting."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from gcn_runner.settings.run import Settings


def suggestion(word: str, choices: Iterable[str]) -> str:
    """
    >>> suggestion("hiden", ["hidden", "layers"])
    ' Did you mean hidden?'
    """
    meant = closest(word, choices)
    return f" Did you mean {meant}?" if meant else ""


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that is most like `word`, in any letter case, if one is close."""
    by_folded_case = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold(), by_folded_case, n=1)
    return by_folded_case[matches[0]] if matches else None


def first_line(error: BaseException) -> str:
    """Of what a library says, or else of what caused that."""
    message = str(error).strip() or str(error.__cause__)
    return message.partition("\n")[0]


def problems(error: ValidationError, prefix: str = "") -> dict[str, str]:
    """A sentence for each key that is wrong."""
    sentences: dict[str, str] = {}
    for detail in error.errors():
        key = prefix + _key(detail)
        sentences.setdefault(key, _sentence(key, detail))
    return sentences


def unknown_keys(error: ValidationError) -> list[str]:
    return [_key(detail) for detail in error.errors() if detail["type"] == "extra_forbidden"]


def _key(detail: ErrorDetails) -> str:
    path = [str(part) for part in detail["loc"]]
    if len(path) > 2 and _has_a_class_for_each_choice(path[0]):
        del path[1]  # pydantic puts the choice there, as in dataset.sbm.nodes
    return ".".join(path)


def _has_a_class_for_each_choice(group: str) -> bool:
    return group in Settings.model_fields and Settings.model_fields[group].discriminator is not None


def _sentence(key: str, detail: ErrorDetails) -> str:
    if detail["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"There is no setting {key}. Add --cfg job to list the settings."
    if detail["type"].startswith("missing"):
        return f"{key} needs a value."
    rule = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
    rule = rule.partition(", unable")[0]
    if not key:
        return f"{rule}."
    value = "null" if detail["input"] is None else detail["input"]
    return f"{key}={value} {rule}."
