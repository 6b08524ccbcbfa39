"""A word is one `key=value` of a command. This reads words. `settings/printing.py` writes them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from os.path import expanduser, isfile  # pathlib would rewrite an interpolation

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from gcn_runner.errors import UserError
from gcn_runner.settings.printing import key_of, quoted, spelled
from gcn_runner.words.hydra_private import guarded
from gcn_runner.words.shipped import CHOSEN_BY_FILE, choices

FOLDERS = ("source", "resume", "rerun", "data_dir", "cache_dir", "hydra.run.dir", "hydra.sweep.dir")
NAME_LISTS = ("dataset.features", "dataset.categorical", "dataset.unlabelled")
WINDOWS_PATH = re.compile(r"\\\\|[A-Za-z]:\\")
# A value that has quotes, is an empty list, sweeps over several lists, or is a plain count, as under dataset=sbm.
NOT_BARE_NAMES = re.compile(r"""['"]|\[\s*]|],|^[1-9][0-9]*$""")


@lru_cache(maxsize=4096)
@guarded()
def parse(word: str) -> Override:
    return OverridesParser.create().parse_overrides([word])[0]


def text_of(word: str) -> str:
    """What follows the key and its `=`."""
    return word.partition("=")[2]


def tidy(word: str) -> str:
    """A word as people type it, in the form that Hydra's grammar needs.

    >>> tidy("dataset=Cora,PubMed"), tidy("source=été, 2"), tidy("dataset.features=[âge,x]")
    ('dataset=cora,pubmed', "source='été, 2'", "dataset.features=['âge','x']")
    """
    key, equals, text = word.partition("=")
    if not equals and not key.startswith("~"):
        raise UserError(f"{word!r} is not a setting. Write key=value, with no spaces around the =.")
    if key.lstrip("+") in (*CHOSEN_BY_FILE, "task") and not text.startswith("{"):
        key = key.lstrip("+")
        text = ",".join(_in_our_case(key, name) for name in text.split(","))
    elif not equals or text.startswith(("'", '"')) or text == "null":
        return word
    elif _is_one_path(key, text):
        text = quoted(expanduser(text))  # noqa: PTH111
    if _needs_quotes(key, text):
        text = _with_each_item_quoted(text)
    return f"{key}={text}"


def _in_our_case(key: str, name: str) -> str:
    """Our choices are in lower case. A user's own file keeps its name."""
    if key == "task" or name.lower() in choices(key):
        return name.lower()
    return name


def _is_one_path(key: str, text: str) -> bool:
    """Whether any comma in `text` is part of a path, and asks for no sweep."""
    if key in FOLDERS:
        return True
    return key.startswith("dataset.") and "," in text and isfile(expanduser(text))  # noqa: PTH111, PTH113


def _needs_quotes(key: str, text: str) -> bool:
    if key in NAME_LISTS and not NOT_BARE_NAMES.search(text):
        return True  # Hydra would make a number of NaN or 007
    if WINDOWS_PATH.match(text):
        return True  # it would take a backslash for an escape
    try:
        parse(f"{key}={text}")
    except HydraException:
        return True
    return False


def _with_each_item_quoted(text: str) -> str:
    if text.startswith("[") and text.endswith("]"):
        return f"[{_quoted_items(text[1:-1])}]"
    return _quoted_items(text)


def _quoted_items(text: str) -> str:
    return ",".join(quoted(item.strip()) for item in text.split(","))


def given(words: Iterable[str]) -> dict[str, str]:
    """Each word's key, and its value as text.

    >>> given(["+K=3", "model={hidden:8,bias:true}"])
    {'K': '3', 'model.hidden': '8', 'model.bias': 'true'}
    """
    texts = {}
    for word in words:
        key = key_of(word)
        entries = parse(word).value() if key in CHOSEN_BY_FILE else None
        if isinstance(entries, dict):
            for name, value in entries.items():
                texts[f"{key}.{name}"] = spelled(value).strip("'")
        else:
            texts[key] = text_of(word).strip("'\"")
    return texts


def replaced(words: Iterable[str], newer: list[str]) -> list[str]:
    """`newer` in place of the words that set the same keys.

    >>> replaced(["K=2", "model=cheb", "model={hidden:8}"], ["model=gpr", "K=3"])
    ['model={hidden:8}', 'model=gpr', 'K=3']
    """
    newer_keys = set(given(newer))
    kept = [word for word in words if not newer_keys.issuperset(given([word]))]
    return kept + newer
