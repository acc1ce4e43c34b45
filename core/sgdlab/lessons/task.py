"""The work behind one view of a lesson: a frame for each value of its first control, then seeds for the verdicts."""

import dataclasses
import math
import threading
import time

from sgdlab.jobs.tasks import CORES, Remember, forget
from sgdlab.lessons.lesson import Part, Position
from sgdlab.lessons.verdicts import Verdict, judge
from sgdlab.studies.comparison import Comparison, ComparisonTask


class LessonTask:
    """`frames` and `verdicts` are empty until they are ready. A whole class may advance one task."""

    def __init__(self, part: Part, position: Position, remember: Remember = forget) -> None:
        self.part = part
        self.frames: list[Comparison] = []
        self.verdicts: list[Verdict] = []
        experiments = [*part.frames(position), part.experiment(position).replace(repeats=part.seeds)]
        self._tasks = [ComparisonTask(experiment, None, remember) for experiment in experiments]
        self._lock = threading.Lock()
        self.work = sum(task.work for task in self._tasks)
        self.nbytes = sum(task.nbytes for task in self._tasks)

    @property
    def progress(self) -> float:
        return sum(task.work * task.progress for task in self._tasks) / self.work

    @property
    def done(self) -> bool:
        return bool(self.verdicts)

    def advance(self, seconds: float = math.inf, threads: int = CORES) -> None:
        deadline = time.perf_counter() + seconds
        with self._lock:
            *frames, seeds = self._tasks
            if not self.frames and all(_finish(task, deadline, threads) for task in frames):
                self.frames = [self._named(task.result()) for task in frames]
            if self.frames and not self.done and _finish(seeds, deadline, threads):
                comparison = self._named(seeds.result())
                self.verdicts = [judge(claim, comparison) for claim in self.part.claims]

    def _named(self, comparison: Comparison) -> Comparison:
        first, *rest = comparison.outcomes
        return dataclasses.replace(comparison, outcomes=[first._replace(label=self.part.methods[0].name), *rest])


def _finish(task: ComparisonTask, deadline: float, threads: int) -> bool:
    if not task.done and (left := deadline - time.perf_counter()) > 0:
        task.advance(left, threads)
    return task.done
