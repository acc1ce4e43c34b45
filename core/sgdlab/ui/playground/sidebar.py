"""The Playground's controls: nine in sight, and the rest folded away."""

from collections.abc import Iterable

import streamlit as st

from sgdlab.methods import registry
from sgdlab.problems.registry import MODELS, ModelSettings
from sgdlab.settings import SETTINGS, Method, RunSettings
from sgdlab.settings.problem import OF_THE_FILE
from sgdlab.ui import lecture, text
from sgdlab.ui.controls import control, controls, fold, owner
from sgdlab.ui.state import State

_PROBLEM = ("n", "d", "corr", "lam")
_OF_ONE_MODEL = list(dict.fromkeys(name for model in MODELS.values() for name in model.declared()))
_PENALTY = [name for name in ModelSettings.declared() if name not in ("model", *_PROBLEM, *_OF_ONE_MODEL)]
_METHOD = ("schedule", "momentum", "average_from", "sampling")
_STEPS = ("algorithm", "step_scale", "step", "batch", "momentum_form")
_OF_ONE_METHOD = tuple(name for name in Method.declared() if name not in _METHOD + _STEPS)
_DATA = (
    "classes", "support", "scatter", "positive_species", "negative_digit", "positive_digit", "standardize", "intercept",
    "holdout", "sort_rows",
)  # fmt: skip
#: What a teacher's link may offer. A file and its columns are chosen on the Data page.
OFFERED = [name for name in SETTINGS if name not in (*OF_THE_FILE, "controls", "picture", "beside", "theory_for")]


def sidebar(state: State) -> None:
    experiment = state.experiment
    with st.sidebar:
        chosen = [name for name in experiment.view.controls if name in OFFERED]
        if state.lecturing:
            _any(state, lecture.chosen(state, OFFERED, chosen or _in_a_lecture(experiment.method)))
            return
        if experiment.view.controls:
            st.subheader("Try these", anchor=False)
            _any(state, chosen)
            st.button(
                "Show all controls", key="all-controls", type="tertiary", on_click=state.update, kwargs={"controls": ()}
            )
            return
        st.subheader(f"Problem: {text.plain(text.data_name(experiment.problem))}", anchor=False)
        control(state, experiment.problem, "model")
        with st.container():  # so that the controls after these keep their places
            controls(state, experiment.problem, _OF_ONE_MODEL, hide_unused=True)
        controls(state, experiment.problem, _PROBLEM)
        st.subheader(f"Method: {text.plain(str(experiment.method.parts))}", anchor=False)
        in_sight = _in_sight(experiment.method)
        controls(state, experiment.method, in_sight)
        if (section := fold("Algorithm, step and batch", "algorithm")).open:
            with section:
                controls(state, experiment.method, [name for name in _STEPS if name not in in_sight])
                controls(state, experiment.method, [name for name in _OF_ONE_METHOD if name not in in_sight], True)
        if (section := fold("Data set and noise", "data")).open:
            with section:
                controls(state, experiment.problem, ("dataset", "noise"))
                controls(state, experiment.problem, _DATA, hide_unused=True)
        if (section := fold("Epochs, seeds and stopping", "run")).open:
            with section:
                controls(state, experiment.run, RunSettings.declared())
        if experiment.problem.model_type.convex:
            _penalty(state)


def _penalty(state: State) -> None:
    problem = state.experiment.problem
    if problem.changed().keys() & _PENALTY:  # a link that uses these opens on them
        st.session_state.setdefault("fold-penalty", True)
    if (section := fold("L1 penalty and constraint", "penalty")).open:
        with section:
            controls(state, problem, _PENALTY, hide_unused=True)


def _in_sight(method: Method) -> list[str]:
    """Whoever starts with --methods has come for their own optimisers."""
    if not method.parts.own:
        return [*(["algorithm"] if registry.OFFERED else []), *_METHOD]
    own = [name for name in ("step_scale", *method.parts.declared) if not method.declared()[name].unless(vars(method))]
    return list(dict.fromkeys(["algorithm", *own, "schedule", "average_from", "sampling"]))


def _in_a_lecture(method: Method) -> list[str]:
    """Until the teacher chooses."""
    return [*(name for name in ("step_scale", "momentum") if not method.declared()[name].unless(vars(method))), "lam"]


def _any(state: State, names: Iterable[str]) -> None:
    for name in names:
        control(state, owner(state, name), name)
