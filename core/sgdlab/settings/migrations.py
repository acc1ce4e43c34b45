"""Brings stored settings up to today's format, by writing out the defaults that have changed since."""

import contextlib
from typing import Any

from sgdlab.errors import InputError
from sgdlab.schema.kinds import Values
from sgdlab.settings.experiment import SETTINGS

VERSION = 2
#: For each earlier version, its defaults that the next one changed.
_FORMER_DEFAULTS: dict[int, dict[str, Any]] = {1: {"standardize": True, "polyak_c": 0.5, "delay_cap": False}}
READABLE = (*_FORMER_DEFAULTS, VERSION)


def upgraded(values: Values, version: int) -> dict[str, Any]:
    """Settings by name that mean today what `values` meant in that version."""
    values = dict(values)
    for former in range(version, VERSION):
        context = _context(values)
        for name, default in _FORMER_DEFAULTS[former].items():
            if not SETTINGS[name].unless(context):
                values.setdefault(name, default)
            elif values.get(name) == default:  # a file lists a default even where it has no effect
                del values[name]
    if version == 1:  # a sweep from 0 had even steps, whatever the setting
        for axis in ("sweep_x", "sweep_y"):
            if values.get(f"{axis}_from") == 0 and values.get(f"{axis}_spacing", "auto") == "auto":
                values[f"{axis}_spacing"] = "linear"
    return values


def _context(values: Values) -> dict[str, Any]:
    """Every setting, for asking which ones apply. Faulty values are left for the caller to report."""
    context = {name: kind.default for name, kind in SETTINGS.items()}
    for name in context.keys() & values.keys():
        with contextlib.suppress(InputError):
            context[name] = SETTINGS[name].check(name, values[name])
    return context
