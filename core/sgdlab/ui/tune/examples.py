"""Common questions, each one click away."""

import streamlit as st

from sgdlab.problems.registry import ModelSettings
from sgdlab.settings import Method
from sgdlab.settings.sweep import SweepSettings
from sgdlab.ui.state import State
from sgdlab.ui.tune.choices import obstacle

_STABILITY = SweepSettings(
    sweep_x_from=0.2, sweep_x_to=5, sweep_x_count=25, sweep_x_spacing="linear", sweep_y="momentum"
)
_EXAMPLES = {
    "Step size": SweepSettings(),
    "Batch size": SweepSettings(sweep_x="batch"),
    "Momentum, with and without averaging": SweepSettings(sweep_x="momentum", sweep_y="average_from"),
    "Step × momentum": SweepSettings(sweep_y="momentum"),
    "Where GD is stable": _STABILITY,
}


def examples(state: State, settings: SweepSettings) -> None:
    """An example keeps the user's method and score where it can."""
    with st.container(horizontal=True, gap="xsmall"):
        for place, (label, sweep) in enumerate(_EXAMPLES.items()):
            values, warning = sweep.values() | {"sweep_score": settings.sweep_score}, None
            if sweep is _STABILITY:
                values |= Method("gd").values() | ModelSettings("ridge", state.experiment.problem.lam).values()
                values |= {"epochs": 100.0, "sweep_score": "gap"}
                warning = "Switches to GD on ridge, for 100 epochs."
            elif any(obstacle(name, state.experiment) for name in sweep.names.values()):
                values["algorithm"], warning = "sgd", "Switches to SGD."
            shown = sweep.names == settings.names and sweep.sweep_x_spacing == settings.sweep_x_spacing
            st.button(
                label, key=f"example-{place}", type="primary" if shown else "secondary", help=warning,
                on_click=state.update, kwargs=values,
            )  # fmt: skip
