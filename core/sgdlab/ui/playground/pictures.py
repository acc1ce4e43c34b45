"""The fold of further pictures, and a method's code. Nothing is worked out while they are closed."""

import functools
from collections.abc import Sequence

import streamlit as st

from sgdlab.engine.plan import Plan
from sgdlab.errors import InputError
from sgdlab.present import source
from sgdlab.present.charts.curves import Series, series_of
from sgdlab.present.charts.results import charts_of_drawing
from sgdlab.settings.run import PICTURE_LABELS
from sgdlab.studies.comparison import Comparison
from sgdlab.ui import chart, figures, scrubber, text
from sgdlab.ui.browser import widget_value
from sgdlab.ui.cache import CACHE
from sgdlab.ui.controls import fold, menu
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State
from sgdlab.ui.work import finish_in_queue, source_of
lazy from sgdlab.present import pictures


def is_shown(state: State) -> bool:
    linked = state.experiment.view.picture != "none"
    return bool(st.session_state.get("fold-pictures", linked) or st.session_state.get("fold-code"))


def more_pictures(state: State, comparison: Comparison) -> None:
    if not (section := fold("More pictures", "pictures", comparison.view.picture != "none")).open:
        return
    with section:
        offered = pictures.offered(comparison.problem)
        name = comparison.view.picture if comparison.view.picture in offered else offered[0]
        with st.container(horizontal=True, vertical_alignment="center"):
            _choose(state, "picture", {one: PICTURE_LABELS[one] for one in offered}, name)
            ran = [
                one for one in zip(comparison.experiment.colours, comparison.outcomes, strict=True) if one[1].repeats
            ]
            pins = {colour: f"Beside: {outcome.label}" for colour, outcome in ran[1:]}
            if pictures.PICTURES[name].paired and len(pins) > 1:
                _choose(state, "beside", pins, comparison.view.beside, box=True)
        with st.container(key="picture-drawn"):
            try:
                _show(state, comparison, name)
            except InputError as error:
                text.error(error)


def theory_choice(state: State) -> None:
    """Whose theorems are drawn."""
    if state.experiment.view.theory and state.pins:
        pins = {colour: f"For {pin.label}" for colour, pin in state.experiment.pins_by_colour.items()}
        _choose(state, "theory_for", {0: "For the current method"} | pins, state.experiment.view.theory_for, box=True)


def method_code(plan: Plan | None) -> None:
    if plan is None or source.generator_of(plan) is None:
        return
    if plan.method.parts.own:
        st.code(source.own_source(plan), language="python")
    elif (section := fold("Its code, to start your own from", "code")).open:
        section.code(source.to_copy(plan), language="python")
        section.markdown("Save it as `mine.py`, change it, and run `sgdlab --methods mine.py`.")


def _choose[T](state: State, name: str, labels: dict[T, str], chosen: object, box: bool = False) -> None:
    """The widget holds labels, so that it is sent anew when one changes. Two pins may share theirs."""
    options = {f"{place}. {label}": value for place, (value, label) in enumerate(labels.items())}
    shown = next((option for option, value in options.items() if value == chosen), next(iter(options)))
    state.browser.hold(name, shown, options)

    def changed() -> None:
        if state.browser.was_moved(name) and widget_value(name) in options:
            state.update(**{name: options[widget_value(name)]})

    label = state.experiment.view.declared()[name].label
    widget = (
        functools.partial(st.selectbox, index=list(options).index(shown), width=230)
        if box
        else functools.partial(st.pills, default=shown, required=True)
    )
    widget(
        label, list(options), key=name, on_change=changed, label_visibility="collapsed",
        format_func=lambda option: option.partition(" ")[2],
    )  # fmt: skip


def _show(state: State, comparison: Comparison, name: str) -> None:
    series = pictures.chosen(name, series_of(comparison), comparison.view.beside)
    if state.pending or not series:
        st.html(text.sentences(["It is drawn once the runs have ended." if series else "No method can run."]))
        return
    rows, caption, ticks = drawing = _drawing(state, comparison, name, series)
    stamp = state.experiment.stamp
    st.html(text.sentences([caption]))
    if ticks:
        scrubber.scrub(rows, ticks, f"film-{name}", "Epoch", len(ticks) - 1, stamp=stamp, height=360, plays=True)
    for place, row in enumerate(() if ticks else rows):
        chart.show(row, f"picture-{name}-{place}", stamp, height=240 if place else 320)
    if (section := menu(figures.TITLE, "picture")).open:
        with section:
            figures.downloads(state, charts_of_drawing(drawing, stamp), "picture", "Epoch" if ticks else "")


def _drawing(state: State, comparison: Comparison, name: str, series: Sequence[Series]) -> pictures.Drawing:
    view = comparison.view
    shown = tuple((one.label, one.colour, one.repeats.method) for one in series)
    key = (*source_of(state).key, ("picture", name, shown, state.experiment.run, view.x_axis, view.log_x, view.summary))
    if (drawing := CACHE.get(key)) is None:
        LIMITS.check_task(task := pictures.drawing(name, comparison.problem, series, view), "n or d")
        made = finish_in_queue(state, "Drawing", task)
        drawing = CACHE(key, lambda: made, lambda _: pictures.DRAWING_BYTES)
    return drawing
