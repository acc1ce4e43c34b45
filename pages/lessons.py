"""A question, a prediction, an experiment, and a verdict that is computed from it."""

import streamlit as st

from sgdlab.lessons import library
from sgdlab.settings.lessons import LessonSettings
from sgdlab.ui import text
from sgdlab.ui.lessons import experiment
from sgdlab.ui.lessons.navigation import contents, heading, locate, start_at_top, step_button
from sgdlab.ui.state import go_to, open_page

state = open_page("Lessons", LessonSettings)
lessons = library()
here = locate(state.group(LessonSettings), lessons)
st.set_page_config(page_title=f"{here.lesson.title} · SGD Lab")

contents(state, here, lessons)
with st.sidebar:
    text.warn(lessons.faults, "**Left out:**", as_written=True)
    text.warn(lessons.slips, "**To correct:**", as_written=True)

with st.container(key="lessons-page"):
    text.warn(here.ignored, "**Ignored:**")
    start_at_top(here)
    heading(state, here, lessons)
    experiment.question(here.part)
    with st.container(horizontal=True, vertical_alignment="bottom", key="lessons-choices"):
        pick = experiment.prediction(state, here)
        mark = st.container(key="lessons-mark")
        experiment.second_control(state, here)

    task = experiment.run(state, here)
    revealed = pick is not None or experiment.asked_to_see(here)
    mark.markdown(experiment.marked(here.part, task.frame, pick))
    experiment.charts(state, here, task, revealed)

    if revealed:
        verdicts, why = st.columns([5, 6], gap="large")
        with verdicts:
            experiment.verdicts(here, task.frame)
        with why.container(key="lessons-why"):
            st.markdown(f"## Why\n\n{here.part.explanation}", anchors=False)
    else:
        experiment.offer_verdict(state, here)
    with st.container(horizontal=True, horizontal_alignment="distribute", key="lessons-end"):
        if st.button("Open in the Playground", key="lessons-open", help="Replaces the Playground's settings and pins."):
            go_to("playground", lambda state: state.load(here.part.experiment(here.position)))
        step_button(state, here, lessons, 1, "Next: {title}", key="lessons-onward", type="primary")
