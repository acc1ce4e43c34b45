"""The cells of a sweep: the settings of each, its problem, and what they will all cost."""

import collections
import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any

from sgdlab.engine import lanes
from sgdlab.engine.plan import Plan
from sgdlab.errors import InputError
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.costs import Cost, Costs, in_turn
from sgdlab.jobs.source import OBJECTIVE, Source
from sgdlab.problems.problem import Problem
from sgdlab.problems.registry import MODELS
from sgdlab.schema.kinds import Number, Values, one_of
from sgdlab.settings import Experiment, Method, ProblemSettings
from sgdlab.settings.experiment import settings_for
from sgdlab.settings.sweep import CHOICES, SCORES, SWEEPABLE, SweptValues, is_amount
from sgdlab.studies.comparison import shown
from sgdlab.studies.repeats import distinct_seeds
from sgdlab.wording import brief
lazy from sgdlab.data.table import Table

Index = tuple[int, ...]  # an index into the values of each swept setting
MOST_RUNS = 10_000_000
_CURVE_POINTS = 160
_LANE_SHARE = 0.4  # of the time of a single run
_FEWEST_LANES = 5  # a pack takes as long as a few single runs, however empty it is
_PROBLEM = ProblemSettings.declared()


def why_not(name: str, values: Values, beside: Mapping[str, Iterable[Any]] = {}) -> str | None:
    """Why sweeping this setting would change nothing, whichever option of the choices swept `beside` it is taken."""
    others = [{other: option} for other in beside if other in CHOICES and other != name for option in beside[other]]
    cells = [{**values, **other} for other in others or [{}]]
    kinds = [settings_for(cell).get(name) for cell in cells]
    reasons = [kind.unless(cell) if kind else "this method has none" for kind, cell in zip(kinds, cells, strict=True)]
    return reasons[0] if all(reasons) else None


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
        self.over, self.source, self.curves = _checked(over, experiment, source), source, curves
        self.score = one_of("score", score, SCORES)
        objective = source.settings if isinstance(source, Problem) else experiment.problem
        convex = MODELS[objective.model].convex
        if score == "gap" and not convex:
            self.score = "objective"  # with no known minimum, it ranks the cells as the gap would
        self.metric = "gap" if score == "cost" else self.score
        replaced = [*(self.over.keys() - CHOICES), *(["step_scale"] if "step" in self.over else [])]
        #: What all cells share. The swept numbers are at their defaults.
        self.experiment = Experiment.of(
            {name: value for name, value in experiment.changed().items() if name not in replaced}
        )
        self._shared = self.experiment.method.changed()
        self.shape = tuple(map(len, self.over.values()))
        self.choices = [name for name in self.over if name in CHOICES]
        self.seeds = max(distinct_seeds(method, experiment.run, objective) for method, _ in self.variants())
        #: It is settled for the whole grid, so a cell's rounding does not depend on how the cells are shared out.
        self.in_lanes = math.prod(len(self.over[name]) for name in self.over.keys() & lanes.PER_LANE) >= _FEWEST_LANES
        self.of_problem = [name for name in self.over if name in _PROBLEM]
        #: A cost is read off the curve that the Playground draws, which with theory on is the mean.
        self.summary = (shown(experiment.view) if score == "cost" else experiment.view).summary
        #: A run that stops early can predict well on a problem whose minimiser does not, so both are scored.
        self.scores_minimiser = score == "holdout_loss" and bool(self.of_problem) and convex
        if (runs := math.prod(self.shape) * self.seeds) > MOST_RUNS:
            raise InputError(
                f"This sweep has {runs:,} runs, and the limit is {MOST_RUNS:,}: use fewer values or seeds."
            )

    def variants(self) -> list[tuple[Method, dict[str, str]]]:
        """The method under each swept choice, and the settings that it had to leave at their defaults, with why."""
        combinations = itertools.product(*(self.over[name] for name in self.choices))
        chosen = (dict(zip(self.choices, options, strict=True)) for options in combinations)
        return [Method.settle(self._shared | options) for options in chosen]

    def places(self) -> list[Index]:
        """Every cell, a coarse grid first and then ever finer ones. Those that share a problem stay together."""
        ranks = [_halving_ranks(count) for count in self.shape]
        of_problem = [axis for axis, name in enumerate(self.over) if name in self.of_problem]

        def turn(place: Index) -> tuple[Any, ...]:
            own = [rank[index] for rank, index in zip(ranks, place, strict=True)]
            problem = [own[axis] for axis in of_problem]
            return max(problem, default=0), problem, max(own), own

        return sorted(itertools.product(*map(range, self.shape)), key=turn)

    def values(self, place: Index) -> dict[str, Any]:
        return {name: values[index] for (name, values), index in zip(self.over.items(), place, strict=True)}

    def problem_values(self, place: Index) -> dict[str, Any]:
        return {name: value for name, value in self.values(place).items() if name in self.of_problem}

    def experiment_at(self, place: Index) -> Experiment:
        return Experiment.settle(self.experiment.changed() | self.values(place))[0]

    def plan_at(self, place: Index, problem: Problem) -> Plan:
        """Under a swept choice, a setting that does not apply is left at its default, unless it is swept too."""
        values, run = self.values(place), self.experiment.run
        if "epochs" in values:
            run = run.replace(epochs=values["epochs"])
        known = Method.group_for(vars(self.experiment.method) | values).declared()
        own = self._shared | {name: values[name] for name in values if name in known}
        method, dropped = Method.settle(own) if self.choices else (Method(**own), {})
        for name in dropped.keys() & values.keys():
            raise InputError(dropped[name])
        return Plan(problem, method, run, self.points(Costs.of(problem)))

    def base_problem(self, cache: Cache = NO_CACHE) -> Problem:
        if isinstance(self.source, Problem):
            return self.source
        return Source(self.experiment.problem, self.experiment.run.seed, self.source, cache).problem

    def points(self, costs: Costs) -> int:
        """A final score needs only the ends of a run. A cost is read off the same checkpoints as in the Playground."""
        if self.score != "cost" and not self.curves:
            return 2
        points = costs.points(self.experiment.run.repeats)
        return points if self.score == "cost" else min(points, _CURVE_POINTS)

    def largest_problem(self) -> ProblemSettings:
        return self.experiment.problem.replace(**{name: max(self.over[name]) for name in "nd" if name in self.over})

    def cost(self, base: Costs) -> Cost:
        """Of the whole sweep, given those of the problem that is not swept. Other settings count at their dearest."""
        sizes = {name: values for name, values in self.over.items() if name in ("n", "d", "hidden", "epochs")}
        kinds = [dict(zip(sizes, values, strict=True)) for values in itertools.product(*sizes.values())]
        cells = math.prod(self.shape) / len(kinds)
        problems = math.prod(len(self.over[name]) for name in self.of_problem) / len(kinds)
        amounts = {name: some for name, values in self.over.items() if (some := list(filter(is_amount, values)))}
        dearest = {name: (min if name == "lam" else max)(amounts[name]) for name in amounts.keys() & {"lam", "l1"}}
        least = {name: min(amounts[name]) for name in amounts.keys() & {"batch", "average_from"}}
        methods = [Method.settle(method.changed() | least)[0] for method, _ in self.variants()]
        parts = []
        for kind in kinds:
            epochs = kind.pop("epochs", self.experiment.run.epochs)
            objective = dearest | {name: kind.pop(name) for name in kind.keys() & OBJECTIVE}
            costs = (Costs.of_simulated(self.experiment.problem.replace(**kind)) if kind else base).under(**objective)
            points, setting_up = self.points(costs), in_turn([costs.data, costs.constants()])
            runs = in_turn(costs.run(method, epochs, points, [self.metric]) for method in methods)
            cell = runs.times(self.seeds / len(methods))
            width = lanes.WIDTH if self.in_lanes and costs.like.size <= lanes.MOST_FEATURES else 1
            share = _LANE_SHARE if width > 1 and points == 2 and lanes.suits(self.experiment.method) else 1.0
            held = cell.nbytes + setting_up.nbytes * bool(self.of_problem)
            parts.append(
                Cost(
                    problems * setting_up.work + cells * share * cell.work,
                    int(cells * (16 * self.seeds + 264 + held * self.curves)),
                    setting_up.peak + width * cell.nbytes + cell.scratch,
                )
            )
        return in_turn(parts)


def _halving_ranks(count: int) -> dict[int, int]:
    """Each index's turn: the two ends, then the middle, then the middle of each half, and so on."""
    order, spans = [0, count - 1][:count], collections.deque([(0, count - 1)])
    while spans:
        low, high = spans.popleft()
        if high - low > 1:
            order.append(middle := (low + high) // 2)
            spans += (middle, high), (low, middle)
    return {index: rank for rank, index in enumerate(order)}


def _checked(over: Mapping[str, Iterable[Any]], experiment: Experiment, source: Any) -> dict[str, SweptValues]:
    if not isinstance(over, Mapping) or len(over) not in (1, 2):
        raise InputError("A sweep varies one or two settings: give their values, as in over={'momentum': [0, 0.5]}.")
    if set(over) == {"step", "step_scale"}:
        raise InputError("`step` and `step_scale` set the same thing: sweep one of them.")
    own = experiment.method.parts.declared if experiment.method.parts.own else {}
    checked, kinds = {}, SWEEPABLE | {name: kind for name, kind in own.items() if isinstance(kind, Number)}
    for name, values in over.items():
        one_of("The setting to sweep", name, kinds)
        if isinstance(source, Problem) and name in _PROBLEM and name not in OBJECTIVE:
            raise InputError(f"{name} cannot be swept on a Problem, whose rows are fixed: pass an sgdlab.Experiment.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"{name} = {brief(values)} is not a list: give the values to try, as in [1, 2, 4].")
        checked[name] = tuple(kinds[name].check(name, value) for value in itertools.islice(values, MOST_RUNS + 1))
        if not checked[name]:
            raise InputError(f"{name} has no values to try: give at least one.")
    settings = experiment.values() | (source.settings.values() if isinstance(source, Problem) else {})
    for name in checked:
        if reason := why_not(name, settings, checked):
            raise InputError(f"`{name}` cannot be swept here: {reason}.")
    return checked
