"""The controls of one file: its target and features, how it is read, and the answers to a doubt."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgdlab.data.table import Table
from sgdlab.errors import Doubt, InputError
from sgdlab.schema.kinds import Choice
from sgdlab.settings import SETTINGS, ProblemSettings
from sgdlab.settings.problem import READING
from sgdlab.ui import text
from sgdlab.ui.cache import CACHE
from sgdlab.ui.controls import fold
from sgdlab.ui.data.upload import ROLES, Choices, existing, for_target
from sgdlab.ui.state import current

_MOST_CLASSES = 200  # offered as the positive one


@dataclass(frozen=True)
class Form:
    """`change(**values)` takes each choice. Without a table, only the controls that need no columns show."""

    settings: ProblemSettings
    table: Table | None
    change: Callable[..., None]
    prefix: str = ""  # of the keys, which tells two files' controls apart

    def answers(self, error: InputError | None) -> None:
        for place, (label, values) in enumerate(error.answers if isinstance(error, Doubt) else ()):
            st.button(text.plain(label), key=f"{self.prefix}answer-{place}", on_click=self._apply, args=(values.copy,))

    def columns(self, with_model: bool = False) -> None:
        """A value from a link that the file lacks shows as no choice."""
        wanted, table = self.settings, self.table
        if table is None:
            return
        target = next(iter(existing(table, [wanted.target or table.default_target])), None)
        chosen = [name for name in existing(table, wanted.features) if name != target]

        places = st.columns([1, 1, 1, 2] if with_model else [1, 1, 2])
        retarget = self._bound("target", target, lambda new: for_target(table, new or table.default_target, chosen))
        places[0].selectbox(options=table.columns, index=None, **retarget)
        if with_model:
            self._select(places[1], "model")
        classes = _classes(table, target) if target and wanted.model == "logistic" else ()
        unused = bool(SETTINGS["positive"].unless(vars(wanted)))
        places[-2].selectbox(
            options=list(filter(None, dict.fromkeys([*classes, wanted.positive]))), index=None, disabled=unused,
            placeholder="Not used by ridge" if unused else classes[1] if len(classes) == 2 else "Choose one",
            accept_new_options=len(classes) == _MOST_CLASSES,
            **self._bound("positive", wanted.positive or None, lambda new: {"positive": new or ""}),
        )  # fmt: skip
        others = [name for name in table.columns if name != target]
        places[-1].multiselect(options=others, placeholder="All that are usable", **self._bound("features", chosen))

    def reading(self, error: InputError | None) -> None:
        """Folded away, unless the error is a doubt that these controls settle."""
        doubted = isinstance(error, Doubt) and any(name in READING for _, values in error.answers for name in values)
        if not (section := fold("How the file is read", f"{self.prefix}reading{'-doubt' * doubted}", doubted)).open:
            return
        wanted = self.settings
        with section:
            first, second, third = st.columns(3)
            first.number_input(
                min_value=0, value=None, step=1, placeholder="Automatic", **self._bound("header", wanted.header)
            )
            self._select(second, "decimal")
            third.multiselect(
                options=wanted.missing, accept_new_options=True, placeholder="Type one, such as -999",
                **self._bound("missing", list(wanted.missing)),
            )  # fmt: skip
            if self.table:
                for place, role in zip(st.columns(3), ROLES, strict=True):
                    with place:
                        self._role(role, self.table)

    def _select(self, place: DeltaGenerator, name: str) -> None:
        labels = cast(Choice, SETTINGS[name]).options
        look: dict[str, Any] = {"options": list(labels), "format_func": labels.get}
        place.selectbox(**look, **self._bound(name, getattr(self.settings, name)))

    def _role(self, role: str, table: Table) -> None:
        given = {name: existing(table, getattr(self.settings, name)) for name in ROLES}

        def moved(new: list[str]) -> Choices:
            """A column has one role, and one that is left out is no feature."""
            changes = {other: [name for name in given[other] if name not in new] for other in ROLES} | {role: new}
            return changes | {"features": [name for name in self.settings.features if name not in changes["left_out"]]}

        st.multiselect(options=table.columns, placeholder="Automatic", **self._bound(role, list(given[role]), moved))

    def _bound(self, name: str, shown: Any, changes: Callable[[Any], Choices] | None = None) -> dict[str, Any]:
        """The arguments of a widget that shows this value."""
        key, kind = self.prefix + name, SETTINGS[name]

        def changed() -> None:
            new = st.session_state[key]
            self._apply(lambda: changes(new) if changes else {name: new})

        if st.session_state.get(key, ...) != shown:
            st.session_state[key] = shown
        return {"label": kind.label, "help": text.plain(kind.help), "key": key, "on_change": changed}

    def _apply(self, values: Callable[[], Choices]) -> None:
        state = current()
        state.touched = True
        try:
            self.change(**{name: SETTINGS[name].check(name, value) for name, value in values().items()})
        except InputError as error:
            state.ignored = [str(error)]


def _classes(table: Table, target: str) -> tuple[str, ...]:
    key = (("classes", table.digest, target, *(getattr(table.settings, name) for name in READING)),)
    return CACHE(key, lambda: table.classes(target)[:_MOST_CLASSES], lambda names: 4 * sum(map(len, names)) + 20_000)
