"""The controls of one file: its target and features, how it is read, and the answers to a doubt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from sgdlab.errors import Doubt, InputError
from sgdlab.schema.kinds import Choice
from sgdlab.settings import SETTINGS, ProblemSettings
from sgdlab.settings.problem import READING
from sgdlab.ui import text
from sgdlab.ui.browser import widget_value
from sgdlab.ui.cache import CACHE
from sgdlab.ui.controls import fold
from sgdlab.ui.data.upload import ROLES, Choices, existing, for_target
from sgdlab.ui.state import current
lazy from sgdlab.data.table import Table, class_count
lazy from sgdlab.data.targets import all_classes

_MOST_CLASSES = 200  # offered as the positive one
_MOST_COLUMNS = 2000  # in a list; any other can be typed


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

        def retargeted(new: str | None) -> Choices:
            return for_target(table, table.column(new or table.default_target), chosen, wanted.model)

        targets = _among(table.columns, [target] if target else [])
        places[0].selectbox(index=None, **self._bound("target", target, retargeted, **targets))
        if with_model:
            self._select(places[1], "model")
        classes, count = _classes(table, target) if target else ((), 0)
        self._positive(places[-2], classes, count)
        others = _among([name for name in table.columns if name != target], chosen)
        places[-1].multiselect(placeholder="All that are usable", **self._bound("features", chosen, **others))
        if count and wanted.model_type.classifies is False:
            label, values = all_classes(count)
            st.button(label, key=f"{self.prefix}all-classes", on_click=self._apply, args=(values.copy,))

    def _positive(self, place: DeltaGenerator, classes: tuple[str, ...], count: int) -> None:
        """Choosing one class against the rest also chooses a model for two, if need be."""
        wanted, model = self.settings, self.settings.model_type
        unused = model.classifies is False and not count
        suits = model.classifies is None or (model.classifies and not model.many_classes)

        def changes(new: str | None) -> Choices:
            return {"positive": new or "", "model": wanted.model if suits or not new else ProblemSettings.model}

        options = list(filter(None, dict.fromkeys([*classes * (not unused), wanted.positive])))
        usual = classes[1] if len(classes) == 2 else "None; or one against the rest"
        place.selectbox(
            index=None, disabled=unused, placeholder="Not used for a number" if unused else usual,
            accept_new_options=len(classes) == _MOST_CLASSES,
            **self._bound("positive", wanted.positive or None, changes, options=options),
        )  # fmt: skip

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
                accept_new_options=True, placeholder="Type one, such as -999",
                **self._bound("missing", list(wanted.missing), options=wanted.missing),
            )  # fmt: skip
            if self.table:
                for place, role in zip(st.columns(3), ROLES, strict=True):
                    with place:
                        self._role(role, self.table)

    def _select(self, place: DeltaGenerator, name: str) -> None:
        labels = cast(Choice, SETTINGS[name]).options
        place.selectbox(**self._bound(name, getattr(self.settings, name), options=list(labels), format_func=labels.get))

    def _role(self, role: str, table: Table) -> None:
        given = {name: existing(table, getattr(self.settings, name)) for name in ROLES}

        def moved(new: list[str]) -> Choices:
            """A column has one role, and one that is left out is no feature."""
            changes = {other: [name for name in given[other] if name not in new] for other in ROLES} | {role: new}
            return changes | {"features": [name for name in self.settings.features if name not in changes["left_out"]]}

        bound = self._bound(role, list(given[role]), moved, **_among(table.columns, given[role]))
        st.multiselect(placeholder="Automatic", **bound)

    def _bound(self, name: str, shown: Any, changes: Callable[[Any], Choices] | None = None, **look: Any) -> Choices:
        """The arguments of a widget that shows this value."""
        key, kind, browser = self.prefix + name, SETTINGS[name], current().browser

        def changed() -> None:
            if browser.was_moved(key):
                new = widget_value(key)
                self._apply(lambda: changes(new) if changes else {name: new})

        browser.hold(key, shown, look.get("options"))
        return {"label": kind.label, "help": text.plain(kind.help), "key": key, "on_change": changed, **look}

    def _apply(self, values: Callable[[], Choices]) -> None:
        try:
            self.change(**{name: SETTINGS[name].check(name, value) for name, value in values().items()})
        except InputError as error:
            current().ignored = [str(error)]


def _among(columns: Sequence[str], chosen: Sequence[str]) -> dict[str, Any]:
    if len(columns) <= _MOST_COLUMNS:
        return {"options": list(columns)}
    return {"options": list(dict.fromkeys([*columns[:200], columns[-1], *chosen])), "accept_new_options": True}


def _classes(table: Table, target: str) -> tuple[tuple[str, ...], int]:
    """The first of a column's values, and how many classes they may be if they are whole numbers."""
    return CACHE(
        (("classes", table.digest, target, *(getattr(table.settings, name) for name in READING)),),
        lambda: (table.classes(target, _MOST_CLASSES), class_count(table.values(target))),
        lambda found: 4 * sum(map(len, found[0])) + 20_000,
    )
