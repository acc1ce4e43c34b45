"""The row above the charts: what they show, and the pinned methods."""

import dataclasses

import streamlit as st

from sgdlab.problems.metrics import METRICS
from sgdlab.problems.needs import unmet
from sgdlab.settings import Pin
from sgdlab.settings.experiment import MOST_PINS, PIN_NAME
from sgdlab.studies.comparison import Comparison, shown
from sgdlab.ui.browser import widget_value
from sgdlab.ui.controls import controls, menu
from sgdlab.ui.playground import pictures, tuning
from sgdlab.ui.playground.sharing import sharing
from sgdlab.ui.state import State


def toolbar(state: State, comparison: Comparison | None) -> None:
    view, convex = state.experiment.view, state.experiment.problem.model_type.convex
    if state.lecturing or not view.controls:  # a class sees only the controls that its teacher chose
        _pin_button(state)
        if (pins := menu(f"Pins ({len(state.pins)})", "pins", disabled=not state.pins)).open:
            with pins:
                _pins(state)
    if state.lecturing:
        return
    if not view.controls:
        tuning.button(state)
        if (axes := menu("Metrics and axes", "axes")).open:
            with axes:
                _metrics(state, comparison)
                controls(state, view, ("x_axis", "summary", *["accuracy"] * convex, "slopes", "raw"))
        controls(state, view, ("log_x", "show_steps", *["theory"] * (convex or view.theory)))
        pictures.theory_choice(state)
    sharing(state, comparison)


def why_not_pin(state: State) -> str:
    if any(pin.method == state.experiment.method for pin in state.pins):
        return "This method is pinned already. Change a control to compare another with it."
    return f"{MOST_PINS} methods are pinned, which is the most. Remove one first." * (len(state.pins) == MOST_PINS)


def _metrics(state: State, comparison: Comparison | None) -> None:
    """Each list has what the problem can measure, and names what is drawn in place of a gap that it lacks."""
    experiment = state.experiment
    view = experiment.view if experiment.problem.model_type.convex else shown(experiment.view, experiment.problem.model)
    lacking = [name for name, metric in METRICS.items() if comparison and unmet(comparison.problem, metric.needs)]
    controls(state, view, ("left", "right"), without=lacking)


def _pin_button(state: State) -> None:
    reason = why_not_pin(state)
    st.button(
        "Pin this method", key="pin", type="primary", disabled=bool(reason),
        help=reason or "Keep this method on the charts, then change the controls to compare.",
        on_click=lambda: state.pin((*state.pins, Pin(state.experiment.method))[:MOST_PINS]),
    )  # fmt: skip


def _pins(state: State) -> None:
    """A pin is known by its colour, which outlasts a new name and the removal of others."""
    for place, (colour, pin) in enumerate(state.experiment.pins_by_colour.items(), 1):
        key = f"pin-name-{colour - 1}"
        if st.session_state.get(key) != pin.name:
            st.session_state[key] = pin.name
        with st.container(horizontal=True, vertical_alignment="center", width=520):
            st.text_input(
                f"Name of pin {place}", pin.name, key=key, placeholder=pin.method.label, max_chars=PIN_NAME.longest,
                label_visibility="collapsed", on_change=_rename, args=(state, colour, key),
            )  # fmt: skip
            st.button(
                "Use", key=f"pin-use-{colour - 1}", help="Set the controls to this method.",
                on_click=state.update, kwargs=pin.method.values(),
            )  # fmt: skip
            st.button("Remove", key=f"pin-remove-{colour - 1}", on_click=_remove, args=(state, colour))


def _rename(state: State, colour: int, key: str) -> None:
    name, pins = widget_value(key).strip()[: PIN_NAME.longest], state.experiment.pins_by_colour.values()
    state.pin(tuple(dataclasses.replace(pin, name=name) if pin.colour == colour else pin for pin in pins))


def _remove(state: State, colour: int) -> None:
    state.pin(tuple(pin for pin in state.experiment.pins_by_colour.values() if pin.colour != colour))
    st.session_state["menu-pins"] = bool(state.pins)  # with a new count in its label, the menu would start closed
