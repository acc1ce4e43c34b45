"""Saving a page's charts for a slide or a paper."""

import functools
from typing import Any

import streamlit as st

from sgdlab.present.charts.results import Charts
from sgdlab.present.exports import figures
from sgdlab.settings.figure import FIGURE_TYPES, FigureSettings
from sgdlab.ui.state import State
from sgdlab.ui.work import call_in_queue

TITLE = "Figure for a slide or a paper"
_ANIMATION_BYTES = 10**8  # it takes about as long as reading a file of this size


def downloads(state: State, charts: Charts | None, name: str, unit: str = "") -> None:
    """A file is drawn only on a click. With a `unit` of time, the charts can be saved as an animation too."""
    preset, stamp = FigureSettings.declared().values()
    options: Any = preset.options  # type: ignore[attr-defined]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.segmented_control(
            preset.label, list(options), format_func=options.get, default=preset.default, required=True,
            key=f"figure-{name}-preset", persist_state="session",
        )  # fmt: skip
        stamped = st.toggle(stamp.label, stamp.default, key=f"figure-{name}-stamp", persist_state="session")
    settings = FigureSettings(chosen, stamped)
    with st.container(horizontal=True):
        for kind, media in FIGURE_TYPES.items():
            content = functools.partial(_draw, charts, kind, settings) if charts else ""
            st.download_button(
                kind.upper(), content, f"sgdlab-{name}.{kind}", media, key=f"figure-{name}-{kind}", on_click="ignore",
                disabled=charts is None, help=None if charts else "There is no finished chart yet.",
            )  # fmt: skip
        if unit and st.button("Make an animation", key="animate", disabled=charts is None) and charts:
            gif = call_in_queue(state, "Animating", lambda: figures.to_gif(charts, unit, settings), _ANIMATION_BYTES)
            st.download_button("Save the GIF", gif, f"sgdlab-{name}.gif", "image/gif", key="gif", on_click="ignore")


def _draw(charts: Charts, kind: str, settings: FigureSettings) -> bytes:
    """It puts off loading Matplotlib until the click."""
    return figures.to_image(charts, kind, settings)
