"""Keeping the browser in step with the server, although their messages cross on a slow connection.

Every message from the browser carries its address and the value of every control. The link is the last thing that a
page sends, so the address tells how much the browser has seen.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import streamlit as st
from cachetools import LRUCache
from streamlit.proto.WidgetStates_pb2 import WidgetStates
from streamlit.runtime.scriptrunner import get_script_run_ctx

from sgdlab.settings.links import Pairs


class _Overwrite(NamedTuple):
    """The server set a control that was already on the page."""

    former: Any
    run: int
    address: Pairs


class Quietly(str):
    """A slider's `on_change` that starts no rerun, and is called in the next one. Streamlit offers each alone."""

    callback: Callable[..., None]

    def __new__(cls, callback: Callable[..., None]) -> Self:
        self = super().__new__(cls, "ignore")
        self.callback = callback
        return self

    def __call__(self, *args: Any) -> None:
        self.callback(*args)


class Browser:
    def __init__(self) -> None:
        self.run = 0
        self._written: Pairs = []
        self._last_runs: LRUCache[int, int] = LRUCache(256)  # a link's hash -> the last run that it stood for
        self._overwrites: dict[str, _Overwrite] = {}
        self._crossed: set[str] = set()
        self.options: dict[str, Any] = {}  # of each control on this page
        self.sliders: dict[str, Any] = {}  # what each slider on it shows
        self.unheard: dict[str, Any] = {}  # what sliders were released at, if Streamlit has not been told since
        self.follows = False  # whether this page has asked for a frame, and so can be left to report releases

    def new_page(self) -> None:
        """The browser makes its controls anew, so each must be sent its value again."""
        self.options, self.sliders, self.unheard, self._overwrites, self.follows = {}, {}, {}, {}, False

    def new_link(self) -> Pairs:
        """Starts a run. The address if the user chose it, as with Back; nothing if it merely lags behind."""
        self.run += 1
        if _context().is_history_navigation:  # it carries no values, so what was last set may not have landed
            self._crossed |= self._overwrites.keys()
        arrived = address()
        if hash(tuple(arrived)) in self._last_runs:
            return arrived if _context().is_history_navigation else []
        self._last_runs[hash(tuple(arrived))] = 0
        return arrived

    def write_link(self, link: Pairs) -> None:
        """An address that is right may be about to change, if another link is still on its way."""
        if not link == self._written == address():
            st.query_params.from_dict({name: [value for key, value in link if key == name] for name in dict(link)})
        self.has_link(link)

    def has_link(self, link: Pairs) -> None:
        self._written, self._last_runs[hash(tuple(link))] = link, self.run

    def hold(self, key: str, value: Any, options: Any = None) -> None:
        """Make a control show this value. It is set only when it must be: an echo would fight a hand still dragging."""
        former = self.unheard.get(key, st.session_state.get(key, ...))
        if former != value or former == st.session_state.get(key):
            self.unheard.pop(key, None)
        if former != value or self.options.get(key, ...) != options or key in self._crossed:
            st.session_state[key] = value
            if key in self.options and former is not ...:
                self._overwrites[key] = _Overwrite(former, self.run, address())
            self._crossed.discard(key)
        self.options[key] = options

    def was_moved(self, key: str) -> bool:
        """For a control's callback: whether the user changed it, or the browser only repeats an overwritten value."""
        if key in self.unheard and self.unheard.pop(key) == widget_value(key):
            return False  # the state has it already
        if (overwrite := self._overwrites.get(key)) is None:
            return True
        behind = self._last_runs.get(hash(tuple(arrived := address())), 0) < overwrite.run
        if behind or arrived == overwrite.address:  # the overwrite may yet land on top of the user's value
            self._crossed.add(key)
        else:
            del self._overwrites[key]
        return not (behind and widget_value(key) == overwrite.former)


def address() -> Pairs:
    return [(name, value) for name in st.query_params for value in st.query_params.get_all(name)]


def widget_value(key: str) -> Any:
    """For callbacks. At `st.session_state[key]` Streamlit abandons one if more input has come, and never repeats it."""
    return st.session_state.to_dict().get(key)


def rerun() -> None:
    """`st.rerun` alone would send again every value that was set, and would discard a Back or a change of page."""
    _context().session_state.on_script_will_rerun(WidgetStates())  # gives way to waiting input, or marks values as sent
    st.rerun()


def _context() -> Any:
    return get_script_run_ctx()
