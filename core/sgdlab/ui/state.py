"""One user's settings, kept across pages and mirrored in the link.

Controls and buttons change the state in callbacks, before a page runs. The page itself only reads it.
"""

import uuid
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from sgdlab.data.dataset import Dataset
from sgdlab.engine.plan import mismatch
from sgdlab.problems.problem import Problem
from sgdlab.schema.group import Group
from sgdlab.settings import OPENING, Experiment, Method, Pin, links
from sgdlab.settings.lecture import LectureSettings
from sgdlab.ui import assets, text
from sgdlab.ui.browser import Browser, widget_value
lazy from sgdlab.data.table import Table
lazy from sgdlab.ui.data.upload import Upload


class State:
    def __init__(self) -> None:
        self.user = uuid.uuid4()
        #: Every page's settings by name. A value that does not apply just now is kept for when it does again.
        self.values: dict[str, Any] = {}
        self.pins: tuple[Pin, ...] = ()
        self.experiment = OPENING  # the values that apply, settled
        self.table: Table | None = None  # this user's file
        self.choices: dict[str, Any] = {}  # the last that were made for it
        self.upload: Upload | None = None  # a file that is to replace it
        self.ignored: list[str] = []
        self.pending: tuple[Hashable, Any] | None = None  # see work.py
        self.stopped = False  # whether the user has stopped the pending task
        self.next_turn: Callable[[], None] | None = None
        self.draw_frame: Callable[[State, Any], dict[str, Any]] | None = None  # see live.py
        self.page = ""
        self.groups: tuple[type[Group], ...] = ()  # the page's own
        self.browser = Browser()
        self.theory_repeats = False  # whether Theory raised Repeats, and so should lower it again
        self.link: links.Pairs | None = None
        self.lecture_choice: tuple[Sequence[str], list[str]] | None = None  # see lecture.py

    @property
    def lecturing(self) -> bool:
        return self.values.get("lecture", False)

    def update(self, **values: Any) -> None:
        # A user's optimiser may give a name its own meaning, so a value goes with the declaration that it was for.
        before, after = self.experiment.method.declared(), Method.group_for(self.values | values).declared()
        stale = {name for name, kind in after.items() if kind is not before.get(name)} - {"algorithm"}
        self.values = {name: value for name, value in self.values.items() if name not in stale} | values
        model = self.experiment.problem.model
        self._settle()
        if self.experiment.problem.model != model:
            self.suit_model()

    def suit_model(self) -> None:
        """Give up a schedule or sampling that the model rules out on any data. The algorithm is left alone."""
        plainest = Problem(Dataset(np.eye(2), np.arange(2)), self.experiment.problem.model)
        if (unfit := mismatch(plainest, self.experiment.method)) and "algorithm" not in unfit.remedy:
            self.update(**unfit.remedy)
            self.suit_model()

    def load(self, experiment: Experiment) -> None:
        """Replace the whole experiment. Other pages' settings stay."""
        self.values |= experiment.values()
        self.pin(experiment.pins)

    def pin(self, pins: tuple[Pin, ...]) -> None:
        self.pins = pins
        self._settle()

    def group[G: Group](self, group: type[G]) -> G:
        """A page's own settings."""
        return group.settle(self.values)[0]

    def make_link(self) -> links.Pairs:
        self.link = links.to_pairs(self.experiment, *map(self.group, self.groups))
        return self.link

    def _settle(self) -> None:
        self.experiment = Experiment.settle(self.values, self.pins)[0]
        self.pins, self.ignored = self.experiment.pins, []


def current() -> State:
    if (state := widget_value("state")) is None:
        state = st.session_state["state"] = State()
    return state


def open_page(title: str, *groups: type[Group]) -> State:
    """Start a page: read the link if it is new, then make the link for the whole state, with the page's own groups."""
    state, groups = current(), (*groups, LectureSettings)
    if title != state.page:
        state.page, state.groups, state.draw_frame = title, groups, None
        state.browser.new_page()
    arrived = state.browser.new_link()
    if state.link is None or (arrived and arrived != state.link):
        link = links.from_pairs(arrived, groups)
        own = {name: kind.default for group in groups for name, kind in group.declared().items()}
        state.values |= own | link.page_values
        state.load(link.experiment)
        if not any(name in Method.declared() for name, _ in arrived) and "model" in dict(arrived):
            state.suit_model()  # the opening method was not chosen for it
        state.ignored = link.ignored
    state.make_link()
    st.set_page_config(f"{title} · SGD Lab", assets.ICON, layout="wide")
    text.warn(state.ignored, "**Ignored:**")
    return state


def close_page() -> None:
    """The link is written last, because changing the address holds up the browser's drawing."""
    state = current()
    if state.link:
        state.browser.write_link(state.link)


def go_to(page: str, change: Callable[[State], None] = lambda _: None) -> None:
    """Change the state and open another page, such as "playground". Call it from a page, not from a callback."""
    change(current())
    st.switch_page(f"pages/{page}.py")
