"""The course map in the manual."""

import re
from urllib.parse import urlsplit

import pytest

from benchmarks.serving import ROOT
from sgdlab.engine.plan import Plan
from sgdlab.jobs.source import Source
from sgdlab.lessons import library
from sgdlab.present import pictures
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.settings.links import from_query
from sgdlab.settings.sweep import SweepSettings

LINKS = re.findall(r"\[([^]]+)\]\(http://localhost:8501(\S+?)\)", (ROOT / "docs" / "course.md").read_text("utf-8"))
GROUPS = {"/": [], "/data": [], "/landscape": [LandscapeSettings], "/tune": [SweepSettings]}
VIEWS = {words: urlsplit(link) for words, link in LINKS if not link.startswith("/lessons")}


def test_it_has_every_lesson_and_homework_once_under_its_title():
    built_in = [(lesson.title, f"/lessons?lesson={name}") for name, lesson in library().lessons.items()]
    assert sorted(pair for pair in LINKS if pair[0] not in VIEWS) == sorted(built_in)


@pytest.mark.parametrize("words", VIEWS)
def test_a_view_opens_whole_and_its_methods_can_run(words):
    experiment, _, ignored = from_query(VIEWS[words].query, GROUPS[VIEWS[words].path])
    assert ignored == []
    problem = Source(experiment.problem, experiment.run.seed).problem
    for pin in experiment.compared:
        Plan(problem, pin.method, experiment.run)  # it refuses a method that does not suit the problem
    assert experiment.view.picture in ("none", *pictures.offered(problem))
