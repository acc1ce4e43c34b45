"""A lesson's experiment on the page: the prediction, the controls, the charts and the verdicts."""

import streamlit as st

from sgdlab.jobs.source import Source
from sgdlab.lessons import LessonPart, right_choices
from sgdlab.present.lessons import LessonFrame
from sgdlab.settings import SETTINGS
from sgdlab.ui.browser import widget_value
from sgdlab.ui.cache import CACHE
from sgdlab.ui.lessons.navigation import Bookmark, move_control
from sgdlab.ui.lessons.task import REDUCE, LessonTask
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.scrubber import scrub
from sgdlab.ui.state import State, go_to
from sgdlab.ui.text import plain
from sgdlab.ui.work import unfinished, work_on

_ASKED = "lessons-asked"  # the parts whose verdict the student has asked to see
_BADGES = {
    True: ":green-badge[✓ Holds]",
    False: ":red-badge[✗ Does not hold]",
    None: ":gray-badge[? Cannot be tested]",
}


def show(state: State, here: Bookmark[LessonPart]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", key="lessons-choices"):
        pick = prediction(state, here)
        mark = st.container(key="lessons-mark")
        second_control(state, here)

    task = run(state, here)
    revealed = pick is not None or asked_to_see(here)
    mark.markdown(marked(here.part, task.frame, pick))
    charts(state, here, task, revealed)

    if revealed:
        left, right = st.columns([5, 6], gap="large")
        with left:
            verdicts(state, here, task.frame)
        with right.container(key="lessons-why"):
            st.markdown(f"## Why\n\n{here.part.explanation}", anchors=False)
    else:
        offer_verdict(state, here)


def offer_playground(here: Bookmark[LessonPart]) -> None:
    if st.button("Open in the Playground", key="lessons-open", help="Replaces the Playground's settings and pins."):
        go_to("playground", lambda state: state.load(here.part.experiment(here.position)))


def second_control(state: State, here: Bookmark[LessonPart]) -> None:
    if len(here.position) == 1:
        return
    control, key = here.part.controls[1], f"second-{here.key}"
    ticks = [plain(control.tick(value)) for value in control.values]

    def moved() -> None:
        if state.browser.was_moved(key) and widget_value(key) not in (None, place):
            move_control(state, here, 1, control.values[widget_value(key)])

    # Without a default it would show no choice, if a rerun overtook the message that sets it.
    state.browser.hold(key, place := control.values.index(here.position[1]))
    st.segmented_control(
        plain(control.label), range(len(ticks)), format_func=ticks.__getitem__, key=key, required=True,
        help=plain(SETTINGS[control.setting].help),
        default=place, on_change=moved,
    )  # fmt: skip


def prediction(state: State, here: Bookmark[LessonPart]) -> str | None:
    """The student's pick. It is kept while the controls move, and while they look at other lessons."""
    key = f"pick-{here.key}"
    kept = pick if (pick := st.session_state.get(key)) in here.part.choices else None
    return st.pills(
        f"**Predict.** {here.part.predict}", here.part.choices, key=key, default=kept,
        required=True, persist_state="session", on_change=state.update,
    )  # fmt: skip


def asked_to_see(here: Bookmark[LessonPart]) -> bool:
    return here.key in st.session_state.get(_ASKED, ())


def offer_verdict(state: State, here: Bookmark[LessonPart]) -> None:
    def ask() -> None:
        st.session_state.setdefault(_ASKED, set()).add(here.key)
        state.update()

    with st.container(key="lessons-held", horizontal=True, vertical_alignment="center"):
        st.markdown("Make your prediction above, and the verdict and its reasons appear here.", width="content")
        st.button("Show them without predicting", key="lessons-reveal", on_click=ask)


def run(state: State, here: Bookmark[LessonPart]) -> LessonTask:
    """The part's runs, as far as they have come. Students at the same position share them."""

    def start() -> LessonTask:
        _check_data(here)
        return LessonTask(here.part, here.position, CACHE, LIMITS.max_work * 1e9)

    return work_on(state, (("lesson", here.part, here.position),), start, REDUCE)


def charts(state: State, here: Bookmark[LessonPart], task: LessonTask, revealed: bool) -> None:
    part, control = here.part, here.part.controls[0]
    frames = task.frames
    scrub(
        [frame.shown(revealed) if frame else [] for frame in frames], [control.tick(value) for value in control.values],
        f"frames-{here.key}", control.label, control.values.index(here.position[0]),
        lambda at: move_control(state, here, 0, control.values[at]), part.experiment(here.position).stamp, 345,
        [frame.caption(revealed) if frame else "Not run yet." for frame in frames],
        held="y" if control.setting == "epochs" else "xy",
    )  # fmt: skip


def verdicts(state: State, here: Bookmark[LessonPart], frame: LessonFrame | None) -> None:
    part = here.part
    at = ", ".join(f"{one.label}: {one.tick(value)}" for one, value in zip(part.controls, here.position, strict=True))
    with st.container(key="lessons-verdicts"):
        st.markdown(f"## Verdict\n\n:small[{plain(f'{at}. {frame.basis}' if frame else at)}]", anchors=False)
        if not frame:
            st.markdown(unfinished(state))
            return
        claims = (
            f"{_BADGES[verdict.holds]} **{claim.text}**  \n{plain(verdict.evidence)}"
            for claim, verdict in zip(part.claims, frame.verdicts, strict=True)
        )
        st.markdown("\n\n".join(claims))


def marked(part: LessonPart, frame: LessonFrame | None, pick: str | None) -> str:
    """Markdown that says whether the verdicts bear the prediction out."""
    if pick is None or not frame:
        return ""
    if not (right := right_choices(part, frame.verdicts)):
        return "That cannot be tested with these controls."
    if pick in right:
        return ":green-badge[✓ Right] Can you move the controls so that it is not?"
    return f":red-badge[✗ Not here] With these controls the runs say “{'” and “'.join(right)}”."


def _check_data(here: Bookmark[LessonPart]) -> None:
    """Before any data are drawn. The data sets along the slider count as one."""
    frames = map(here.part.experiment, here.part.along_slider(here.position))
    drawn = {Source(e.problem, e.run.seed).key[0]: e.problem for e in frames if e.problem.dataset == "simulated"}
    if drawn:
        rows, features = sum(problem.n for problem in drawn.values()), max(problem.d for problem in drawn.values())
        LIMITS.reading.check_shape(rows, features, "This lesson", "reduce its n, d or values")
