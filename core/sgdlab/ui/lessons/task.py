"""Running a lesson's part: the frame that the student looks at, then the others along the slider."""

import functools
import math

from sgdlab.interrupts import interruptible
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.tasks import Steps, Task
from sgdlab.lessons.family import Position
from sgdlab.lessons.lesson import LessonPart
from sgdlab.present.lessons import LessonFrame, frame_of
from sgdlab.studies.comparison import ComparisonTask
from sgdlab.ui.limits import LIMITS

REDUCE = "the lesson's epochs, seeds, methods, values, n or d"
_BYTES_PER_METHOD = 64 * 1024  # of a frame's curves and bands
_PICTURE_BYTES = 256 * 1024


def admit(task: ComparisonTask) -> None:
    """The server's limits, which checking and grading keep too."""
    LIMITS.check_problem(task.experiment.problem)
    LIMITS.check_task(task, REDUCE)


class _FrameTask(Task):
    """Lets go of its runs once the frame is made."""

    def __init__(self, part: LessonPart, position: Position, cache: Cache) -> None:
        runs = ComparisonTask(part.experiment(position), None, cache)
        super().__init__(runs.work, runs.nbytes, runs.scratch)
        self._part = part
        self._runs: ComparisonTask | None = runs
        self.frame: LessonFrame | None = None

    @property
    def progress(self) -> float:
        return min(runs.progress, 0.99) if (runs := self._runs) else 1.0

    def steps(self) -> Steps:
        if runs := self._runs:
            yield from runs
            with interruptible():  # a picture may take a while
                self.frame, self._runs = frame_of(self._part, runs.result()), None


class LessonTask(Task):
    """If the whole slider would take more than `most_work`, only the value in view is run."""

    def __init__(
        self, part: LessonPart, position: Position, cache: Cache = NO_CACHE, most_work: float = math.inf
    ) -> None:
        positions, size = part.along_slider(position), _BYTES_PER_METHOD * len(part.methods)
        size += _PICTURE_BYTES * ("picture" in part.settings)
        self._slider = [
            cache((("frame", part, at),), functools.partial(_FrameTask, part, at, cache), lambda _: size)
            for at in positions
        ]
        self._in_view = self._slider[positions.index(position)]
        self._tasks = [self._in_view]
        if sum(task.work for task in self._slider) <= most_work:
            self._tasks += [task for task in self._slider if task is not self._in_view]
        super().__init__(sum(task.work for task in self._tasks), max(task.peak_bytes for task in self._tasks))

    @property
    def frame(self) -> LessonFrame | None:
        """The one in view, once it is ready."""
        return self._in_view.frame

    @property
    def frames(self) -> list[LessonFrame | None]:
        """One for each value of the slider. Those out of view come all at once, so the axes widen only once."""
        done = self.done
        return [task.frame if done or task is self._in_view else None for task in self._slider]

    @property
    def progress(self) -> float:
        return sum(task.work * task.progress for task in self._tasks) / self.work

    def steps(self) -> Steps:
        for task in self._tasks:
            yield from task
