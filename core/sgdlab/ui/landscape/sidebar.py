"""The Landscape page's controls: the surface and the race in sight, and the rest folded away."""

import re

import streamlit as st

from sgdlab.present.charts.landscape import inspected
from sgdlab.settings.landscape import RACERS, LandscapeSettings, label_of
from sgdlab.ui import lecture, text
from sgdlab.ui.browser import widget_value
from sgdlab.ui.controls import control, controls, fold
from sgdlab.ui.state import State, current

_OF_THE_SURFACE = ("formula", "reach", "condition", "rotation", "close_up", "plane", "across", "up")
_OF_THE_METHOD = ("schedule", "step_scale", "momentum", "average_from")
_OF_THE_RACE = ("racers", "race_scale", "race_momentum", "gradient_noise")


def sidebar(state: State, settings: LandscapeSettings) -> None:
    with st.sidebar:
        if state.lecturing:
            _chosen(state, settings)
            return
        st.subheader("Function", anchor=False)
        control(state, settings, "surface", on_change=_new_surface)
        controls(state, settings, _OF_THE_SURFACE, hide_unused=True)
        if settings.surface == "problem":
            st.subheader("Current method", anchor=False)
            controls(state, state.experiment.method, _OF_THE_METHOD)
            control(state, settings, "curve")
            st.html(text.small_print("The problem, the pinned methods and the rest are set in the Playground."))
            return
        st.subheader("Race", anchor=False)
        controls(state, settings, (*_OF_THE_RACE, "curve"))
        if set(settings.racers) - RACERS.keys():
            st.html(text.small_print("Your optimiser has the settings that it has in the Playground."))
        if (section := fold("Start and goal", "start")).open:
            with section:
                controls(state, settings, ("start_x", "start_y", "goal"))
        if (section := fold("Constraint", "set", settings.race_constraint != "none")).open:
            with section:
                controls(state, settings, ("race_constraint", "race_radius"))
        if (section := fold("Steps and stopping", "steps")).open:
            with section:
                controls(
                    state, settings, ("race_step", "race_bisections", "race_steps", "stop_gradient", "stop_change")
                )
                control(state, state.experiment.run, "seed")


def _chosen(state: State, settings: LandscapeSettings) -> None:
    on_data = settings.surface == "problem"
    steps = _OF_THE_METHOD if on_data else _OF_THE_RACE
    for name in lecture.chosen(state, ("surface", *_OF_THE_SURFACE, *steps), ("surface", *steps[1:3])):
        if name == "surface":
            control(state, settings, name, on_change=_new_surface)
        else:
            control(state, state.experiment.method if name in _OF_THE_METHOD else settings, name)


def follow_inspected(state: State) -> None:
    """`inspect` is a place, so it moves with its method when others come and go. Call it before the link is made."""
    settings = state.group(LandscapeSettings)
    before, now = st.session_state.get("entrants"), _entrants(state, settings)
    st.session_state["entrants"] = now
    if before and before != now:
        method = before[inspected(settings, len(before))]
        state.update(inspect=now.index(method) + 1 if method in now else 1)


def _entrants(state: State, settings: LandscapeSettings) -> list[object]:
    """What tells the methods apart for as long as they exist: a pin's colour, or a racer's name."""
    return [*(state.experiment.colours if settings.surface == "problem" else settings.racers)]


def toolbar(state: State, settings: LandscapeSettings) -> None:
    st.session_state["entrants"] = _entrants(state, settings)  # a link may have brought others
    on_data = settings.surface == "problem"
    labels = [pin.label for pin in state.experiment.compared] if on_data else list(map(label_of, settings.racers))
    choices = {f"{place}. {label}": place for place, label in enumerate(labels, 1)}
    if choices:
        shown = list(choices)[inspected(settings, len(choices))]
        if st.session_state.get("inspect") != shown:
            st.session_state["inspect"] = shown
    with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
        # Streamlit has no label beside a box, and hides the help along with the label.
        st.markdown("Inspect", help="The method whose step is drawn, and listed in the iteration table.")
        st.selectbox(
            "Inspect", choices, key="inspect", format_func=lambda choice: re.sub(r"^\d+\. ", "", choice),
            label_visibility="collapsed", width=250 if on_data else 160,
            on_change=lambda: state.update(inspect=choices.get(widget_value("inspect"), 1)),
        )  # fmt: skip
    control(state, settings, "three_d")


def _new_surface(*_: object) -> None:
    """A start, a step or a goal chosen for one surface means nothing on the next."""
    current().update(surface=widget_value("surface"), start_x=None, start_y=None, race_step=None, goal="minimise")
