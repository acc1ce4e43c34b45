"""Where the reader is: the lesson, its part and its controls, and the ways to move between lessons."""

from typing import Any, NamedTuple

import streamlit as st

from sgdlab.lessons import Lesson, LessonPart, Library
from sgdlab.lessons.family import Position
from sgdlab.settings.lessons import LessonSettings
from sgdlab.ui.browser import widget_value
from sgdlab.ui.state import State
from sgdlab.ui.text import plain
from sgdlab.wording import brief, suggest

CONTROL_NAMES = ("lesson_first", "lesson_second")
_MOST_NAMED_PARTS = 4  # more titles than this do not fit on a line


class Bookmark[P = Any](NamedTuple):
    lesson: Lesson
    part: P
    number: int  # of the part, from 1
    position: Position
    ignored: list[str]  # what the link asked for in vain

    @property
    def key(self) -> str:
        return f"{self.lesson.name.encode().hex()}-{self.number}"  # a component's key may not hold just any text


def locate(settings: LessonSettings, library: Library) -> Bookmark:
    """Where the settings point, or as near to it as exists."""
    ignored, names = [], list(library.lessons)
    if settings.lesson and settings.lesson not in names:
        ignored.append(f"There is no lesson named {brief(settings.lesson)}.{suggest(settings.lesson, names)}")
        settings = LessonSettings()
    lesson = library.lessons[settings.lesson or names[0]]
    if settings.lesson_part > len(lesson.parts):
        ignored.append(f"This lesson has no part {settings.lesson_part}.")
        settings = LessonSettings()
    part, position = lesson.parts[settings.lesson_part - 1], []
    linked = part.controls if isinstance(part, LessonPart) else ()  # a homework's controls stay in the browser
    for control, name in zip(linked, CONTROL_NAMES, strict=False):
        offered, text = {control.write(value): value for value in control.values}, getattr(settings, name)
        if text and text not in offered:
            ignored.append(f"{name} = {brief(text)} is not offered: use {', '.join(offered)}.")
        position.append(offered.get(text, control.start))
    return Bookmark(lesson, part, settings.lesson_part, tuple(position), ignored)


def move_control(state: State, here: Bookmark, which: int, value: Any) -> None:
    position = [*here.position[:which], value, *here.position[which + 1 :]]
    texts = [control.write(at) for control, at in zip(here.part.controls, position, strict=True)]
    _go(state, here.lesson.name, here.number, *texts)


def contents(state: State, here: Bookmark, library: Library) -> None:
    titles = {name: plain(lesson.title) for name, lesson in library.lessons.items()}
    titles |= {name: f"{n} · {titles[name]}" for name, n in _numbers(library).items()}

    def chosen(key: str) -> None:
        if state.browser.was_moved(key) and (name := widget_value(key)):
            _go(state, name)

    st.sidebar.subheader("Lessons", anchor=False)
    for place, (chapter, lessons) in enumerate(library.chapters.items()):
        key, current = f"lessons-chapter-{place}", chapter == here.lesson.chapter
        names = [lesson.name for lesson in lessons]
        state.browser.hold(key, here.lesson.name if current else None, [titles[name] for name in names])
        st.sidebar.expander(plain(chapter), expanded=current).radio(
            plain(chapter), names, index=names.index(here.lesson.name) if current else None, key=key,
            format_func=titles.__getitem__, label_visibility="collapsed", on_change=chosen, args=(key,),
            width="stretch",
        )  # fmt: skip


def heading(state: State, here: Bookmark, library: Library) -> None:
    """The lesson's title, its parts, and the way back and on."""
    lesson, numbers, key = here.lesson, _numbers(library), f"parts-{here.key}"

    def turned() -> None:
        if (number := widget_value(key)) not in (None, here.number):  # a browser that is behind repeats the old part
            _go(state, lesson.name, number)

    with st.container(horizontal=True, vertical_alignment="center", key="lessons-heading"):
        kind = "Homework" if lesson.questions else f"Lesson {numbers[lesson.name]} of {len(numbers)}"
        st.markdown(f"**{kind}** · {plain(lesson.title)}", width="content")
        if len(lesson.parts) > 1:
            named = len(lesson.parts) <= _MOST_NAMED_PARTS
            titles = {
                n: f"{n} · {plain(part.title)}" if named or n == here.number else str(n)
                for n, part in enumerate(lesson.parts, 1)
            }
            st.session_state[key] = here.number
            st.segmented_control(
                "Part", list(titles), format_func=titles.__getitem__, key=key, required=True,
                default=here.number, label_visibility="collapsed", on_change=turned,
            )  # fmt: skip
        with st.container(horizontal=True, horizontal_alignment="right", key="lessons-steps"):
            for step, words in ((-1, "‹ Previous"), (1, "Next ›")):
                step_button(state, here, library, step, words, key=f"lessons-step{step}", type="tertiary")


def question(here: Bookmark) -> None:
    with st.container(key="lessons-question", gap=None):
        st.title(here.part.question, anchor=False)
        st.markdown(here.part.setup)


def start_at_top(here: Bookmark) -> None:
    """The script runs again only when its text changes, which is when another part opens."""
    script = f"/* {here.key} */ document.querySelector('.st-key-lessons-page')?.scrollIntoView()"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def step_button(state: State, here: Bookmark, library: Library, step: int, words: str, **look: Any) -> None:
    """To the part before or after this one, which may be in another lesson. `words` may hold its {title}."""
    route = [(lesson, n) for lesson in library.lessons.values() for n in range(1, len(lesson.parts) + 1)]
    at = route.index((here.lesson, here.number)) + step
    if not 0 <= at < len(route):
        st.button(words.replace(": {title}", ""), disabled=True, **look)
        return
    lesson, number = route[at]
    title = lesson.parts[number - 1].title if lesson is here.lesson else lesson.title
    st.button(words.format(title=plain(title)), on_click=_go, args=(state, lesson.name, number), **look)


def _numbers(library: Library) -> dict[str, int]:
    names = [name for name, lesson in library.lessons.items() if not lesson.questions]
    return {name: n for n, name in enumerate(names, 1)}


def _go(state: State, lesson: str, part: int = 1, first: str = "", second: str = "") -> None:
    state.update(**LessonSettings(lesson, part, first, second).values())
