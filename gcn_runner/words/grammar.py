"""A word is one `key=value` of a command. This reads and writes them."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from gcn_runner.errors import UserError
from gcn_runner.words.guard import guarded
from gcn_runner.words.shipped import GROUPS, choices

FOLDERS = ("source", "resume", "rerun", "data_dir", "cache_dir", "hydra.run.dir", "hydra.sweep.dir")
NAME_LISTS = ("dataset.features", "dataset.categorical", "dataset.unlabelled")
WINDOWS_PATH = re.compile(r"\\\\|[A-Za-z]:\\")


@lru_cache(maxsize=4096)
@guarded()
def parse(word: str) -> Override:
    return OverridesParser.create().parse_overrides([word])[0]


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def tidy(word: str) -> str:
    """A word as people type it, in the form that Hydra's grammar needs.

    >>> tidy("dataset=Cora,PubMed"), tidy("source=été, 2"), tidy("dataset.features=[âge,x]")
    ('dataset=cora,pubmed', "source='été, 2'", "dataset.features=['âge','x']")
    """
    key, equals, value = word.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"{word!r} is not a setting. Write key=value, with no spaces around the =.")
    if key.lstrip("+") in (*GROUPS, "task") and not value.startswith("{"):
        key = key.lstrip("+")
        known = choices(key) if key in GROUPS else [value.lower()]
        value = ",".join(name.lower() if name.lower() in known else name for name in value.split(","))
    elif not equals or value.startswith(("'", '"')) or value == "null":
        return word
    elif key in FOLDERS or (key.startswith("dataset.") and "," in value and os.path.isfile(os.path.expanduser(value))):  # noqa: PTH111, PTH113
        value = quoted(os.path.expanduser(value))  # noqa: PTH111, Path would rewrite an interpolation
    listed = value.startswith("[") and value.endswith("]")
    names = key in NAME_LISTS and not re.search(r"""['"]|\[\s*]|],""", value)  # Hydra would make a number of NaN or 007
    if names or WINDOWS_PATH.match(value) or not _parses(f"{key}={value}"):  # or an escape of a backslash
        items = ",".join(quoted(item.strip()) for item in (value[1:-1] if listed else value).split(","))
        value = f"[{items}]" if listed else items
    return f"{key}={value}"


def _parses(word: str) -> bool:
    try:
        parse(word)
    except HydraException:
        return False
    return True


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def spelled(value: Any) -> str:
    """What to type for a value. Text stays text, even if it looks like a number or an interpolation.

    >>> spelled({"a": [1e-05, None, True], "b": "rows", "c": "007"})
    "{a:[1e-05,null,true],b:rows,c:'007'}"
    """
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_escaped(str(key))}:{spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(spelled, value)) + "]"
    if not isinstance(value, str | Path):
        return str(value)
    text = str(value)
    if re.fullmatch(r"[A-Za-z_/][\w/.:-]*", text, re.ASCII) and parse(f"key={text}").value() == text:
        return text
    return quoted(re.sub(r"(\\*)\$\{", r"\1\1\\${", text))


def _escaped(key: str) -> str:
    return re.sub(r"[\\()\[\]{}:=, \t]", r"\\\g<0>", key)


def given(words: Iterable[str]) -> dict[str, str]:
    """Each word's key, and its value as text.

    >>> given(["+K=3", "model={hidden:8,bias:true}"])
    {'K': '3', 'model.hidden': '8', 'model.bias': 'true'}
    """
    found: dict[str, str] = {}
    for word in words:
        key, text = key_of(word), word.partition("=")[2]
        if key in GROUPS and isinstance(values := parse(word).value(), dict):
            found |= {f"{key}.{name}": spelled(value).strip("'") for name, value in values.items()}
        else:
            found[key] = text.strip("'\"")
    return found


def replaced(words: Iterable[str], newer: Iterable[str]) -> list[str]:
    """`newer` in place of the words that set the same keys.

    >>> replaced(["K=2", "model=cheb", "model={hidden:8}"], ["model=gpr", "K=3"])
    ['model={hidden:8}', 'model=gpr', 'K=3']
    """
    newer = list(newer)
    keys = given(newer).keys()
    return [word for word in words if not given([word]).keys() <= keys] + newer
