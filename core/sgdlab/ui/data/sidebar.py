"""The Data page's controls: only those that the chosen data set has."""

import streamlit as st

from sgdlab.ui.controls import control, controls, fold
from sgdlab.ui.state import State

_CLASSES = ("negative_digit", "positive_digit", "positive_species", "classes")
_ROWS = ("scatter", "n", "d", "spectrum", "corr", "row_spread", "column_spread")
_PREPARATION = ("standardize", "intercept", "holdout")


def sidebar(state: State) -> None:
    problem = state.experiment.problem
    with st.sidebar:
        st.subheader("Data for every page", anchor=False)
        controls(state, problem, ("dataset", "model", *_CLASSES, *_ROWS, *_PREPARATION), hide_unused=True)
        if (section := fold("λ, noise, order and seed", "more-data")).open:
            with section:
                controls(state, problem, ("lam", "noise", "support", "sort_rows"), hide_unused=True)
                control(state, state.experiment.run, "seed")
