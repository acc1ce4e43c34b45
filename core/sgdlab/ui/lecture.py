"""Lecture mode: the switch, the few controls that it leaves, and a code that opens the same view."""

import dataclasses
import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

import streamlit as st
lazy import segno

from sgdlab.present.charts.projected import TYPE
from sgdlab.settings import SETTINGS, links
from sgdlab.settings.lecture import LectureSettings
from sgdlab.ui import text
from sgdlab.ui.browser import widget_value
from sgdlab.ui.controls import control, fold
from sgdlab.ui.state import State


def chosen(state: State, offered: Sequence[str], usual: Sequence[str]) -> list[str]:
    """The controls that a page shows in a lecture: those of `offered` that the teacher chose, or else `usual`."""
    names = [name for name in state.group(LectureSettings).lecture_controls if name in offered] or list(usual)
    state.lecture_choice = offered, names
    return names


def attend(state: State) -> None:
    """Ends every page's sidebar."""
    choice, state.lecture_choice = state.lecture_choice, None
    with st.sidebar:
        with st.container(key="lecture-parts"):
            if state.lecturing:
                st.html(
                    f"<style>html {{ font-size: {TYPE * st.get_option('theme.baseFontSize')}px !important }}</style>"
                )
                _invite(state, [name for name in choice[1] if name in SETTINGS] if choice else [])
                if choice:
                    _choose(state, *choice)
        control(state, state.group(LectureSettings), "lecture")


def is_local(url: str) -> bool:
    """Whether this address means, on each machine, that machine itself."""
    host = urlsplit(url).hostname or "localhost"
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _invite(state: State, controls: list[str]) -> None:
    """The hall gets the same controls, in type of the usual size."""
    experiment, url = state.experiment, st.context.url or ""
    if controls and state.page == "Playground":
        experiment = dataclasses.replace(experiment, view=experiment.view.replace(controls=controls))
    own = [state.group(group) for group in state.groups if group is not LectureSettings]
    try:
        code = segno.make_qr(f"{url}?{links.to_query(experiment, *own)}", error="L")
    except segno.DataOverflowError:
        st.warning("This view's link is too long for a code. Remove some pins, or send the link from Share.")
        return
    picture = f'<img src="{code.png_data_uri(scale=8)}" alt="A QR code that opens this view">'
    st.html(
        f'<button class="lab-code" popovertarget="lab-code" title="Fill the screen">{picture}</button>'
        f'<div class="lab-code" id="lab-code" popover>{picture}</div>'
        + text.small_print("The code names your file, but does not carry it." * (experiment.problem.dataset == "file"))
    )
    if is_local(url):
        st.warning(
            "Only this machine can reach this address, so the code will not work for the hall. Start with "
            "`--server.address 0.0.0.0`, and open the page by this machine's address on the network."
        )


def _choose(state: State, offered: Sequence[str], names: list[str]) -> None:
    def changed() -> None:
        if state.browser.was_moved(key):
            elsewhere = [name for name in state.group(LectureSettings).lecture_controls if name not in offered]
            state.update(lecture_controls=(*elsewhere, *widget_value(key)))

    if (section := fold("Choose the controls", "lecture")).open:
        kind = text.DECLARED[key := "lecture_controls"]
        state.browser.hold(key, names)
        section.multiselect(
            kind.label, offered, names, lambda name: text.DECLARED[name].label, key=key, help=kind.help,
            on_change=changed,
        )  # fmt: skip
