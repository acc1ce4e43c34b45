"""Move a control, and the convergence curves answer."""

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.ui.playground import tuning
from sgdlab.ui.playground.results import results
from sgdlab.ui.playground.sidebar import sidebar
from sgdlab.ui.playground.toolbar import toolbar
from sgdlab.ui.state import open_page
from sgdlab.ui.work import comparison_of

state = open_page("Playground")
sidebar(state)
row = st.container(horizontal=True, vertical_alignment="center")
try:
    comparison = None if tuning.is_running(state) else comparison_of(state)
except InputError:
    with row:  # removing a pin may be the way out
        toolbar(state, None)
    raise
with row:
    toolbar(state, comparison)
results(state, comparison)
