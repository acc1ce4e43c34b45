"""The Landscape page's player, and what the page says around it."""

import csv
import io
from collections.abc import Hashable
from typing import Any

import numpy as np
import streamlit as st

from sgdlab.landscape import Projection, Race, Trajectory
from sgdlab.landscape.surfaces.tokens import FormulaError
from sgdlab.present import report, stamps
from sgdlab.present.charts.landscape import colour_of
from sgdlab.present.charts.results import Charts
from sgdlab.present.charts.style import colour
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.ui import figures, live, text
from sgdlab.ui.controls import control, fold
from sgdlab.ui.landscape.stage import Stage, stage_of
from sgdlab.ui.state import State
from sgdlab.wording import number

_MARKS = "It marks minima +, maxima △, saddles × and inconclusive points □."
_HEADINGS = {
    "df_dx": "∂f/∂x", "df_dy": "∂f/∂y", "gradient_norm": "‖∇f‖", "step": "step γ", "last_step": "last step γ",
    "g_x": "g, x part", "g_y": "g, y part", "gap": "f − f*", "objective": "f",
    "low_eigenvalue": "low eigenvalue", "high_eigenvalue": "high eigenvalue",
}  # fmt: skip


def heading(settings: LandscapeSettings, stage: Stage) -> None:
    if stage.surface:
        goal = "**Maximise** " if settings.goal == "maximise" else ""
        st.markdown(f"{goal}$f(x, y) = {stage.surface.latex}$", width="stretch")
    elif isinstance(stage.result, Projection):
        st.markdown(text.plain(_whereabouts(stage.result)), width="stretch")
    else:
        st.space("stretch")


def _whereabouts(projection: Projection) -> str:
    plane, size = projection.plane, projection.plane.problem.size
    if size == 2:
        return "The whole problem" + ", around w*" * plane.has_minimiser
    return f"A plane through {'w*' if plane.has_minimiser else 'the end of a run'}, in {size:,} dimensions"


def trouble(stage: Stage) -> None:
    """Always fills one place on the page, so that the player never remounts."""
    if isinstance(stage.error, FormulaError):
        pointer = "".join(f"\n    {line}" for line in f"f = {stage.error.pointer}".replace("\n", "\n    ").split("\n"))
        st.error(f"{text.plain(str(stage.error))}\n{pointer}")
    elif stage.error:
        text.error(stage.error)
    else:
        text.warn(report.troubles(stage.comparison) if stage.comparison else [])


def player(state: State, settings: LandscapeSettings, stage: Stage) -> None:
    """With the outcomes under it. It always fills two places on the page, so that the controls below never remount."""

    def start_at(point: Any) -> None:
        try:
            x, y = point
            state.update(**LandscapeSettings(start_x=x, start_y=y).changed())
        except (TypeError, ValueError) as error:
            state.ignored = [str(error)]

    frame: live.Frame = _frame(state, settings, stage) | {"clickable": stage.surface is not None}
    if any(st.session_state.get(f"fold-{name}") for name in ("iterations", "derivatives", "figure")):
        frame["around"] = None
    live.mount(state, "player", "player", frame, _dragged, start=start_at)
    st.html(text.part("outcomes", frame["parts"]["outcomes"]))


def _dragged(state: State, worker: live.Worker) -> live.Frame:
    settings = state.group(LandscapeSettings)
    if (stage := stage_of(state, settings, worker)).error:
        raise stage.error
    return _frame(state, settings, stage)


def _stamp(state: State, settings: LandscapeSettings, stage: Stage) -> str:
    experiment = state.experiment
    return stamps.of_race(settings, stage.surface, experiment.run.seed) if stage.surface else experiment.stamp


def _frame(state: State, settings: LandscapeSettings, stage: Stage) -> live.Frame:
    return {
        "scene": stage.scene and stage.scene._asdict(),
        "window": stage.surface and stage.surface.window,  # a slider that changes it is meant to move the axes
        "stamp": _stamp(state, settings, stage),
        "parts": {"outcomes": _outcomes(stage)},
        "around": live.around(state, *_beside(settings, stage)),
    }


def _beside(settings: LandscapeSettings, stage: Stage) -> list[Hashable]:
    """What the heading, the warnings, Inspect and the multi-start rest on."""
    if comparison := stage.comparison:
        return [comparison.problem.size, *comparison.experiment.labels, *report.troubles(comparison)]
    return [stage.surface and (stage.surface.formula, stage.surface.window), settings.starts, str(stage.error)]


def _outcomes(stage: Stage) -> str:
    if isinstance(race := stage.result, Race):
        header = ("Method", "What happened", "Last f", "Step γ", "Evaluations")
        rows = [
            (path.label, path.outcome if path.refusal else path.outcome.replace("-", "−"),
             number(path.values[-1]), _steps(path), f"{path.evaluations:,}")
            for path in race
        ]  # fmt: skip
        hint = "" if race.settings.three_d else "Click the map to move the start. " + _MARKS
        wider = " Raise the half-width of the map to see further." * (race.settings.surface == "formula")
        says = [*(sentence + wider for sentence in _off_map(stage)), hint]
        table = text.table(header, rows, [colour_of(path.racer, race.settings.racers) for path in race])
        return f'<div class="lab-outcomes">{text.sentences(says)}{table}</div>'
    if comparison := stage.comparison:
        runs = report.rows(comparison)
        says = [*_off_map(stage), *(_key(stage.result) if isinstance(stage.result, Projection) else ())]
        if comparison.experiment.run.repeats > 1:
            says.append("The first seed is drawn.")
        colours = list(map(colour, comparison.experiment.colours))
        return text.sentences(says) + text.table(report.header(comparison), map(report.cells, runs), colours)
    return ""


def _key(projection: Projection) -> list[str]:
    plane, sets = projection.plane, projection.plane.regions()
    noisy = any(shadow.noisy for shadow in projection.paths)
    averaged = any(shadow.run.plan.average_start is not None for shadow in projection.paths)
    says = ["An ellipse is a noise ball: where the last quarter of the iterates lie."] * noisy
    says += ["A thick line is an average."] * averaged
    says += ["The shaded shape is the constraint set."] * (len(sets) == 1)
    says += ["The dashed shape is the set's shadow, and the solid one is its slice by this plane."] * (len(sets) > 1)
    if plane.problem.size > 2:
        shares = ", ".join(f"{shadow.share:.1%} for “{shadow.label}”" for shadow in projection.paths)
        says.append(
            "Paths are shadows, so the height under one is not its own f. Of their movement, as squared distance from "
            f"{'w*' if plane.has_minimiser else 'the end'}, the plane holds {shares}."
        )
    return says


def _steps(path: Trajectory) -> str:
    """A search chooses a step each time, and the one that it is given is only its first trial."""
    steps = path.steps[np.isfinite(path.steps)]
    if not len(steps) or (steps == path.method.step).all():
        return "–" if path.method.step is None else f"{path.method.step:g}"
    return " to ".join(dict.fromkeys(map(number, (steps.min(), steps.max()))))


def _off_map(stage: Stage) -> list[str]:
    labels = stage.scene.off_map if stage.scene else ()
    return [f"A coloured mark on the edge shows where a path leaves the map: {'; '.join(labels)}."] if labels else []


def details(state: State, settings: LandscapeSettings, stage: Stage) -> None:
    if (section := fold("Iteration table", "iterations")).open and stage.result and stage.scene:
        path = stage.result.paths[stage.scene.place]
        with section:
            note = "Row t holds the point after t steps. Choose another method with Inspect, above the map."
            st.html(text.sentences([f"{path.label}.", note]))
            _table(path.table(), "iterations")
    if (section := fold(f"{figures.TITLE}, or an animation", "figure")).open and stage.result and stage.scene:
        with section:
            charts = Charts([stage.scene.map, stage.scene.curve], _stamp(state, settings, stage))
            figures.downloads(state, charts, "landscape", stage.scene.unit)
    if stage.surface is None:
        return
    if (section := fold("Gradient and Hessian", "derivatives")).open:
        section.markdown("\n\n".join(rf"$\displaystyle {line}$" for line in stage.surface.derivatives_latex))
    if (section := fold("Critical points, from many starts", "starts", bool(settings.starts))).open:
        with section:
            control(state, settings, "starts")
            if stage.survey:
                st.html(text.sentences([stage.survey.summary]))
                _table(stage.survey.table(), "critical-points")


def _table(columns: dict[str, Any], name: str) -> None:
    file = io.StringIO()
    rows = (["" if cell != cell else cell for cell in row] for row in zip(*columns.values(), strict=True))
    csv.writer(file).writerows([list(columns), *rows])

    looks: dict[str, Any] = {
        column: st.column_config.NumberColumn(_HEADINGS.get(column, column), format="%.7g")
        for column in columns
        if column != "kind"
    }
    st.dataframe(columns, column_config=looks, hide_index=True, placeholder="")
    st.download_button(
        "Download the table", file.getvalue(), f"sgdlab-{name}.csv", "text/csv", key=f"save-{name}", on_click="ignore"
    )
