"""The cells of a sweep: the settings of each, its problem, and what they will all cost."""

import collections
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from sgdlab.errors import InputError
from sgdlab.jobs.source import Source
from sgdlab.jobs.tasks import Remember, forget, problem_work, run_work
from sgdlab.problems.problem import Problem
from sgdlab.schema.kinds import Choice
from sgdlab.settings import Experiment, ProblemSettings
from sgdlab.settings.sweep import SCORES, SWEEPABLE, Points
from sgdlab.studies.comparison import points_for, shown
from sgdlab.studies.repeats import distinct_seeds
from sgdlab.wording import brief

if TYPE_CHECKING:
    from sgdlab.data.table import Table

Place = tuple[int, ...]  # an index into the values of each swept setting
MOST_RUNS = 10_000_000
_CURVE_POINTS = 160
_PROBLEM = ProblemSettings.declared()


class Size(NamedTuple):
    n: int
    d: int


def why_not(name: str, experiment: Experiment) -> str | None:
    """Why sweeping this setting would change nothing."""
    return SWEEPABLE[name].unless(vars(experiment.problem) | vars(experiment.method))


class Grid:
    """`source` is a problem to use in place of the experiment's, or the file that the experiment needs.

    With `curves`, the runs are kept as well as their scores.
    """

    def __init__(
        self,
        experiment: Experiment,
        over: Mapping[str, Iterable[Any]],
        score: str = "gap",
        source: Problem | Table | None = None,
        curves: bool = False,
    ) -> None:
        self.over, self.source, self.curves = _checked(over, experiment, isinstance(source, Problem)), source, curves
        self.score = Choice(None, "", "", options=SCORES).check("score", score)
        self.metric = "gap" if score == "cost" else score
        replaced = [*self.over, *(["step_scale"] if "step" in self.over else [])]
        #: What all cells share. The swept settings are at their defaults.
        self.experiment = Experiment.of(experiment.values() | {name: SWEEPABLE[name].default for name in replaced})
        self.shape = tuple(map(len, self.over.values()))
        self.seeds = distinct_seeds(experiment.method, experiment.run)
        self.of_problem = [name for name in self.over if name in _PROBLEM]
        #: A cost is read off the curve that the Playground draws, which with theory on is the mean.
        self.summary = (shown(experiment.view) if score == "cost" else experiment.view).summary
        #: A run that stops early can predict well on a problem whose minimiser does not, so both are scored.
        self.scores_minimiser = score == "holdout_loss" and bool(self.of_problem)
        if (runs := math.prod(self.shape) * self.seeds) > MOST_RUNS:
            raise InputError(
                f"This sweep has {runs:,} runs, and the limit is {MOST_RUNS:,}: use fewer values or seeds."
            )

    def places(self) -> list[Place]:
        """Every cell, with those that share a problem side by side."""
        places = itertools.product(*map(range, self.shape))
        return sorted(places, key=lambda place: place[::-1] if self.of_problem == list(self.over)[1:] else place)

    def values(self, place: Place) -> dict[str, Any]:
        return {name: values[index] for (name, values), index in zip(self.over.items(), place, strict=True)}

    def experiment_at(self, place: Place) -> Experiment:
        return self.experiment.replace(**self.values(place))

    def base_problem(self, remember: Remember = forget) -> Problem:
        if isinstance(self.source, Problem):
            return self.source
        return Source(self.experiment.problem, self.experiment.run.seed, self.source, remember).problem

    def points(self, size: Any) -> int:
        """A final score needs only the ends of a run. A cost is read off the same checkpoints as in the Playground."""
        if self.score != "cost" and not self.curves:
            return 2
        points = points_for(size.n, size.d, self.experiment.run.repeats)
        return points if self.score == "cost" else min(points, _CURVE_POINTS)

    def largest_problem(self) -> ProblemSettings:
        return self.experiment.problem.replace(**{name: max(self.over[name]) for name in "nd" if name in self.over})

    def cost(self, base: Size) -> tuple[float, int]:
        """The work and the bytes of the whole sweep, where the problem that is not swept has this size."""
        sizes = {name: values for name, values in self.over.items() if name in ("n", "d", "epochs")}
        fixed: dict[str, Any] = base._asdict() | {"epochs": self.experiment.run.epochs}
        kinds = collections.Counter(
            tuple((fixed | dict(zip(sizes, values, strict=True))).values())
            for values in itertools.product(*sizes.values())
        )
        cells = math.prod(self.shape) / kinds.total()
        problems = math.prod(len(self.over[name]) for name in self.of_problem) / kinds.total()
        averaged = "average_from" in self.over or self.experiment.method.average_from is not None
        work = kept = passing = 0.0
        for (n, d, epochs), count in kinds.items():
            points = self.points(Size(n, d))
            work += count * (problems * problem_work(n, d) + cells * self.seeds * run_work(n, d, epochs, points))
            runs = self.seeds * 8 * (points * ((1 + averaged) * d + 12) + 500) + 8 * n
            data = 8 * (n + 1000 + min(n, d)) * (d + 5) if self.of_problem else 0
            kept += count * cells * (16 * self.seeds + 264 + (runs + data if self.curves else 0))
            passing = max(passing, runs + data)
        return work, int(kept + 2 * passing)


def _checked(over: Mapping[str, Iterable[Any]], experiment: Experiment, given_rows: bool) -> dict[str, Points]:
    if not isinstance(over, Mapping) or len(over) not in (1, 2):
        raise InputError("A sweep varies one or two settings: give their values, as in over={'momentum': [0, 0.5]}.")
    if set(over) == {"step", "step_scale"}:
        raise InputError("`step` and `step_scale` set the same thing: sweep one of them.")
    checked = {}
    for name, values in over.items():
        Choice(None, "", "", options=SWEEPABLE).check("The setting to sweep", name)
        if reason := why_not(name, experiment):
            raise InputError(f"`{name}` cannot be swept here: {reason}.")
        if given_rows and name in _PROBLEM and name != "lam":
            raise InputError(f"{name} cannot be swept on a Problem, whose rows are fixed: pass an sgdlab.Experiment.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"{name} = {brief(values)} is not a list: give the values to try, as in [1, 2, 4].")
        checked[name] = tuple(SWEEPABLE[name].check(name, value) for value in itertools.islice(values, MOST_RUNS + 1))
        if not checked[name]:
            raise InputError(f"{name} has no values to try: give at least one.")
    return checked
