"""What to sweep, and the method and problem that it is swept on."""

from collections.abc import Callable

import streamlit as st

from sgdlab.present.sweep_report import value_text
from sgdlab.settings import ProblemSettings
from sgdlab.settings.problem import OF_THE_FILE
from sgdlab.settings.sweep import CHOICES, SWEEPABLE, SweepSettings, usual_range, written_options
from sgdlab.ui.browser import widget_value
from sgdlab.ui.controls import control, controls, fold, menu
from sgdlab.ui.state import State
from sgdlab.ui.tune.choices import afresh, obstacle, scores

_METHOD = ("algorithm", "schedule", "average_from", "momentum")
_PROBLEM = [name for name in ProblemSettings.declared() if name not in OF_THE_FILE]


def sidebar(state: State, settings: SweepSettings) -> None:
    experiment, swept = state.experiment, set(settings.names.values())
    if swept & {"step", "step_scale"}:
        swept |= {"step", "step_scale"}
    with st.sidebar:
        for axis in ("sweep_x", "sweep_y"):
            _setting(state, settings, axis)
        if (section := menu("Ranges", "ranges", width="stretch")).open:
            with section:
                for axis, name in settings.names.items():
                    (_options if name in CHOICES else _range)(state, settings, axis, name)
        _select(settings, "sweep_score", scores(experiment), lambda score: state.update(sweep_score=score))
        if settings.sweep_score == "cost":
            control(state, experiment.view, "accuracy")
        if settings.sweep_score == "holdout_loss" and "holdout" not in swept:
            controls(state, experiment.problem, ["holdout"], hide_unused=True)
            swept.add("holdout")
        control(state, experiment.run, "repeats")
        controls(state, experiment.method, [name for name in _METHOD if name not in swept], hide_unused=True)
        folded = [
            (
                "More of the method",
                experiment.method,
                [name for name in experiment.method.declared() if name not in _METHOD],
            ),
            ("Problem", experiment.problem, _PROBLEM),
            ("Epochs and stopping", experiment.run, ["epochs", "seed", "tol_grad", "tol_change"]),
        ]
        for place, (label, group, names) in enumerate(folded):
            if (section := fold(label, f"tune-{place}")).open:
                with section:
                    controls(state, group, [name for name in names if name not in swept], hide_unused=True)


def _setting(state: State, settings: SweepSettings, axis: str) -> None:
    """Offers only what this method and problem have. A new choice starts from its own usual range."""
    kind, others = settings.declared()[axis], [name for own, name in settings.names.items() if own != axis]
    labels = {
        name: label
        for name, label in kind.options.items()  # type: ignore[attr-defined]
        if name == "none" or not (obstacle(name, state.experiment, others) or kind.conflict(vars(settings), name))
    }
    _select(settings, axis, labels, lambda name: state.update(**settings.values() | afresh(axis, name)))


def _select(settings: SweepSettings, key: str, labels: dict[str, str], chosen: Callable[[str], None]) -> None:
    kind, st.session_state[key] = settings.declared()[key], getattr(settings, key)
    st.selectbox(
        kind.label, list(labels), format_func=labels.__getitem__, key=key, help=kind.help,
        on_change=lambda: chosen(widget_value(key)),
    )  # fmt: skip


def _options(state: State, settings: SweepSettings, axis: str, name: str) -> None:
    options, key = written_options(name), f"{axis}_options"
    st.session_state[key] = [text for text in getattr(settings, key) if text in options]
    st.multiselect(
        SWEEPABLE[name].label, list(options), format_func=lambda text: value_text(name, options[text]), key=key,
        placeholder="All", on_change=lambda: state.update(**{key: tuple(widget_value(key))}),
    )  # fmt: skip


def _range(state: State, settings: SweepSettings, axis: str, name: str) -> None:
    low, high, count = usual_range(name)
    st.markdown(f"**{SWEEPABLE[name].label}**: usually {count} values from {low:g} to {high:g}.")
    with st.container(horizontal=True):
        controls(state, settings, [f"{axis}_{part}" for part in ("from", "to", "count", "spacing")], width=145)
