"""Controls, derived from the declarations of the settings. A control's key is its setting's name."""

import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.schema.group import Group
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Setting, Text, Values
from sgdlab.ui.browser import Quietly, widget_value
from sgdlab.ui.state import State
from sgdlab.ui.text import DECLARED, plain
from sgdlab.ui.work import source_of

_THEORY_REPEATS = 20


def controls(state: State, group: Group, names: Iterable[str], hide_unused: bool = False, **look: Any) -> None:
    """A control for each name. One that does not apply is disabled and says why, or is left out with `hide_unused`."""
    for name in names:
        if not (hide_unused and group.declared()[name].unless(vars(group))):
            control(state, group, name, **look)


def control(state: State, group: Group, name: str, **look: Any) -> None:
    """`group` holds the settled values; `look` goes to the widget."""
    kind, values = group.declared()[name], vars(group)
    reason, value = kind.unless(values), values[name]
    label = plain(kind.label) + (" · not used" if reason else "")
    help_text = plain(f"Not used here: {reason}." if reason else kind.help)
    common = {"label": label, "key": name, "help": help_text, "disabled": bool(reason), "on_change": _changed, **look}
    common["args"] = (state, name, kind)
    if isinstance(kind, Choice):
        _choose(state, kind, kind.write(value), values, common)
    elif isinstance(kind, Number):
        _number(state, kind, value, _lam_landmarks(state, values) if name == "lam" else {}, common)
    elif isinstance(kind, Flag) and kind.none:
        options = {kind.none.capitalize(): None, "On": True, "Off": False}
        label = next(label for label, option in options.items() if option is value)
        st.segmented_control(
            options=list(options), default=label, required=True, **_holding(state, label, common, options=options)
        )
    elif isinstance(kind, Flag):
        st.toggle(value=value, **_holding(state, value, common))
    elif isinstance(kind, Text):
        st.text_input(value=value, max_chars=kind.longest, **_holding(state, value, common))
    elif isinstance(kind, Names):
        labels = {option: str(label) for option, label in (kind.options or {}).items()}
        st.multiselect(
            options=list(labels),
            default=list(value),
            format_func=labels.__getitem__,
            **_holding(state, list(value), common),
        )


def fold(label: str, key: str, expanded: bool = False) -> Any:
    """An expander whose contents need only be built when `.open`: closed controls then cost nothing."""
    return st.expander(label, expanded, key=f"fold-{key}", on_change="rerun")


def menu(label: str, key: str, **look: Any) -> Any:
    """A popover, lazy like `fold`."""
    return st.popover(label, key=f"menu-{key}", on_change="rerun", **look)


def owner(state: State, name: str) -> Group:
    """The settled group of the experiment that holds this setting."""
    experiment = state.experiment
    return next(g for g in (experiment.problem, experiment.method, experiment.run, experiment.view) if name in vars(g))


@functools.lru_cache(maxsize=1024)
def applicability(group: Group) -> int:
    """A hash of what a group's controls show besides their values: why each is not used, and which options it has."""
    values = vars(group)
    return hash(tuple(
        kind.unless(values) or (isinstance(kind, Choice) and tuple(kind.refuses(values, one) for one in kind.options))
        for kind in group.declared().values()
    ))  # fmt: skip


def catch_up(state: State) -> None:
    """A callback. To Streamlit, a slider that went away unheard and came back has not moved."""
    for name in list(state.browser.unheard):
        _changed(state, name, declared(state, name))


def declared(state: State, name: str) -> Setting:
    return state.experiment.method.declared().get(name) or DECLARED[name]


def _choose(state: State, kind: Choice, value: str, values: Values, common: dict[str, Any]) -> None:
    labels = {option: str(label) for option, label in kind.options.items() if not kind.refuses(values, option)}
    if len(labels) == 1 and not common["disabled"]:
        reason = next(filter(None, (kind.refuses(values, option) for option in kind.options)), "there is no other")
        common |= {"disabled": True, "help": plain(f"Not used here: {reason}.")}
    options: dict[str, Any] = {"options": list(labels), "format_func": labels.__getitem__}
    if len(kind.options) == 2 and sum(map(len, labels.values())) < 24:
        st.segmented_control(
            default=value, required=True, **options, **_holding(state, value, {"width": "stretch", **common})
        )
    else:
        st.selectbox(index=list(labels).index(value), **options, **_holding(state, value, common, options=list(labels)))


def _number(state: State, kind: Number, value: Any, landmarks: Mapping[str, float], common: dict[str, Any]) -> None:
    cast = int if kind.integer else float
    if kind.slides and state.browser.follows:
        common["on_change"] = Quietly(common["on_change"])
    if kind.ticks:
        ticks = _ticks(kind, value, landmarks)
        label = next(label for label, tick in ticks.items() if tick == value)
        state.browser.sliders[common["key"]] = label
        st.select_slider(options=list(ticks), value=label, **_holding(state, label, common, options=ticks))
    elif kind.step:
        digits = max(0, *(len(f"{number:.10f}".rstrip("0").partition(".")[2]) for number in (kind.step, value)))
        high = max(value, kind.step * int(kind.high / kind.step + 1e-9))
        span: dict[str, Any] = {
            "min_value": cast(kind.low),
            "max_value": cast(round(high, 10)),
            "step": cast(kind.step),
        }
        state.browser.sliders[common["key"]] = value
        st.slider(
            value=value, format="%d" if kind.integer else f"%.{digits}f", **span, **_holding(state, value, common)
        )
    else:
        look: dict[str, Any] = {"step": 1} if kind.integer else {"format": "%g", "step": 0.01}
        empty: dict[str, Any] = {"value": None, "placeholder": kind.none} if kind.none else {"value": value}
        span = {"min_value": cast(kind.low), "max_value": cast(kind.high)}
        st.number_input(**span, **look, **empty, **_holding(state, value, common))


def _lam_landmarks(state: State, values: Values) -> dict[str, float]:
    """The two classic choices of λ, at their places on its scale."""
    try:
        n = values["n"] if values["dataset"] == "simulated" else source_of(state).problem.n
    except InputError:  # the page says why
        return {}
    return {"1/√n": 1 / math.sqrt(n), "1/n": 1 / n}


def _ticks(kind: Number, value: Any, landmarks: Mapping[str, float]) -> dict[str, Any]:
    """Label -> value, in order. A value from a link joins the ticks; None sits at its landmark, else at the start."""
    named = ({kind.none: None} if kind.none else {}) | {symbol: symbol for symbol in kind.symbols}
    places = {f"{tick:,.12g}": tick for tick in (*kind.ticks, value) if tick not in named.values()}
    places |= dict.fromkeys(named, -1.0) | dict(landmarks)
    return {label: named.get(label, places[label]) for label in sorted(places, key=places.__getitem__)}


def _holding(state: State, shown: Any, common: dict[str, Any], options: Any = None) -> dict[str, Any]:
    state.browser.hold(common["key"], shown, options)
    return common


def _changed(state: State, name: str, kind: Setting) -> None:
    if not state.browser.was_moved(name):
        return
    shown, options = widget_value(name), state.browser.options.get(name)
    try:
        state.update(**{name: kind.check(name, options.get(shown, shown) if isinstance(options, dict) else shown)})
    except InputError as error:  # a typed number; the control goes back to its last good value
        state.ignored = [str(error)]
    if name == "theory":
        _repeat_for_theory(state, shown)


def _repeat_for_theory(state: State, on: bool) -> None:
    """Theorems speak of means over seeds. A number of repeats that the user chose is left alone."""
    repeats = state.experiment.run.repeats
    if on and repeats == 1:
        state.update(repeats=_THEORY_REPEATS)
    elif not on and state.theory_repeats and repeats == _THEORY_REPEATS:
        state.update(repeats=1)
    state.theory_repeats = on and repeats == 1
