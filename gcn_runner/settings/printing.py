"""Writes values as one would type them. `words/` reads them back."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gcn_runner.settings.resolvers import literal
from gcn_runner.settings.run import Settings

BARE_TEXT = re.compile(r"[A-Za-z_/][\w/.:-]*", re.ASCII)  # needs no quotes, unless it is one of the keywords
KEYWORDS = ("null", "true", "false", "inf", "nan")


def key_of(word: str) -> str:
    """
    >>> key_of("++model.t=2"), key_of("~model.space")
    ('model.t', 'model.space')
    """
    return word.partition("=")[0].lstrip("+~")


def command_of(settings: Settings, changes: Mapping[str, Any]) -> str:
    """The command of one plain run that has the settings of a search, with some changes."""
    words = [word for word in settings.origin.command if key_of(word) not in changes]
    for key, value in changes.items():
        words.append(f"{key}={spelled(value)}")
    return shlex.join(["gcn-run", *words])


def spelled(value: Any) -> str:
    """What to type for a value. Text stays text, even if it looks like a number or an interpolation.

    >>> spelled({"a": [1e-05, None, True], "b": "rows", "c": "007"})
    "{a:[1e-05,null,true],b:rows,c:'007'}"
    """
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        entries = [f"{_spelled_name(str(name))}:{spelled(item)}" for name, item in value.items()]
        return "{" + ",".join(entries) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(spelled, value)) + "]"
    if isinstance(value, str | Path):
        return _spelled_text(str(value))
    return str(value)


def quoted(text: str) -> str:
    """In single quotes. A backslash is special only where it leads up to a quote, the closing one included."""
    doubled = re.sub(r"\\+(?='|\Z)", lambda backslashes: backslashes[0] * 2, text)
    return "'" + doubled.replace("'", "\\'") + "'"


def _spelled_text(text: str) -> str:
    if BARE_TEXT.fullmatch(text) and text.lower() not in KEYWORDS:
        return text
    return quoted(literal(text))


def _spelled_name(name: str) -> str:
    """The name of a mapping's entry cannot be quoted, so each sign that has a meaning gets a backslash."""
    return re.sub(r"[\\()\[\]{}:=, \t]", r"\\\g<0>", name)
