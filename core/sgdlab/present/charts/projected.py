"""Figures as a lecture hall needs them."""

from typing import Any

TYPE, LINES = 1.5, 2.0  # how many times larger
_FONT = 13  # as the pages draw it
#: The factor for a number, by its own key and the key of the part that holds it.
_FACTORS = {
    ("line", "width"): LINES,
    **{(part, "size"): TYPE for part in ("font", "textfont", "tickfont", "marker")},
    **{("margin", side): TYPE for side in "lrtb"},
    **{("annotations", shift): TYPE for shift in ("xshift", "yshift")},
}


def projected(value: Any, part: str = "") -> Any:
    """A copy of any nest of figures, with large type and thick lines."""
    if isinstance(value, list | tuple):
        return [projected(item, part) for item in value]
    if not isinstance(value, dict):
        return value
    if part == "layout":
        value = {"font": {"size": _FONT}} | value
    return {
        key: item * _FACTORS[part, key]
        if (part, key) in _FACTORS and isinstance(item, int | float)
        else projected(item, key)
        for key, item in value.items()
    }
