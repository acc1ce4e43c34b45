"""Gradient methods on functions of two variables: `sgdlab.landscape`. See docs/landscape.md."""

from sgdlab.landscape.paths import Ending, Trajectory
from sgdlab.landscape.projection import Projection, project
from sgdlab.landscape.races import Race, race
from sgdlab.landscape.starts import Survey, multi_start
from sgdlab.landscape.surfaces.critical import CriticalPoint
from sgdlab.landscape.surfaces.surface import Surface

__all__ = [
    "CriticalPoint",
    "Ending",
    "Projection",
    "Race",
    "Surface",
    "Survey",
    "Trajectory",
    "multi_start",
    "project",
    "race",
]  # fmt: skip
