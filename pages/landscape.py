"""Watch the methods move, on any function of two variables."""

import streamlit as st

from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.ui.landscape import results
from sgdlab.ui.landscape.sidebar import follow_inspected, sidebar, toolbar
from sgdlab.ui.landscape.stage import stage_of
from sgdlab.ui.state import current, open_page

follow_inspected(current())
state = open_page("Landscape", LandscapeSettings)
settings = state.group(LandscapeSettings)
sidebar(state, settings)

stage = stage_of(state, settings)
with st.container(horizontal=True, vertical_alignment="center", key="lab-above-player"):
    results.heading(settings, stage)
    toolbar(state, settings)
results.trouble(stage)
results.player(state, settings, stage)
results.details(state, settings, stage)
