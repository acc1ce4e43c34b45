"""Which columns make no feature unless the user asks for them."""

import re

import pandas as pd

from sgdlab.data.reading.choices import Choices
from sgdlab.data.table import LEFT_OUT, MOSTLY_EMPTY, are_whole, has_gaps

MOST_CATEGORIES = 100
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_OR_TIME = re.compile(
    rf"\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}\b|\d{{1,2}}:\d\d|\d{{1,2}}[- ]{_MONTH}[- ,]+\d\d|{_MONTH} \d+,? \d{{4}}",
    re.I,
)
#: A first column with no name, and what pandas and R call it once they have read and saved it again.
_NO_NAME = re.compile(r"unnamed 1|Unnamed: 0(\.\d+)*|level_0|\.\.\.\d")
_R_INDEX = re.compile(r"X(\.\d+)?")
_NUMBERED = "row|serial|record|sample(.code)?|case|subject|patient|student|employee|customer|passenger|user|account"
_IDENTIFIER = re.compile(
    rf"(?i:#|index|idx|row(.?names?)?|uuid|(.*[ _.-])?(id|n[or]\.?)|id[ _.-].*|({_NUMBERED}).?(id|no|num|number))"
    r"|.*[a-z]I[dD]"
)
_SAVED_INDEX = "a saved index"


def unsuitable_columns(frame: pd.DataFrame, choices: Choices) -> dict[str, str]:
    reasons, leading = {}, True
    for j, (name, column) in enumerate(frame.items()):
        reason = _flaw(name, column, leading and j < frame.shape[1] - 2)  # the only feature may well be X = 1, 2, 3
        leading &= reason == _SAVED_INDEX
        if reason and name not in choices.numeric and name not in choices.categorical:
            reasons[name] = reason
    return reasons | dict.fromkeys(choices.left_out, LEFT_OUT)


def _flaw(name: str, column: pd.Series, leading: bool) -> str | None:
    values = column.dropna() if has_gaps(column) else column
    sparse = 2 * len(values) < len(column)
    if values.empty:
        return "empty"
    if column.dtype.kind == "M":
        return "dates or times"
    if column.dtype == "category" and re.fullmatch("(remark|note|comment)s?", name, re.I):
        return "remarks"
    if sparse and (name.startswith("unnamed ") or (column.dtype == "category" and len(values) < 4)):
        return "stray cells"
    if column.dtype == "category":
        categories = column.cat.categories
        if sum(bool(_DATE_OR_TIME.match(word)) for word in categories[:20]) > 0.8 * len(categories[:20]):
            return "dates or times"
        if len(categories) == len(values) > 3 or len(categories) > max(20, len(values) / 2):
            return "an identifier or free text"
        if len(categories) > MOST_CATEGORIES:
            return f"more than {MOST_CATEGORIES} categories"
    elif _NO_NAME.fullmatch(name) or (leading and _R_INDEX.fullmatch(name) and values.is_unique):
        return _SAVED_INDEX if are_whole(values) else None
    elif _IDENTIFIER.fullmatch(name) and are_whole(values) and values.nunique() > len(values) / 2:
        return "an identifier"
    return MOSTLY_EMPTY if sparse else None
