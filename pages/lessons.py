"""A question, a prediction, an experiment, and a verdict that is computed from it."""

import streamlit as st

from sgdlab.lessons import LessonPart, library
from sgdlab.settings.lessons import LessonSettings
from sgdlab.ui import text
from sgdlab.ui.lessons import experiment, homework
from sgdlab.ui.lessons.navigation import contents, heading, locate, question, start_at_top, step_button
from sgdlab.ui.state import open_page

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
    if here.lesson.questions:
        homework.bar(here.lesson)
    question(here)
    if teaching := isinstance(here.part, LessonPart):
        experiment.show(state, here)
    else:
        homework.sheet(state, here)
    with st.container(horizontal=True, horizontal_alignment="distribute" if teaching else "right", key="lessons-end"):
        if teaching:
            experiment.offer_playground(here)
        if here.lesson.questions and here.number == len(here.lesson.parts):
            st.markdown("That was the last part. **Download submission**, above, saves the file to hand in.")
        else:
            step_button(state, here, lessons, 1, "Next: {title}", key="lessons-onward", type="primary")
