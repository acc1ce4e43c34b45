"""The charts of a sweep, what it found, and the ways on to the Playground."""

from typing import Any

import streamlit as st

from sgdlab.present import stamps
from sgdlab.present import sweep_report as words
from sgdlab.present.charts.results import Charts
from sgdlab.present.charts.sweep import clicked, is_heat_map, sweep_figure, sweep_frames
from sgdlab.present.exports import to_spreadsheet
from sgdlab.problems.registry import MODELS
from sgdlab.settings.sweep import SWEEPABLE, SweepSettings
from sgdlab.studies.repeats import distinct_seeds
from sgdlab.studies.sweeps import Grid, Sweep, SweepTask
from sgdlab.studies.sweeps.grid import Index
from sgdlab.studies.sweeps.guides import Guide, guides
from sgdlab.ui import chart, figures, text
from sgdlab.ui.browser import widget_value
from sgdlab.ui.controls import control, menu
from sgdlab.ui.scrubber import scrub
from sgdlab.ui.state import State
from sgdlab.ui.work import unfinished

LEAVING = "tune-leaving"  # set by a callback, which cannot switch pages itself


def subject(grid: Grid) -> None:
    experiment = grid.experiment
    problem, swept = experiment.problem, " and ".join(SWEEPABLE[name].label for name in grid.over)
    budget = "" if "epochs" in grid.over else f", for {experiment.run.epochs:g} epochs"
    method, data = text.plain(f"“{experiment.method.label}”"), text.plain(text.data_name(problem))
    st.markdown(f"Tuning **{swept}** of **{method}**{budget}. Problem: {data}, {MODELS[problem.model].label}.")


def results(state: State, settings: SweepSettings, task: SweepTask) -> None:
    whole = task.result().or_refusal()
    sweep = whole.scores_only()  # callbacks hold it for as long as the tab is open
    predicted = guides(sweep.grid, task.base) if task.progress else []
    shown, chosen = predicted if settings.sweep_theory else [], _chosen(settings, sweep)

    def open_clicked(click: dict[str, Any]) -> None:
        if click["figure"] == 0:
            _open(state, sweep.grid, clicked(sweep, click))

    if len(sweep.over) == 1:
        _scrubber(state, whole, shown, chosen, task.done, open_clicked)
    else:
        left, right = (st.container(), None) if is_heat_map(sweep) else st.columns([4, 3], vertical_alignment="center")
        with left:
            chart.show([sweep_figure(sweep, shown)], "scores", stamps.of_sweep(sweep.grid), 390, open_clicked)
        if right and task.done:
            right.html(text.table(*words.best_rows(sweep)))
    st.html(text.sentences(words.findings(sweep) if task.done else [unfinished(state)]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(sweep.over) == 2:
            _pickers(state, settings, sweep, chosen)
        label = f"Open in the Playground: {text.plain(words.values_text(sweep.grid.values(chosen)))}"
        if st.button(label, key="open-cell", help="A click on a score opens it too."):
            _open(state, sweep.grid, chosen)  # not a callback, whose cell would date from before the slider's last move
            st.rerun()
        st.download_button(
            "Download CSV", lambda: to_spreadsheet(sweep.table()), "sgdlab-sweep.csv", "text/csv", key="sweep-csv",
            help="One row for each value and seed.", on_click="ignore", disabled=not task.done,
        )  # fmt: skip
        if (section := menu("Figure", "figure", help=figures.TITLE)).open:
            with section:
                charts = Charts([sweep_figure(sweep, shown)], stamps.of_sweep(sweep.grid))
                figures.downloads(state, charts if task.done else None, "sweep")
        if predicted:
            control(state, settings, "sweep_theory")
    alone = "One seed can be lucky: raise Repeats to see the spread." if _could_vary(sweep.grid) else ""
    if notes := " ".join([*(guide.note for guide in shown), alone]).strip():
        st.html(text.small_print(notes))
    if task.done and is_heat_map(sweep):
        st.html(text.table(*words.best_rows(sweep)))


def _could_vary(grid: Grid) -> bool:
    experiment = grid.experiment
    return grid.seeds < distinct_seeds(experiment.method, experiment.run.replace(repeats=2), experiment.problem)


def _chosen(settings: SweepSettings, sweep: Sweep) -> Index:
    best = sweep.best.place if sweep.best else (0, 0)
    picked = (getattr(settings, f"{axis}_at") for axis in settings.names)
    return tuple(
        at if at is not None and at < count else otherwise
        for at, count, otherwise in zip(picked, sweep.scores.shape, best, strict=False)
    )


def _scrubber(
    state: State, sweep: Sweep, shown: list[Guide], chosen: Index, done: bool, on_click: chart.Handler
) -> None:
    """Until the sweep is done there is one frame, which keeps each of the many reruns cheap."""
    [(name, values)] = sweep.over.items()
    places: list[Index] = [(index,) for index in range(len(values))] if done else [chosen]
    scrub(
        sweep_frames(sweep, places, shown), [words.value_text(name, values[index]) for (index,) in places],
        "scrubber", SWEEPABLE[name].label, places.index(chosen), lambda at: state.update(sweep_x_at=places[at][0]),
        stamps.of_sweep(sweep.grid), 370, [words.caption(sweep, place) for place in places], on_click,
    )  # fmt: skip


def _pickers(state: State, settings: SweepSettings, sweep: Sweep, chosen: Index) -> None:
    """The keyboard's way to a cell."""
    for (axis, name), index in zip(settings.names.items(), chosen, strict=True):
        key, labels = f"{axis}_at", [words.value_text(name, value) for value in sweep.over[name]]
        st.session_state[key] = labels[index]
        st.selectbox(
            SWEEPABLE[name].label, labels, key=key, width=150, help=text.plain(words.caption(sweep, chosen)),
            on_change=_pick, args=(state, key, labels),
        )  # fmt: skip


def _pick(state: State, key: str, labels: list[str]) -> None:
    state.update(**{key: labels.index(widget_value(key))})


def _open(state: State, grid: Grid, place: Index) -> None:
    measured = {"right": "holdout_loss"} if grid.score == "holdout_loss" else {}
    state.update(**grid.experiment_at(place).values() | measured)
    st.session_state[LEAVING] = True
