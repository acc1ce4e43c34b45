"""Running a lesson's part: the frame that the student looks at, then the others along the slider."""

import functools
import math
import threading
import time

from sgdlab.jobs.tasks import CORES, Remember, forget
from sgdlab.lessons.lesson import LessonPart, Position
from sgdlab.present.lessons import Frame, frame_of
from sgdlab.studies.comparison import ComparisonTask

_BYTES_PER_METHOD = 64 * 1024  # of a frame's curves and bands


class _FrameTask:
    """Lets go of its runs once the frame is made. A whole class may advance one."""

    def __init__(self, part: LessonPart, position: Position, remember: Remember) -> None:
        task = ComparisonTask(part.experiment(position), None, remember)
        self._part, self._lock = part, threading.Lock()
        self._task: ComparisonTask | None = task
        self.work, self.nbytes = task.work, task.nbytes
        self.frame: Frame | None = None
        self.progress = 0.0

    def advance(self, seconds: float, threads: int) -> None:
        with self._lock:
            if task := self._task:
                task.advance(seconds, threads)
                if task.done:
                    self.frame, self._task = frame_of(self._part, task.result()), None
                self.progress = task.progress


class LessonTask:
    """If the whole slider would take more than `most_work`, only the value in view is run."""

    def __init__(
        self, part: LessonPart, position: Position, remember: Remember = forget, most_work: float = math.inf
    ) -> None:
        positions, size = part.along_slider(position), _BYTES_PER_METHOD * len(part.methods)
        self._slider: list[_FrameTask] = [
            remember((("frame", part, at),), functools.partial(_FrameTask, part, at, remember), lambda _: size)
            for at in positions
        ]
        self._in_view = self._slider[positions.index(position)]
        self._tasks = [self._in_view]
        if sum(task.work for task in self._slider) <= most_work:
            self._tasks += [task for task in self._slider if task is not self._in_view]
        self.work = sum(task.work for task in self._tasks)
        self.nbytes = max(task.nbytes for task in self._tasks)

    @property
    def frame(self) -> Frame | None:
        """The one in view, once it is ready."""
        return self._in_view.frame

    @property
    def frames(self) -> list[Frame | None]:
        """One for each value of the slider. Those out of view come all at once, so the axes widen only once."""
        done = self.done
        return [task.frame if done or task is self._in_view else None for task in self._slider]

    @property
    def progress(self) -> float:
        return sum(task.work * task.progress for task in self._tasks) / self.work

    @property
    def done(self) -> bool:
        return all(task.frame for task in self._tasks)

    def advance(self, seconds: float = math.inf, threads: int = CORES) -> None:
        deadline = time.perf_counter() + seconds
        for task in self._tasks:
            if not task.frame and (left := deadline - time.perf_counter()) > 0:
                task.advance(left, threads)
