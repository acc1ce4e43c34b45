"""Runs that share their draws, side by side in the lanes of a vector.

Nothing here knows a method: the usual loop and parts are compiled once more, for numbers that are vectors.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from sgdlab.arrays import Floats, Ints
from sgdlab.compiling import Part, inlined, kernel_for, kinds_of
from sgdlab.engine import loop
from sgdlab.engine.plan import Plan
from sgdlab.engine.run import Chunk, Records
from sgdlab.engine.solver import Solver
from sgdlab.methods import adaptive, parts, schedule_free, sgd, steppers, variance_reduction
from sgdlab.methods.algorithm import Compiled
from sgdlab.problems.loss import Loss
from sgdlab.problems.rows import Dense
from sgdlab.problems.terms import Terms
from sgdlab.settings import Method
lazy from sgdlab.engine import simd

WIDTH = 12  # enough to hide the wait for each slope, and few enough for a step's constants to stay in registers
MOST_FEATURES = 256  # with more, the lanes' weights leave the processor's cache
#: The parts that only do arithmetic. One that compares its numbers, as the Polyak step does, runs alone.
_RULES = (
    parts.Descent,
    sgd.HeavyBall,
    sgd.Nesterov,
    sgd.Damped,
    adaptive.AdaGrad,
    adaptive.RMSProp,
    adaptive.Adam,
    adaptive.AdamW,
    schedule_free.ScheduleFree,
)
_ESTIMATORS = (parts.Minibatch, variance_reduction.Svrg, variance_reduction.Saga, variance_reduction.Sag)
_ARITHMETIC = {steppers.RowStepper, steppers.BatchStepper, Terms, Dense, parts.StepLength, *_ESTIMATORS, *_RULES}
#: The settings in which lanes may differ.
PER_LANE = frozenset(["step", "step_scale", "momentum", *(name for rule in _RULES for name in rule.declared())])
_advance = inlined(loop._advance)


def packed[T](runs: Iterable[tuple[T, Plan]]) -> Iterator[dict[T, Plan]]:
    """Named plans in packs that can run together, each as soon as it is full. One that does not `fit` goes alone."""
    filling: dict[Hashable, dict[T, Plan]] = {}
    fitting: dict[Hashable, bool] = {}
    for name, plan in runs:
        # A momentum of 0 takes other code, and no lane's rounding may depend on its neighbours.
        key = plan.problem, plan.run, *(bool(v) if own in PER_LANE else v for own, v in vars(plan.method).items())
        if key not in filling:
            filling[key], fitting[key] = {}, fits(plan)
        filling[key][name] = plan
        if len(filling[key]) == WIDTH or not fitting[key]:
            yield filling.pop(key)
    yield from filling.values()


def suits(method: Method) -> bool:
    """Whether it fits in lanes on some problem."""
    algorithm = method.parts
    return isinstance(algorithm, Compiled) and {algorithm.estimator, algorithm.length, algorithm.rule} <= _ARITHMETIC


def fits(plan: Plan) -> bool:
    algorithm, problem = plan.method.parts, plan.problem
    if not isinstance(algorithm, Compiled) or problem.d > MOST_FEATURES or not isinstance(problem.X, np.ndarray):
        return False
    stepper = algorithm.stepper(plan, problem.start())
    return all(kind in _ARITHMETIC or issubclass(kind, Loss) for kind in kinds_of([stepper]))


def solvers(pack: Sequence[Plan], seed: int) -> list[Solver]:
    """One for each plan of a pack. Advance all that are not done once, before any of them twice."""
    found = [Solver(plan, seed) for plan in pack]
    if fits(pack[0]):
        driver = _PackDriver([solver._driver for solver in found])
        for lane, solver in enumerate(found):
            solver._driver = _LaneDriver(driver, lane)  # type: ignore[assignment]
    return found


class Lanewise(Part):
    """A loss may compare its numbers, so it takes the lanes one by one, in a loop that the compiler vectorises."""

    loss: Loss
    vector: Any
    floats: Floats  # the same memory
    width, to_slopes = Loss.width, Loss.to_slopes

    def derivative(self, z: Any, y: Any) -> Any:
        self.vector[0] = z
        for lane in range(len(self.floats)):  # with a constant length it would be unrolled instead
            self.floats[lane] = self.loss.derivative(self.floats[lane], y)
        return self.vector[0]

    def summed(self, scores: Any, y: Floats) -> float:
        """A full pass must compile with it, though no method that runs in lanes asks for a value."""
        return np.nan


def _stacked(values: Sequence[Any], name: str = "") -> Any:
    """The parts of several runs as one. What a run writes to, or sets for itself, becomes vectors."""
    first = values[0]
    if isinstance(first, Loss):
        scratch = simd.Vectors.zeros(1)
        return Lanewise(first, scratch, scratch.floats[0])
    if isinstance(first, Part):
        return type(first)(*map(_stacked, zip(*values, strict=True), first._fields, strict=True))  # type: ignore[attr-defined]
    if isinstance(first, np.ndarray) and first.flags.writeable:
        vectors = simd.Vectors.zeros(len(first))
        vectors.floats.T[:] = values
        return vectors
    return simd.Vector(values) if name in PER_LANE else first


class _PackDriver(loop.CompiledDriver):
    """Takes over from the drivers of single runs, before their first step."""

    def __init__(self, singles: Sequence[Any]) -> None:
        lanes = [*singles, *[singles[0]] * (WIDTH - len(singles))]
        vars(self).update(vars(singles[0]))
        self._stepper = _stacked([lane._stepper for lane in lanes])
        # The kinds of part fix every type, and numba would take as long to find those again as to run several lanes.
        kernel = kernel_for(_advance_lanes, self._stepper)
        self._loop = kernel.get_overload(kernel.signatures[0]) if kernel.overloads else kernel
        self._scales = simd.Vector([lane._plan.values["step"] for lane in lanes])
        self._carried, self.chunks = simd.Vectors.zeros(1), 0
        self.latest: Chunk

    def _run(self, stops: Ints, end: int) -> tuple[Records, Floats]:
        plan, start, count = self._plan, self._t, len(stops)
        iterates = simd.Vectors.zeros(count, plan.problem.d)
        estimates = iterates if plan.average_start is None else simd.Vectors.zeros(*iterates.shape)
        records = Records(stops, np.zeros(count, np.int64), simd.Vectors.zeros(count), estimates, iterates)
        shape = plan.shapes(np.arange(start, end, dtype=np.float64))
        self._t, average_start = end, plan.steps if plan.average_start is None else plan.average_start
        lower = np.empty(count)
        self._cost, self._mass = self._loop(
            self._stepper, self._sampler.draw_and_peek((end - start) * plan.batch), plan.batch,
            simd.Multiples(shape, self._scales), start, average_start,
            shape if plan.method.weighted_average else shape[:0], self._cost, self._carried, self._mass, records, lower,
        )  # fmt: skip
        return Records(stops, records.cost, *(vectors.floats for vectors in records[2:])), lower  # type: ignore[attr-defined]


class _LaneDriver:
    def __init__(self, pack: _PackDriver, lane: int) -> None:
        self._pack, self._lane, self._chunks = pack, lane, 0

    def advance(self) -> Chunk:
        pack = self._pack
        self._chunks += 1
        if pack.chunks < self._chunks:
            pack.latest, pack.chunks = pack.advance(), self._chunks
        iteration, cost, *own = pack.latest.records
        return pack.latest._replace(records=Records(iteration, cost, *(array[..., self._lane] for array in own)))


def _advance_lanes(
    stepper: Any, rows: Any, batch: int, steps: Any, start: int, average_start: int, weights: Floats, cost: int,
    carried: Any, mass: float, records: Records, lower: Floats,
) -> tuple[int, float]:  # fmt: skip
    cost, carried[0], mass = _advance(
        stepper, rows, batch, steps, start, average_start, weights, cost, carried[0], mass, records, lower
    )
    return cost, mass
