"""Sweep one or two settings, and see which values do best."""

import streamlit as st

from sgdlab.settings.sweep import SweepSettings
from sgdlab.ui import text
from sgdlab.ui.state import go_to, open_page
from sgdlab.ui.tune import choices, results
from sgdlab.ui.tune.examples import examples
from sgdlab.ui.tune.sidebar import sidebar

if st.session_state.pop(results.LEAVING, False):
    go_to("playground")

state = open_page("Tune", SweepSettings)
settings, left_out = choices.usable(state)
sidebar(state, settings)
examples(state, settings)
text.warn(left_out)

grid = choices.grid_of(state, settings)
choices.forget_stale_pick(state, settings, grid)
results.subject(grid)
results.results(state, settings, choices.task_of(state, grid))
