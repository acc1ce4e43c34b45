"""The user's own file: receiving it, putting it to use once it is usable, and asking for the one that a link names."""

import contextlib
import functools

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.ui import text
from sgdlab.ui.data.form import Form
from sgdlab.ui.data.upload import NO_CHOICES, Choices, Upload, choices_of, fitted, read_under, settings_of
from sgdlab.ui.data.uploader import uploader
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.memory import UPLOADS
from sgdlab.ui.state import State
from sgdlab.ui.work import call_in_queue, source_of
from sgdlab.wording import brief
lazy from sgdlab.data.table import Table


def is_missing(state: State) -> bool:
    """Whether the settings need a file that this user has not supplied."""
    wanted, table = state.experiment.problem, state.table
    if wanted.dataset != "file" or table is None:
        return wanted.dataset == "file"
    return wanted.digest != table.digest if wanted.digest else wanted.file not in ("", table.name)


def in_use(state: State) -> Table | None:
    return state.table if state.experiment.problem.dataset == "file" and not is_missing(state) else None


def attend(state: State) -> None:
    """Call before any page. It fills one place, with the upload that cannot be used yet, if there is one."""
    if table := in_use(state):
        _follow_settings(state, table)
    if upload := state.upload:
        _try(state, upload)
    if (upload := state.upload) and upload.refusal:
        _settle(state, upload)
    else:
        st.empty()


def drop_zone(state: State) -> None:
    uploader(
        "Upload your own data: CSV, TSV, xlsx, xls, ods, Parquet, ARFF or LIBSVM", "upload",
        functools.partial(_receive, state), max_upload_size=LIMITS.max_upload_mb,
        help="Also packed as zip, gzip, bz2 or xz. Only you see it: links carry its name and digest, never its rows.",
    )  # fmt: skip


def request(state: State) -> None:
    """Say which file is missing, and offer the way out."""
    wanted = state.experiment.problem
    if not (wanted.file or wanted.digest):
        st.info("Upload a file to use it on every page, or choose another data set.")
        return
    name = f"the file {brief(wanted.file)}" if wanted.file else "a file"
    st.info(text.plain(f"These settings were made on {name}, which links do not carry. Upload it to go on."))
    st.button("Use another file instead", key="other-file", on_click=state.update, kwargs=dict(NO_CHOICES))


def offer_choices(state: State) -> None:
    """Below a page's error: the file's controls, if it is the file that cannot be used under these settings."""
    if table := in_use(state):
        try:
            _ = source_of(state).problem
        except InputError as error:
            form = Form(state.experiment.problem, table, state.update, "refused-")
            with st.container(horizontal=True):
                form.answers(error)
            form.columns(with_model=True)
            form.reading(error)


def _receive(state: State, content: bytes, name: str) -> None:
    """The page reads it: a callback's work is lost when a control moves meanwhile."""
    if is_missing(state):
        upload = Upload(name, content, choices_of(state.experiment.problem))
    else:
        upload = Upload(name, content, {**NO_CHOICES, **state.choices, "digest": ""}, state.table)
    state.upload = UPLOADS.hold(upload)


def _discard(state: State) -> None:
    state.upload = None


def _try(state: State, upload: Upload) -> None:
    if not upload.is_examined(state.values):
        place = st.bottom.empty()
        place.button("Stop reading", key="stop-reading", on_click=_discard, args=(state,))
        examine = functools.partial(upload.examine, dict(state.values), state.experiment.run.seed)
        call_in_queue(state, f"Reading {brief(upload.name)}", examine, len(upload.content))
        place.empty()
    if state.upload is upload and upload.table and not upload.refusal:
        _adopt(state, upload.table, upload.choices)
        state.upload = None


def _settle(state: State, upload: Upload) -> None:
    form = Form(upload.settings(state.values), upload.table, upload.choose, "new-")
    with st.container(border=True, key="lab-upload"):
        text.error(f"{brief(upload.name)} is not in use. {upload.refusal}")
        with st.container(horizontal=True):
            form.answers(upload.refusal)
            st.button("Discard this file", key="discard", on_click=_discard, args=(state,))
        form.columns(with_model=True)
        form.reading(upload.refusal)


def _follow_settings(state: State, table: Table) -> None:
    """Read the file anew when its reading choices change, and give it its choices back after other data were used."""
    choices = choices_of(state.experiment.problem)
    if all(choices[name] == default for name, default in NO_CHOICES.items()):
        choices |= state.choices
    elif choices["digest"] and table.is_read_as(state.experiment.problem):
        state.choices = choices
        return
    with contextlib.suppress(InputError):  # the page says why
        read = functools.partial(read_under, table.read_as, choices)
        nbytes = 0 if table.is_read_as(settings_of(choices)) else table.nbytes
        new = UPLOADS.hold(call_in_queue(state, f"Reading {brief(table.name)}", read, nbytes))
        _adopt(state, new, fitted(choices, new, table))


def _adopt(state: State, table: Table, choices: Choices) -> None:
    choices = choices | {"file": table.name, "digest": table.digest}
    state.update(dataset="file", **choices)
    state.table, state.choices = table, choices
