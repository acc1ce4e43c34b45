"""A lesson's experiment on the page: the prediction, the controls, the charts and the verdicts."""

import streamlit as st

from sgdlab.jobs.source import Source
from sgdlab.lessons import LessonTask, Part, Verdict, judge, right_choices
from sgdlab.present import report
from sgdlab.present.charts.curves import comparison_figures
from sgdlab.settings import SETTINGS
from sgdlab.studies.comparison import Comparison
from sgdlab.ui.cache import remember
from sgdlab.ui.lessons.place import Place, move_control
from sgdlab.ui.limits import LIMITS
from sgdlab.ui.scrubber import scrub
from sgdlab.ui.state import State
from sgdlab.ui.text import plain
from sgdlab.ui.work import work_on

_REDUCE = "the lesson's epochs, seeds, methods, values, n or d"
_BADGES = {
    True: ":green-badge[✓ Holds]",
    False: ":red-badge[✗ Does not hold]",
    None: ":gray-badge[? Cannot be tested]",
}


def question(part: Part) -> None:
    with st.container(key="lessons-question", gap=None):
        st.title(part.question, anchor=False)
        st.markdown(part.setup)


def second_control(state: State, place: Place) -> None:
    if len(place.position) == 1:
        return
    control, key = place.part.controls[1], f"second-{place.key}"
    ticks = [plain(control.tick(value)) for value in control.values]
    st.session_state[key] = control.values.index(place.position[1])
    st.segmented_control(
        plain(control.label), range(len(ticks)), format_func=ticks.__getitem__, key=key, required=True,
        help=plain(SETTINGS[control.setting].help),
        on_change=lambda: move_control(state, place, 1, control.values[st.session_state[key]]),
    )  # fmt: skip


def prediction(state: State, place: Place) -> str | None:
    """The student's pick. It is kept while the controls move, and while they look at other lessons."""
    return st.pills(
        f"**Predict.** {place.part.predict}", place.part.choices, key=f"pick-{place.key}",
        persist_state="session", on_change=state.update,
    )  # fmt: skip


def run(state: State, place: Place) -> LessonTask:
    """The part's runs, as far as they have come. Students at the same position share them."""
    part, position = place.part, place.position
    key = (("lesson", part, position),)

    def start() -> LessonTask:
        _check_data(place)
        task = LessonTask(part, position, remember)
        LIMITS.check_task(task, _REDUCE)  # before it takes room in the cache
        return task

    return work_on(state, key, lambda: remember(key, start, lambda task: task.nbytes), _REDUCE)


def charts(state: State, place: Place, task: LessonTask, predicted: bool) -> None:
    part, control = place.part, place.part.controls[0]
    scrub(
        [comparison_figures(frame) for frame in task.frames], [control.tick(value) for value in control.values],
        f"frames-{place.key}", control.label, control.values.index(place.position[0]),
        lambda at: move_control(state, place, 0, control.values[at]), part.experiment(place.position).stamp, 345,
        [_caption(part, frame, predicted) for frame in task.frames],
    )  # fmt: skip


def verdicts(place: Place, found: list[Verdict]) -> None:
    part = place.part
    at = ", ".join(f"{one.label}: {one.tick(value)}" for one, value in zip(part.controls, place.position, strict=True))
    with st.container(key="lessons-verdicts"):
        st.markdown(f"## Verdict\n\n:small[{plain(at)}]", anchors=False)
        if not found:
            st.markdown("Running the seeds…")
            return
        claims = (
            f"{_BADGES[verdict.holds]} **{claim.text}**  \n{plain(verdict.evidence)}"
            for claim, verdict in zip(part.claims, found, strict=True)
        )
        st.markdown("\n\n".join(claims))


def marked(part: Part, found: list[Verdict], pick: str | None) -> str:
    """Markdown that says whether the verdicts bear the prediction out."""
    if pick is None or not found:
        return ""
    if not (right := right_choices(part, found)):
        return "That cannot be tested with these controls."
    if pick in right:
        return ":green-badge[✓ Right] Can you move the controls so that it is not?"
    return f":red-badge[✗ Not here] With these controls the runs say “{'” and “'.join(right)}”."


def _caption(part: Part, frame: Comparison, predicted: bool) -> str:
    """What a frame shows is put in words only after the prediction, which it would give away."""
    constants = report.constants(frame.problem) if part.constants else []
    facts = [f"{symbol} = {value}".replace("_max", "ₘₐₓ") for symbol, value, _ in constants if symbol in part.constants]
    if predicted:
        return " · ".join([*facts, f"As drawn: {judge(part.claims[0], frame).evidence}"])
    troubled = (outcome for outcome in frame.outcomes if outcome.repeats is None or outcome.repeats.diverged)
    return " · ".join([*facts, *(f"“{one.label}” {'diverged' if one.repeats else 'cannot run'}" for one in troubled)])


def _check_data(place: Place) -> None:
    """Before any data are drawn. All the frames' data sets are held at once, so they count as one."""
    frames = place.part.frames(place.position)
    drawn = {Source(e.problem, e.run.seed).key[0]: e.problem for e in frames if e.problem.dataset == "simulated"}
    if drawn:
        rows, features = sum(problem.n for problem in drawn.values()), max(problem.d for problem in drawn.values())
        LIMITS.reading.check_shape(rows, features, "This lesson", "reduce its n, d or values")
