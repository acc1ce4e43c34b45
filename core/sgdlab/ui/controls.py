"""Controls, derived from the declarations of the settings. A control's key is its setting's name."""

import functools
from collections.abc import Container, Iterable
from typing import Any

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.schema.group import Group
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Setting, Text, Values
from sgdlab.ui.browser import Quietly, widget_value
from sgdlab.ui.landmarks import Landmark, Landmarks, landmarks
from sgdlab.ui.state import State
from sgdlab.ui.text import DECLARED, plain

_THEORY_REPEATS = 20


def controls(state: State, group: Group, names: Iterable[str], hide_unused: bool = False, **look: Any) -> None:
    """A control for each name. One that does not apply is disabled and says why, or is left out with `hide_unused`."""
    for name in names:
        if not (hide_unused and group.declared()[name].unless(vars(group))):
            control(state, group, name, **look)


def control(state: State, group: Group, name: str, without: Container[str] = (), **look: Any) -> None:
    """`group` holds the settled values; `without` has options not to offer; `look` goes to the widget."""
    kind, values = group.declared()[name], vars(group)
    reason, value = kind.unless(values), values[name]
    label = plain(kind.label) + (" · not used" if reason else "")
    help_text = plain(f"Not used here: {reason}." if reason else kind.help)
    common = {"label": label, "key": name, "help": help_text, "disabled": bool(reason), "on_change": _changed, **look}
    common["args"] = (state, name, kind)
    if isinstance(kind, Choice):
        _choose(state, kind, kind.write(value), values, without, common)
    elif isinstance(kind, Number):
        _number(state, kind, value, {} if reason else landmarks(state, name), common)
    elif isinstance(kind, Flag) and kind.none:
        options = {kind.none.capitalize(): None, "On": True, "Off": False}
        label = next(label for label, option in options.items() if option is value)
        st.segmented_control(
            options=list(options), default=label, required=True, **_holding(state, label, common, options=options)
        )
    elif isinstance(kind, Flag):
        st.toggle(value=value, **_holding(state, value, common))
    elif isinstance(kind, Text):
        st.text_input(value=kind.write(value), max_chars=kind.longest, **_holding(state, kind.write(value), common))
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
    # Streamlit makes a fold anew when its own `expanded` changes, so this one only sets how it begins.
    st.session_state.setdefault(f"fold-{key}", expanded)
    return st.expander(label, key=f"fold-{key}", on_change="rerun")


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


def _labels(kind: Choice) -> dict[str, str]:
    """A select box has no headings, so options that come in families are listed together, each with its family."""
    families = {option: getattr(entry, "family", "") for option, entry in kind.options.items()}
    order = list(families.values())
    return {
        option: " · ".join(filter(None, [str(kind.options[option]), families[option].lower()]))
        for option in sorted(families, key=lambda option: order.index(families[option]))
    }


def _choose(
    state: State, kind: Choice, value: str, values: Values, without: Container[str], common: dict[str, Any]
) -> None:
    labels = {
        option: label
        for option, label in _labels(kind).items()
        if option == value or not (option in without or kind.refuses(values, option))
    }
    if len(labels) == 1 and not common["disabled"]:
        reason = next(filter(None, (kind.refuses(values, option) for option in kind.options)), "there is no other")
        common |= {"disabled": True, "help": plain(f"Not used here: {reason}.")}
    if len(kind.options) == 2 and sum(map(len, labels.values())) < 24:
        st.segmented_control(
            options=list(labels), format_func=lambda option: plain(labels[option]), default=value, required=True,
            **_holding(state, value, {"width": "stretch", **common}),
        )  # fmt: skip
    else:
        st.selectbox(
            options=list(labels), format_func=labels.__getitem__, index=list(labels).index(value),
            **_holding(state, value, common, options=list(labels)),
        )  # fmt: skip


def _number(state: State, kind: Number, value: Any, marks: Landmarks, common: dict[str, Any]) -> None:
    cast = int if kind.integer else float
    if kind.slides and state.browser.follows:
        common["on_change"] = Quietly(common["on_change"])
    if kind.ticks:
        ticks = _ticks(kind, value, marks)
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


def _ticks(kind: Number, value: Any, marks: Landmarks) -> dict[str, Any]:
    """Label -> value, in order. A value from a link joins the ticks; a word with no landmark goes at the start."""
    named = dict(marks)
    for label, word in ({kind.none: None} if kind.none else {}).items() | {(symbol, symbol) for symbol in kind.symbols}:
        if word not in (mark.value for mark in named.values()):
            named[label] = Landmark(-1.0, word)
    taken = [mark.value for mark in named.values()]
    ticks = {f"{tick:,.12g}": Landmark(tick, tick) for tick in (*kind.ticks, value) if tick not in taken} | named
    return {label: ticks[label].value for label in sorted(ticks, key=lambda label: (ticks[label].place, label))}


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
