"""Charts that update in place. `st.plotly_chart` remounts on every change, which blanks it and loses the zoom."""

import base64
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import streamlit as st

from sgdlab.present.charts.projected import projected
from sgdlab.present.charts.style import Figure
from sgdlab.ui import assets
from sgdlab.ui.browser import widget_value
from sgdlab.ui.state import State, current

Handler = Callable[[Any], None]
_PLAIN = (str, int, bool)


def show(
    figures: Sequence[Figure] | None, key: str, stamp: str = "", height: int = 380, on_click: Handler | None = None
) -> None:
    """Figures side by side under one legend. With None, the last ones stay, dimmed.

    `stamp` goes under saved pictures. `on_click` is a callback, and gets {"figure", "trace", "x", "y"}.
    """
    data = {"figures": figures, "stamp": stamp, "height": height, "clickable": on_click is not None}
    mount("charts", key, data, {"click": on_click} if on_click else {})


def mount(module: str, key: str, data: Any, events: Mapping[str, Handler] = {}) -> None:
    """Run the default export of static/<module>.js on `data`. Its `setTriggerValue(name, value)` calls a handler."""

    def handle(name: str) -> None:
        if (value := (widget_value(key) or {}).get(name)) is not None:  # an error may have taken the chart's place
            events[name](value)

    handlers: dict[str, Any] = {f"on_{name}_change": functools.partial(handle, name) for name in events}
    _component(module, st.runtime.get_instance() if st.runtime.exists() else None)(
        key=key, data=pack(sized(current(), data)), **handlers
    )


def sized(state: State, data: Any) -> Any:
    return projected(data) if state.lecturing else data


@functools.lru_cache(maxsize=16)
def _component(module: str, runtime: object) -> Any:
    """Components are registered with the running server, hence once for each."""
    address = assets.url(f"{module}.js")
    loader = f"const module = await import(location.origin + '{address}');\nexport default module.default;"
    return st.components.v2.component(f"sgdlab_{module}", js=loader, isolate_styles=False)


def pack(value: Any, finish: Callable[[dict[str, str]], Any] = dict) -> Any:
    """Arrays become Plotly's typed arrays, in single precision: seven digits are plenty to draw and to hover over.

    `finish` has the last word on each of those, in order.
    """
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, dict):
        return {name: item if type(item) in _PLAIN else pack(item, finish) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [pack(item, finish) for item in value]
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "fiu":
            return value.tolist()
        with np.errstate(over="raise", under="raise"):
            try:
                numbers = value if value.dtype == np.uint8 else value.astype("<f4")
            except FloatingPointError:
                numbers = value.astype("<f8")
        shape = {"shape": ",".join(map(str, value.shape))} if value.ndim > 1 else {}
        return finish({"dtype": numbers.dtype.str[1:], "bdata": base64.b64encode(numbers.tobytes()).decode(), **shape})
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None  # JSON has no NaN
    return value.item() if isinstance(value, np.generic) else value
