"""What the Data page shows and says about the rows."""

import html
from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from sgdlab.data.dataset import Dataset
from sgdlab.data.simulated import HOLDOUT_ROWS
from sgdlab.data.table import Table
from sgdlab.present import diagnosis_report as findings
from sgdlab.present import report
from sgdlab.present.charts import data as figures
from sgdlab.settings import Experiment
from sgdlab.studies.diagnosis import Diagnosis, DiagnosisTask, scaling_in_use
from sgdlab.ui import chart, text
from sgdlab.ui.cache import CACHE
from sgdlab.ui.state import State
from sgdlab.ui.work import source_of, work_on
from sgdlab.wording import counted, number, shortened, whole

_DIFFICULTY = (figures.weights_figure, figures.spectrum_figure, figures.smoothness_figure)
_CONTENTS = (figures.features_figure, figures.targets_figure)
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 6, 12
_DRAWN = "Gaussian rows. The target is a noisy linear score: its sign for two classes, or the highest of several."
_SCALINGS = {False: "Raw", None: "Automatic", True: "Standardised"}


def real_rows(state: State) -> Dataset | None:
    """Simulated ones are drawn later, as part of the diagnosis."""
    source = source_of(state)
    return None if source.settings.dataset == "simulated" else source.problem.data


def diagnosis_of(state: State) -> Diagnosis | None:
    """None while it is still being worked out."""
    settings, seed = state.experiment.problem, state.experiment.run.seed
    key = (*source_of(state).key, "diagnosis")
    task = work_on(state, key, lambda: DiagnosisTask(settings, seed, state.table, CACHE), "the rows or features")
    return task.result() if task.done else None


def introduction(experiment: Experiment, data: Dataset | None) -> None:
    """Which data these are, and all that was done to them."""
    problem, about = experiment.problem, ""
    if data:
        about = _size(data.n, data.d - data.intercept, data.holdout.n if data.holdout else 0, data.intercept)
        about += text.small_print(" ".join(data.report))
    elif problem.dataset == "simulated":
        about = _size(problem.n, problem.d, HOLDOUT_ROWS) + text.small_print(_DRAWN)
    st.html(f"<h3>{html.escape(text.data_name(problem))}</h3>{about}")


def _size(n: int, d: int, held_out: int, intercept: bool = False) -> str:
    more = " and an intercept" * intercept + f", and {held_out:,} held out" * bool(held_out)
    return text.sentences([f"{counted(n, 'row')} of {counted(d, 'feature')}{more}."])


def diagnostics(experiment: Experiment, diagnosis: Diagnosis | None) -> None:
    """With None, the last charts stay, dimmed."""
    stamp = Experiment(experiment.problem, run=experiment.run).stamp.rpartition(" | ")[0]  # no method is involved
    chart.show([draw(diagnosis) for draw in _DIFFICULTY] if diagnosis else None, "difficulty", stamp, height=270)
    text.warn([diagnosis.no_minimiser] if diagnosis and diagnosis.no_minimiser and diagnosis.problem.convex else [])
    left, right = st.columns(2, gap="medium")
    if diagnosis:
        left.html("<h3>What standardising does</h3>" + _standardising(experiment, diagnosis))
        check = ("Gradient check", number(diagnosis.gradient_error), "relative error of ∇f")
        right.html("<h3>Constants and checks</h3>" + text.facts([*report.constants(diagnosis.problem)[1:], check]))
    chart.show([draw(diagnosis) for draw in _CONTENTS] if diagnosis else None, "contents", stamp, height=380)


def _standardising(experiment: Experiment, diagnosis: Diagnosis) -> str:
    in_use = scaling_in_use(experiment.problem)
    rows = [
        [_SCALINGS[choice] + " (in use)" * (choice is in_use), *map(number, side[:3]), whole(side.t_star)]
        for choice, side in diagnosis.standardising.items()
    ]
    table = text.table(["Features", "L_max", "μ", "κ", "t*"], rows).replace("L_max", text.symbol("L_max"))
    says = text.sentences([findings.on_standardising(diagnosis)])
    return says + table * bool(rows) + text.small_print(findings.on_worst_row(diagnosis))


def preview(table: Table | None, data: Dataset | None) -> None:
    """A file as it was read, which helps to choose its columns even if it is refused; other data as they are used."""
    if table:
        head = table.select(_shown(table.columns), _PREVIEW_ROWS)
        cells = [list(map(table.role, head)), *head.to_numpy(object)]
        _rows("First rows of the file", "Line", ["Read as", *head.index], table.columns, cells)
    elif data:
        cells = [_shown([*row, y]) for row, y in zip(data.X[:_PREVIEW_ROWS], data.y, strict=False)]
        _rows("First training rows", "Row", range(1, len(cells) + 1), [*findings.feature_names(data), "y"], cells)
        if data.credit:
            st.html(text.small_print(data.credit))


def _shown[T](items: Sequence[T]) -> list[T]:
    return [*items[: _PREVIEW_COLUMNS - 2], items[-1]] if len(items) > _PREVIEW_COLUMNS else list(items)


def _rows(title: str, counter: str, numbers: Sequence[Any], names: Sequence[str], cells: Any) -> None:
    def written(shown: Sequence[Any]) -> list[str]:
        return list(map(_cell, [*shown[:-1], *["…"] * (len(names) > _PREVIEW_COLUMNS), shown[-1]]))

    body = [[str(place), *written(row)] for place, row in zip(numbers, cells, strict=True)]
    table = text.table([counter, *written(_shown(names))], body)
    st.html(f'<h3>{title}</h3><div style="white-space: nowrap">{table}</div>')


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    return shortened(f"{value:.6g}".replace("-", "−") if isinstance(value, float) else str(value), 30)
