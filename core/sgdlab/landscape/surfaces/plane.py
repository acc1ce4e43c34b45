"""A problem's objective on a plane through its minimiser, or through the end of a run where there is none."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from sgdlab.arrays import Floats, blocks
from sgdlab.engine.run import Run
from sgdlab.engine.status import Status
from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.region import Region
from sgdlab.methods.coordinate import CoordinateDescent
from sgdlab.problems import needs
from sgdlab.problems.problem import Problem
from sgdlab.settings.landscape import PLANES, LandscapeSettings

_FITTED = 120  # checkpoints, over all runs, that choose principal directions; fewer with many weights
_CELLS = 2**19  # numbers in a block of points


class Plane:
    """The points origin + x·u + y·v. With two weights this is the whole space; with more, paths are shadows on it."""

    needs: ClassVar[tuple[needs.Need, ...]] = ()
    true_angles: ClassVar[bool] = False
    titles: tuple[str, str]

    def __init__(self, runs: Sequence[Run], across: int | None = None, up: int | None = None) -> None:
        self.problem = problem = runs[0].problem
        if problem.size < 2:
            raise InputError("A plane needs two features, and this problem has one: raise d, or add a column.")
        best = minimiser(problem)
        self.has_minimiser = best is not None
        self.anchor: Floats = _end_of(runs) if best is None else best  # a point of the plane
        self.origin, usual = self.anchor, self._usual_ranks()
        self.ranks = (across or usual[0], up or usual[1])
        if max(self.ranks) > problem.size or self.ranks[0] == self.ranks[1]:
            raise InputError(
                f"across = {self.ranks[0]} and up = {self.ranks[1]} do not make a plane: "
                f"choose two different directions from 1 to {problem.size}."
            )
        self.directions = self._directions(runs)

    def _usual_ranks(self) -> tuple[int, int]:
        raise NotImplementedError

    def _directions(self, runs: Sequence[Run]) -> Floats:
        """u and v, as orthonormal columns."""
        raise NotImplementedError

    def _facing(self, directions: Floats, start: Floats) -> Floats:
        """A direction's sign is arbitrary; these put the start at the top left."""
        return directions * np.where((self.anchor - start) @ directions < 0, -1, 1) * (1, -1)

    def regions(self) -> list[Region]:
        """The constraint set, where the plane can show it."""
        return []

    def coordinates(self, W: Floats) -> Floats:
        return (W - self.origin) @ self.directions

    def share(self, run: Run) -> float:
        """How much of the run's squared distance from the anchor lies in the plane."""
        offsets = run.iterates - self.anchor
        total = np.einsum("kj,kj->", offsets, offsets)
        return min(1.0, float(((offsets @ self.directions) ** 2).sum() / total)) if total else 1.0

    def value(self, x: Any, y: Any) -> Any:
        """f − f*, or f where there is no f*, at a point or over arrays. It goes on beyond a constraint."""
        problem, points = self.problem, np.stack(np.broadcast_arrays(x, y), axis=-1).astype(float)
        flat = points.reshape(-1, 2)
        if problem.convex:
            values = self._linear_values(flat)
        else:
            parts = blocks(len(flat), _CELLS // problem.size)
            values = np.concatenate([problem.values(self.origin + flat[part] @ self.directions.T) for part in parts])
        values -= problem.f_star if self.has_minimiser else 0
        return (values if problem.penalty.active else np.maximum(values, 0)).reshape(points.shape[:-1])

    def _linear_values(self, points: Floats) -> Floats:
        """On the plane each score needs three numbers, however many features there are."""
        problem, basis = self.problem, np.vstack([self.origin, self.directions.T])
        shares = np.column_stack([np.ones(len(points)), points])
        scores = problem.objective.scores(basis).reshape(3, -1)
        values = problem.lam / 2 * np.einsum("ki,ij,kj->k", shares, basis @ basis.T, shares)
        for part in blocks(len(points), _CELLS // scores.shape[1]):
            values[part] += problem.loss.totals((shares[part] @ scores).reshape(-1, problem.n), problem.y) / problem.n
        if problem.l1:
            penalised = basis[:, problem.constrained & basis.any(axis=0)]
            for part in blocks(len(points), _CELLS // problem.size):
                values[part] += problem.l1 * np.abs(shares[part] @ penalised).sum(axis=1)
        return values

    def row_gradients(self, W: Floats, rows: Any) -> Floats:
        """The shadow of ∇f_i, for each point of W and each of these rows."""
        problem, f = self.problem, self.problem.objective.on_rows(rows)
        shape = (-1, problem.loss.width(), len(f.y))

        def scores(points: Floats) -> Floats:
            return f.scores(points).reshape(shape)

        if problem.convex:
            changes = [scores(u) for u in self.directions.T]
        else:
            changes = [(scores(W + 1e-6 * u) - scores(W - 1e-6 * u)) / 2e-6 for u in self.directions.T]
        slopes = np.array([problem.loss.derivatives(at_point, f.y) for at_point in scores(W)])
        of_loss = np.stack([(slopes * change).sum(axis=1) for change in changes], axis=-1)
        return of_loss + problem.lam * (W @ self.directions)[:, None]


def _factorisable(problem: Problem) -> str | None:
    return needs.few_weights(problem) if problem.data.sparse or needs.one_score(problem) else None


class EigenPlane(Plane):
    """Along two eigenvectors of the Hessian at w*, counted from the stiffest."""

    needs = (needs.smooth, _factorisable)

    def _usual_ranks(self) -> tuple[int, int]:
        return self.problem.size, 1

    def _directions(self, runs: Sequence[Run]) -> Floats:
        curvatures, directions = _eigenvectors(self.problem, self.ranks)
        self.curvatures: Floats = np.maximum(curvatures, 0)
        names = {self.problem.size: "Flattest direction", 1: "Stiffest direction"}
        across, up = (
            f"{names.get(rank, f'Direction {rank}')} (curvature {curvature:.3g})"
            for rank, curvature in zip(self.ranks, self.curvatures, strict=True)
        )
        self.titles = across, up
        return self._facing(directions, 0 * self.anchor)

    def value(self, x: Any, y: Any) -> Any:
        if self.problem.quadratic and not self.problem.penalty.active:  # this has no cancellation
            return (self.curvatures[0] * np.square(x) + self.curvatures[1] * np.square(y)) / 2
        return super().value(x, y)


class WeightPlane(Plane):
    """Two of the weights vary, and the rest stay at the anchor's. Here a zero is an axis, and a set has its shape."""

    true_angles = True

    def _usual_ranks(self) -> tuple[int, int]:
        sizes = np.where(self.problem.constrained, np.abs(self.anchor), -1)
        first, second = sorted(np.argsort(-sizes, kind="stable")[:2].tolist())
        return first + 1, second + 1

    def _directions(self, runs: Sequence[Run]) -> Floats:
        self._places = places = [rank - 1 for rank in self.ranks]
        directions = 1.0 * (np.arange(self.problem.size)[:, None] == places)
        self.origin = self.anchor - directions @ self.anchor[places]
        self.titles = weight_name(self.problem, places[0]), weight_name(self.problem, places[1])
        return directions

    def regions(self) -> list[Region]:
        """The set's shadow, which holds the paths; then, if it is smaller, what the other weights leave of a ball."""
        constraint, covered = self.problem.penalty.constraint, self.problem.constrained
        whole = Region(constraint, tuple(covered[self._places].tolist()))
        if not (norm := constraint.norm) or not (rest := (np.abs(self.origin[covered]) ** norm).sum()):
            return [whole] if whole else []
        radius = max(constraint.radius**norm - rest, 0) ** (1 / norm)
        return [whole, Region(type(constraint)(max(radius, 1e-9 * constraint.radius)), whole.covers)]


class PathPlane(Plane):
    """Along the principal directions of the runs' offsets from the anchor, so it holds as much of them as it can."""

    def _usual_ranks(self) -> tuple[int, int]:
        return 1, 2

    def _directions(self, runs: Sequence[Run]) -> Floats:
        if max(self.ranks) > 10:
            raise InputError("Only the first 10 principal directions are found: lower across and up.")
        kept, offsets = [run for run in runs if stayed(run)] or runs, [np.zeros((10, self.problem.size))]
        each = min(_FITTED, 4 * _CELLS // self.problem.size) // len(kept) + 3
        for run in kept:
            places = np.unique(np.linspace(0, len(run.iterates) - 1, each).astype(int))
            away = run.iterates[places] - self.anchor
            offsets.append(away / (np.linalg.norm(away) or 1.0))  # each run counts alike
        principal = np.linalg.svd(np.vstack(offsets), full_matrices=False)[2]
        self.titles = f"Principal direction {self.ranks[0]}", f"Principal direction {self.ranks[1]}"
        return self._facing(principal[[rank - 1 for rank in self.ranks]].T, runs[0].iterates[0])


_KINDS: dict[str, type[Plane]] = {"eigenvectors": EigenPlane, "weights": WeightPlane, "paths": PathPlane}


def kind_of_plane(runs: Sequence[Run], settings: LandscapeSettings) -> type[Plane]:
    problem = runs[0].problem
    if kind := _KINDS.get(settings.plane):
        needs.require(problem, f"The plane “{PLANES[settings.plane]}”", kind.needs)
        return kind
    if problem.penalty.active or any(isinstance(run.method.parts, CoordinateDescent) for run in runs):
        return WeightPlane
    if not needs.unmet(problem, (needs.one_score, *EigenPlane.needs)) and minimiser(problem) is not None:
        return EigenPlane
    return WeightPlane if problem.size == 2 else PathPlane


def grid_side(like: Problem, n: int) -> int:
    """How many heights to find along each side of a map. Each visits every row."""
    row = like.loss.width() if like.convex else like.size / 2
    return int(np.clip(np.sqrt(4e7 / (n * row)), 16, 60))


def minimiser(problem: Problem) -> Floats | None:
    try:
        return problem.w_star
    except InputError:
        return None


def weight_name(problem: Problem, place: int) -> str:
    score, column = divmod(int(place), problem.d)
    if not (problem.convex and problem.data.feature_names):
        return f"Weight {place + 1}"
    name = f"Weight of {problem.data.feature_names[column]}"
    return f"{name}, class {problem.classes[score]}" if problem.size > problem.d else name


def stayed(run: Run) -> bool:
    """Whether it did not blow up."""
    if run.status is Status.DIVERGED:
        return False
    first, last = run.problem.objective.values(run.estimates[[0, -1]])
    return bool(last <= 100 * first)


def _end_of(runs: Sequence[Run]) -> Floats:
    return next((run.w for run in runs if stayed(run)), runs[0].iterates[0])


def _eigenvectors(problem: Problem, ranks: tuple[int, int]) -> tuple[Floats, Floats]:
    places = [rank - 1 for rank in ranks]
    if problem.d <= problem.n or problem.data.sparse or problem.size > problem.d:
        curvatures, directions = np.linalg.eigh(problem.hessian(problem.w_star))
        return curvatures[::-1][places], directions[:, ::-1][:, places]
    # No d × d matrix for wide data. Past the rows' span the curvature is λ in every direction, so any will do.
    weights = np.sqrt(problem.loss.curvature(problem.X @ problem.w_star, problem.y) / problem.n)
    _, singular, spanned = np.linalg.svd(problem.X * weights[:, None], full_matrices=False)
    spare = np.linalg.qr(np.column_stack([spanned.T, np.eye(problem.d, 2)]))[0][:, problem.n :]
    unspanned = iter(spare.T)
    chosen = [spanned[place] if place < problem.n else next(unspanned) for place in places]
    return np.append(singular**2, 0)[np.minimum(places, problem.n)] + problem.lam, np.column_stack(chosen)
