"""Keeps a page in step with the file that `--methods` names."""

import dataclasses

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.methods.registry import OFFERED
from sgdlab.settings import Method
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.settings.methods_file import MethodsFile
from sgdlab.settings.sweep import SweepSettings
from sgdlab.ui import text
from sgdlab.ui.state import State

_SECONDS_BETWEEN_LOOKS = 1


def attend(state: State) -> None:
    if (file := MethodsFile.current) is None:
        return
    version = file.refresh()
    methods = [pin.method for pin in state.experiment.compared]
    if any(method.parts.own and method.algorithm is not OFFERED.get(method.algorithm.key) for method in methods):
        pins = [dataclasses.replace(pin, method=new) for pin in state.pins if (new := _renewed(pin.method))]
        method = _renewed(state.experiment.method) or Method(next(iter(OFFERED), "sgd"))
        state.update(**method.values())
        state.pin(tuple(pins))
    _forget_what_has_gone(state)
    kept = " The optimisers of its last good version are still in use." if OFFERED else ""
    text.warn([file.error + kept] if file.error else [], as_written=True)
    _watch(file, version)


@st.fragment(run_every=_SECONDS_BETWEEN_LOOKS)
def _watch(file: MethodsFile, shown: int) -> None:
    if file.refresh() != shown:
        st.rerun()


def _forget_what_has_gone(state: State) -> None:
    """Other pages' settings may name an optimiser, or a setting of one."""
    kinds = {**LandscapeSettings.declared(), **SweepSettings.declared()}
    for name in kinds.keys() & state.values.keys():
        try:
            kinds[name].check(name, state.values[name])
        except InputError:
            del state.values[name]


def _renewed(method: Method) -> Method | None:
    """As the file now has it, if it still does. Settings that the user changed stay, and the rest follow the file."""
    if not method.parts.own:
        return method
    if (algorithm := OFFERED.get(method.algorithm.key)) is None:
        return None
    renewed = Method(algorithm)
    for name, value in method.changed().items():
        try:
            renewed = renewed.replace(**{name: value} if name != "algorithm" else {})
        except InputError:  # it has gone, or is now of another kind
            continue
    return renewed
