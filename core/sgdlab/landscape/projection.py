"""Runs on data, seen on a plane."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sgdlab.arrays import Floats
from sgdlab.engine.run import Run
from sgdlab.errors import InputError
from sgdlab.landscape.surfaces.plane import Plane, kind_of_plane
from sgdlab.settings.landscape import LandscapeSettings


@dataclass(frozen=True, repr=False)
class Shadow:
    """One run's checkpoints in the plane's coordinates."""

    label: str
    run: Run
    points: Floats  # the reported points: the iterates, or their average
    iterates: Floats
    share: float  # of the iterates' squared distance from the plane's anchor, the part that lies in the plane
    metric: str  # of its height: the gap, or the objective where there is no f*

    @property
    def noisy(self) -> bool:
        """Whether its steps see only some of the rows."""
        return "sampling" in self.run.method.parts.takes

    @property
    def gradient_norms(self) -> Floats:
        return self.run.gradient_norm

    def table(self) -> dict[str, Any]:
        """Columns, with a row for each checkpoint. The height and the gradient are the full ones, not their shadows."""
        run, (x, y) = self.run, self.points.T
        columns = {"t": run.iteration, "epochs": run.epochs, "x": x, "y": y, self.metric: run.metric(self.metric)}
        return columns | {"gradient_norm": run.gradient_norm, "last_step": np.append(np.nan, run.step[1:])}


@dataclass(frozen=True, repr=False)
class Projection:
    plane: Plane
    paths: list[Shadow]


def project(
    *runs: Run,
    plane: str = "auto",
    across: int | None = None,
    up: int | None = None,
    labels: Sequence[str] | None = None,
) -> Projection:
    """Runs of one problem, on a plane of two "eigenvectors", of two "weights", or closest to their "paths"."""
    if not runs or not all(isinstance(run, Run) and run.problem is runs[0].problem for run in runs):
        raise InputError("Pass project one or more runs of the same problem, as in project(a, b).")
    names = [run.method.label for run in runs] if labels is None else labels
    if len(names) != len(runs):
        raise InputError(f"There are {len(names)} labels for {len(runs)} runs: give one for each.")
    settings = LandscapeSettings(surface="problem", plane=plane, across=across, up=up)
    return onto(kind_of_plane(runs, settings)(runs, settings.across, settings.up), runs, names)


def onto(plane: Plane, runs: Sequence[Run], labels: Sequence[str]) -> Projection:
    metric = "gap" if plane.has_minimiser else "objective"
    shadows = [
        Shadow(label, run, plane.coordinates(run.estimates), plane.coordinates(run.iterates), plane.share(run), metric)
        for label, run in zip(labels, runs, strict=True)
    ]
    return Projection(plane, shadows)
