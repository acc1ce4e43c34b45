"""A seeded walk over every page's controls and link parameters. SGDLAB_WALK_STEPS makes it longer."""

import dataclasses
import importlib
import os
import pkgutil
import random
from urllib.parse import urlencode

import pytest
import streamlit as st
from streamlit import expander

import sgdlab.settings
from benchmarks.serving import ROOT
from sgdlab.schema.group import Group
from sgdlab.schema.kinds import Choice, Flag, Names, Number
from sgdlab.settings import SETTINGS, Method
from sgdlab.ui import limits, work

STEPS = int(os.environ.get("SGDLAB_WALK_STEPS", "40"))
PAGES = sorted(file.stem for file in (ROOT / "pages").glob("*.py"))
JUNK = ["", "nan", "inf", "-1", "0", "1", "1e308", "1e-300", "none", "<b>", "٣", "a,b", "%", "9" * 400, "x^y", "\0"]

for module in pkgutil.iter_modules(sgdlab.settings.__path__):
    importlib.import_module(f"sgdlab.settings.{module.name}")


def settings_of(page):
    """The page's own settings, which live in the module of that name."""
    module = f"sgdlab.settings.{'sweep' if page == 'tune' else page}"
    groups = [group for group in Group.__subclasses__() if group.__module__ == module]
    return {name: kind for group in groups for name, kind in group.declared().items()}


def some_text(rng, kind):
    if rng.random() < 0.15:
        return rng.choice(JUNK)
    if isinstance(kind, Choice | Names) and kind.options:
        return rng.choice(list(kind.options))
    if isinstance(kind, Number):
        inside = rng.uniform(max(kind.low, -3), min(kind.high, 3))
        return str(rng.choice([*kind.ticks[:8], kind.low, kind.high, round(inside) if kind.integer else inside]))
    return rng.choice(["true", "false"] if isinstance(kind, Flag) else JUNK)


def some_link(rng, page):
    def some(kinds, most):
        return {
            name: some_text(rng, kinds[name]) for name in rng.sample(list(kinds), min(len(kinds), rng.randint(0, most)))
        }

    link = {"n": "60", "d": "4"} | some(SETTINGS, 8) | some(settings_of(page), 5)
    return link | ({"pin": urlencode(some(Method.declared(), 3))} if rng.random() < 0.4 else {})


def touch_something(rng, app):
    kinds = ("slider", "select_slider", "selectbox", "toggle", "button", "number_input", "text_input", "multiselect",
             "radio", "segmented_control", "pills", "checkbox")  # fmt: skip
    widgets = [(kind, widget) for kind in kinds for widget in getattr(app, kind) if not widget.disabled]
    if not widgets:
        return
    kind, widget = rng.choice(widgets)
    if kind == "button":
        widget.click()
    elif kind in ("toggle", "checkbox"):
        widget.set_value(not widget.value)
    elif kind == "text_input":
        widget.set_value(rng.choice(JUNK))
    elif kind == "slider":
        widget.set_value(
            type(widget.value)(rng.choice([widget.min, widget.max, min(widget.max, widget.min + widget.step)]))
        )
    elif kind == "number_input":
        widget.set_value(type(widget.step)(max(widget.min, min(widget.max, rng.choice([0, 1, 7, -2, 1e9])))))
    elif kind == "select_slider":
        widget.set_value(rng.choice(widget.options))
    elif kind == "selectbox":
        widget.select_index(rng.randrange(len(widget.options)))
    elif options := list(getattr(kind_of(widget), "options", None) or ()):
        widget.set_value(rng.sample(options, 2) if kind == "multiselect" else rng.choice(options))


def kind_of(widget):
    return next((kinds[widget.key] for kinds in (SETTINGS, *map(settings_of, PAGES)) if widget.key in kinds), None)


@pytest.mark.parametrize("page", PAGES)
def test_a_random_walk_ends_in_no_exception(page, open_app, monkeypatch):
    # Tight limits keep the walk quick, and walk the refusals too.
    monkeypatch.setattr(work, "LIMITS", dataclasses.replace(limits.LIMITS, max_work=1, max_cells=200_000))
    # Every fold and menu is open, and no button leaves the page.
    monkeypatch.setattr(st, "expander", lambda label, _=False, **look: expander(label, True, **look))
    monkeypatch.setattr(st, "popover", lambda label, key, **_: expander(label, True, key=key, on_change="rerun"))
    monkeypatch.setattr(st, "switch_page", lambda _: None)
    rng, trail = random.Random(f"{page} {os.environ.get('SGDLAB_WALK_SEED', 0)}"), []
    for step in range(STEPS):
        if step % 4 == 0:
            trail = [some_link(rng, page)]
            app = open_app(page, **trail[0])
        else:
            touch_something(rng, app)
            app.run()
            trail.append(dict(app.query_params))
        assert not app.exception, (app.exception[0].value, app.exception[0].stack_trace, trail)
