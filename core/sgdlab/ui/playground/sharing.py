"""The Share menu: links, downloads, the experiment file and the Python. Nothing is built while it is closed."""

import dataclasses
import functools
from collections.abc import Callable

import streamlit as st

from sgdlab.present import exports
from sgdlab.present.charts.results import charts_of
from sgdlab.settings import SETTINGS, Experiment, files, links
from sgdlab.studies.comparison import Comparison
from sgdlab.ui import figures
from sgdlab.ui.controls import fold, menu
from sgdlab.ui.data.uploader import uploader
from sgdlab.ui.playground.sidebar import OFFERED
from sgdlab.ui.state import State
from sgdlab.ui.work import comparison_later

_RESULTS: dict[str, tuple[str, Callable[[Comparison], str]]] = {
    "Curves (CSV)": ("sgdlab-curves.csv", lambda result: exports.to_spreadsheet(exports.curves_table(result))),
    "Table (CSV)": ("sgdlab-table.csv", lambda result: exports.to_spreadsheet(exports.summary_table(result))),
    "Figure (HTML)": ("sgdlab-figure.html", exports.to_html),
}
_TYPES = {"csv": "text/csv", "html": "text/html", "json": "application/json", "py": "text/x-python"}


def sharing(state: State, comparison: Comparison | None) -> None:
    """Results can be taken only from a finished comparison; the settings always can."""
    if not (share := menu("Share", "share")).open:
        return
    experiment = state.experiment
    with share, st.container(width=520):
        _link("The link holds every setting and pin.", experiment)
        _downloads(experiment, comparison_later(state) if comparison and state.pending is None else None)
        if (section := fold(figures.TITLE, "figure")).open:
            with section:
                figures.downloads(state, charts_of(comparison) if comparison and not state.pending else None, "curves")
        if (section := fold("Show the Python", "python")).open:
            with section:
                script = exports.to_python(experiment, comparison.unmeasurable if comparison else ())
                st.code(script, language="python")
                _download("Save the script", "experiment.py", lambda: script)
        if (section := fold("Open an experiment", "open")).open:
            with section:
                uploader(
                    "A saved experiment replaces the settings and pins.", "experiment",
                    lambda content, _: state.load(files.from_json(content)), type="json", max_upload_size=1,
                )  # fmt: skip
        if (section := fold("Link for a class, with fewer controls", "class")).open:
            with section:
                _class_link(experiment)


def _link(caption: str, experiment: Experiment) -> None:
    own_file = " It names your file, but does not carry it." if experiment.problem.dataset == "file" else ""
    st.markdown(caption + own_file)
    st.code(f"{(st.context.url or '').rstrip('/')}/?{links.to_query(experiment)}", language=None, wrap_lines=True)


def _downloads(experiment: Experiment, finished: Callable[[], Comparison] | None) -> None:
    with st.container(horizontal=True):
        for label, (name, write) in _RESULTS.items():
            _download(label, name, functools.partial(_write, write, finished) if finished else None)
        _download("Save the experiment", "sgdlab-experiment.json", lambda: files.to_json(experiment))


def _write(write: Callable[[Comparison], str], finished: Callable[[], Comparison]) -> str:
    return write(finished())


def _download(label: str, name: str, write: Callable[[], str] | None) -> None:
    """`write` runs only on a click."""
    st.download_button(
        label, write or "", name, _TYPES[name.rpartition(".")[2]], key=f"download-{name}", on_click="ignore",
        disabled=write is None, help=None if write else "There are no finished runs yet.",
    )  # fmt: skip


def _class_link(experiment: Experiment) -> None:
    """The choice goes into this link only, so the teacher keeps every control."""
    chosen = st.multiselect(
        "Controls that the class sees", OFFERED, format_func=lambda name: SETTINGS[name].label, key="class-controls",
        help=SETTINGS["controls"].help, persist_state="session",
    )  # fmt: skip
    if chosen:
        view = experiment.view.replace(controls=chosen)
        _link("This link opens the same runs with only these controls.", dataclasses.replace(experiment, view=view))
