"""Columns that say nothing about their nodes, and so are no features: indices, second ids and dates."""

import re

import numpy as np

from gcn_runner.data.readers.tables.columns import Column, Numbers, Texts
from gcn_runner.data.readers.tables.roles import bare

# Text with more different values than this, most of them used once, names or describes its nodes.
FEW_CATEGORIES = 20
# Among fewer nodes than these, a pattern in a column proves nothing: with a telling name, and without one.
SOME_NODES = 8
MANY_NODES = 32
# Names are matched in lower case, without spaces and punctuation. Only a program gives the first kind.
WRITTEN_INDEX = re.compile(r"unnamed\d+|indexlevel\d+|nulldaskindex")
INDEX_NAME = re.compile(r"level\d|index|idx|row(id|n[or]|num|number|index)?|nr?|no|")
ID_NAME = re.compile(r"index|label|caption|(node|vertex|user|shared)?name|(node|vertex|user)(id)?|(su|pm|[gnopv])id")
ID_WORDS = {"id", "uid", "guid", "uuid", "no", "nr", "num", "number", "key", "code", "idx", "serial"}
DAY_WORDS = {"date", "created", "updated", "joined"}
TIME_WORDS = {*DAY_WORDS, "at", "datetime", "time", "timestamp", "ts"}
LONG_NUMBER = 10**6
# From 1982 to 2065, in seconds since 1970, and the parts of a second that clocks count in.
TIMESTAMPS = (4e8, 3e9)
TICKS_PER_SECOND = (1, 1e3, 1e9)
SPREADSHEET_DAYS = (30_000, 60_000)  # the same years, in days since 1900

DATES = "it holds dates"
ROW_INDEX = "it is a row index"
SECOND_ID = "it is a second id"


def why_no_feature(column: Column) -> str | None:
    """The end of a sentence, if the column is no feature."""
    if column.name == "selected" and "SUID" in column.sheet.names:
        return "it is what Cytoscape had selected"
    if isinstance(column, Texts):
        return _why_no_categories(column)
    if isinstance(column, Numbers):
        values = column.values
        return _why_no_measurement(column.name, values[~np.isnan(values)])
    return None


def _why_no_categories(column: Texts) -> str | None:
    if column.are_dates:
        return DATES
    filled = np.array([text != "" for text in column.texts])[column.codes].sum()
    if _ends_in_id_word(column.name) and len(column.texts) >= filled >= SOME_NODES:
        return SECOND_ID
    if len(column.texts) > max(FEW_CATEGORIES, filled / 2):
        return "most of its texts occur once"
    return None


def _why_no_measurement(name: str, values: np.ndarray) -> str | None:
    if not len(values) or (values != np.floor(values)).any():
        return None
    if WRITTEN_INDEX.fullmatch(bare(name)):
        return ROW_INDEX
    if len(values) < SOME_NODES:
        return None
    if _are_dates(name, values):
        return DATES
    if _are_distinct(values):
        return _why_no_distinct_numbers(name, values)
    return None


def _why_no_distinct_numbers(name: str, values: np.ndarray) -> str | None:
    """A different whole number for each node may still be a measurement, such as a salary."""
    if _ends_in_id_word(name):
        return SECOND_ID
    low = values.min()
    high = values.max()
    are_many = len(values) >= MANY_NODES
    counts_rows = low in (0, 1) and high - low + 1 == len(values) and "rank" not in bare(name)
    if counts_rows and (are_many or INDEX_NAME.fullmatch(bare(name))):
        return ROW_INDEX
    are_equally_long = low >= LONG_NUMBER and len(f"{low:.0f}") == len(f"{high:.0f}")
    if ID_NAME.fullmatch(bare(name)) or (are_many and are_equally_long):
        return SECOND_ID
    return None


def _are_distinct(values: np.ndarray) -> bool:
    has_room = values.max() - values.min() + 1 >= len(values)  # spares most columns the sorting
    return bool(has_room) and len(np.unique(values)) == len(values)


def _are_dates(name: str, values: np.ndarray) -> bool:
    """A count of days or seconds looks like any other number, so it needs a telling name."""
    words = _words(name)
    if DAY_WORDS.intersection(words) and _within(values, *SPREADSHEET_DAYS):
        return True
    if TIME_WORDS.intersection(words) and _are_timestamps(values):
        return True
    return _are_calendar_days(values)


def _are_calendar_days(values: np.ndarray) -> bool:
    """Whether all are of the form 20210331."""
    if not _within(values, 1900_01_01, 2099_12_31):
        return False
    return _within(values // 100 % 100, 1, 12) and _within(values % 100, 1, 31)


def _are_timestamps(values: np.ndarray) -> bool:
    return any(_within(values / ticks, *TIMESTAMPS) for ticks in TICKS_PER_SECOND)


def _within(values: np.ndarray, low: float, high: float) -> bool:
    return bool(low <= values.min() and values.max() <= high)


def _words(name: str) -> list[str]:
    """
    >>> _words("customerID"), _words("created_at")
    (['customer', 'id'], ['created', 'at'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def _ends_in_id_word(name: str) -> bool:
    return not ID_WORDS.isdisjoint(_words(name)[-1:])
