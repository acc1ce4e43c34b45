"""A question, a prediction, an experiment, and a verdict that is computed from it."""

import streamlit as st

from sgdlab.lessons import library
from sgdlab.settings.lessons import LessonSettings
from sgdlab.ui import text
from sgdlab.ui.lessons import experiment
from sgdlab.ui.lessons.place import contents, heading, locate, start_at_top, step_button
from sgdlab.ui.state import go_to, open_page

state = open_page("Lessons", LessonSettings)
lessons = library()
place = locate(state.group(LessonSettings), lessons)
st.set_page_config(page_title=f"{place.lesson.title} · SGD Lab")

contents(state, place, lessons)
with st.sidebar:
    text.warn(lessons.faults, "**Left out:**", as_written=True)

with st.container(key="lessons-page"):
    text.warn(place.ignored, "**Ignored:**")
    start_at_top(place)
    heading(state, place, lessons)
    experiment.question(place.part)
    with st.container(horizontal=True, vertical_alignment="bottom", key="lessons-choices"):
        pick = experiment.prediction(state, place)
        mark = st.container(key="lessons-mark")
        experiment.second_control(state, place)

    task = experiment.run(state, place)
    mark.markdown(experiment.marked(place.part, task.verdicts, pick))
    experiment.charts(state, place, task, predicted=pick is not None)

    verdicts, why = st.columns([5, 6], gap="large")
    with verdicts:
        experiment.verdicts(place, task.verdicts)
    with why.container(key="lessons-why"):
        st.markdown(f"## Why\n\n{place.part.explanation}", anchors=False)
    with st.container(horizontal=True, horizontal_alignment="distribute", key="lessons-end"):
        if st.button("Open in the Playground", key="lessons-open", help="Replaces the Playground's settings and pins."):
            go_to("playground", lambda state: state.load(place.part.experiment(place.position)))
        step_button(state, place, lessons, 1, "Next: {title}", key="lessons-onward", type="primary")
