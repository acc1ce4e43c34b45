"""The user's own file: receiving it, asking for the one that a link names, and choosing its columns."""

import functools
from collections.abc import Callable
from typing import Any

import streamlit as st

from sgdlab.data.files import Table, read_table
from sgdlab.errors import InputError
from sgdlab.settings import SETTINGS
from sgdlab.ui import text
from sgdlab.ui.cache import remember
from sgdlab.ui.data.uploader import uploader
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.state import State
from sgdlab.wording import brief

_MOST_CLASSES = 200  # offered as the positive one
_NO_FILE = {"file": "", "digest": "", "target": "", "features": (), "positive": ""}


def is_missing(state: State) -> bool:
    """Whether the settings need a file that this user has not supplied."""
    wanted, table = state.experiment.problem, state.table
    if wanted.dataset != "file" or table is None:
        return wanted.dataset == "file"
    return wanted.digest != table.digest if wanted.digest else wanted.file not in ("", table.name)


def name_the_file(state: State) -> None:
    """Going back to an earlier upload must put its digest into the link again."""
    wanted = state.experiment.problem
    if wanted.dataset == "file" and not wanted.digest and state.table and not is_missing(state):
        _adopt(state, state.table)


def drop_zone(state: State) -> None:
    uploader(
        "Upload your own data: CSV, TSV, xlsx or LIBSVM", "upload", functools.partial(_receive, state),
        max_upload_size=LIMITS.max_upload_mb,
        help="Also compressed with gzip or bz2. Only you see it: links carry its name and digest, never its rows.",
    )  # fmt: skip


def request(state: State) -> None:
    """Say which file is missing, and offer the way out."""
    wanted = state.experiment.problem
    if not (wanted.file or wanted.digest):
        st.info("Upload a file to use it on every page, or choose another data set.")
        return
    name = f"the file {brief(wanted.file)}" if wanted.file else "a file"
    st.info(text.plain(f"These settings were made on {name}, which links do not carry. Upload it to go on."))
    st.button("Use another file instead", key="other-file", on_click=state.update, kwargs=_NO_FILE)


def _receive(state: State, content: bytes, name: str) -> None:
    table, wanted = read_table(content, name, LIMITS.reading), state.experiment.problem
    if is_missing(state) and wanted.digest not in ("", table.digest):
        raise InputError("Its contents differ from the original's: upload that, or press “Use another file instead”.")
    _adopt(state, table)


def _adopt(state: State, table: Table) -> None:
    """Choices that were made for this file stay; otherwise the file suggests its own."""
    digest, target = state.values.get("digest"), state.values.get("target")
    values: dict[str, Any] = {"dataset": "file", "file": table.name, "digest": table.digest}
    if not (digest == table.digest if digest else target in table.columns):
        values |= _for_target(table, table.default_target)
    state.update(**_checked(values))
    state.table = table


def _for_target(table: Table, target: str) -> dict[str, Any]:
    return {"target": target, "model": table.suggested_model(target), "features": (), "positive": ""}


def _checked(values: dict[str, Any]) -> dict[str, Any]:
    return {name: SETTINGS[name].check(name, value) for name, value in values.items()}


def columns(state: State, table: Table) -> None:
    """The target, the features and the positive class. A value from a link that the file lacks shows as no choice."""
    wanted = state.experiment.problem
    target = _column(table, wanted.target or table.default_target)
    others = [name for name in table.columns if name != target]
    chosen = [name for name in dict.fromkeys(_column(table, name) for name in wanted.features) if name in others]

    def retarget(new: str | None) -> dict[str, Any]:
        new = new or table.default_target
        return _for_target(table, new) | {"features": [name for name in chosen if name != new]}

    first, second, third = st.columns([1, 1, 2])
    first.selectbox(options=table.columns, index=None, **_bound(state, "target", target, retarget))
    classes = _classes(table, target) if target and wanted.model == "logistic" else ()
    positive = list(filter(None, dict.fromkeys([*classes, wanted.positive])))
    reason = SETTINGS["positive"].unless(vars(wanted))
    second.selectbox(
        options=positive, index=None, disabled=bool(reason), accept_new_options=len(classes) == _MOST_CLASSES,
        placeholder="Not used by ridge" if reason else classes[1] if len(classes) == 2 else "Choose one",
        **_bound(state, "positive", wanted.positive or None, lambda new: {"positive": new or ""}),
    )  # fmt: skip
    third.multiselect(
        options=others,
        placeholder="All that are usable",
        **_bound(state, "features", chosen, lambda new: {"features": new}),
    )


def _column(table: Table, name: str) -> str | None:
    try:
        return table.column(name)
    except InputError:  # the page says why
        return None


def _classes(table: Table, target: str) -> tuple[str, ...]:
    key = (("classes", table.digest, target),)
    return remember(key, lambda: table.classes(target)[:_MOST_CLASSES], lambda names: 4 * sum(map(len, names)) + 20_000)


def _bound(state: State, name: str, shown: Any, changes: Callable[[Any], dict[str, Any]]) -> dict[str, Any]:
    """The arguments of a widget whose options come from the file."""

    def changed() -> None:
        try:
            state.update(**_checked(changes(st.session_state[name])))
        except InputError as error:
            state.touched, state.ignored = True, [str(error)]

    if st.session_state.get(name, ...) != shown:
        st.session_state[name] = shown
    return {"label": SETTINGS[name].label, "help": text.plain(SETTINGS[name].help), "key": name, "on_change": changed}
