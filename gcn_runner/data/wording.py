"""How the readers count, quote and order the user's names."""

from collections.abc import Callable, Iterable

# Says where an item of the input is, such as "edges.csv, line 7". It may be slow: only errors call it.
Place = Callable[[int], str]

LONGEST_QUOTE = 60


class Caution(str):
    """A note that is shown as a warning, as the result may well not be what the user meant."""


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "edge"), counted(2000, "edge")
    ('1 edge', '2,000 edges')
    """
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def quoted(text: str) -> str:
    if len(text) > LONGEST_QUOTE:
        text = text[: LONGEST_QUOTE - 3] + "..."
    return repr(text)


def some(names: Iterable[str], most: int = 8) -> str:
    """
    >>> some("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    names = list(names)
    shown = ", ".join(map(quoted, names[:most]))
    if len(names) <= most:
        return shown
    return f"{shown} and {len(names) - most:,} more"


def without(names: Iterable[str]) -> str:
    """The setting that drops these columns from the features.

    >>> without(["a", "b"])
    'dataset.features=[-a,-b]'
    """
    drops = ",".join(f"-{name}" for name in names)
    return f"dataset.features=[{drops}]"


def natural(name: str) -> tuple[str, int, str]:
    """A sort key that goes by the number at a name's end.

    >>> sorted(["p-10", "10", "p-9", "9"], key=natural)
    ['9', '10', 'p-9', 'p-10']
    """
    return name.rstrip("0123456789"), len(name), name
