"""The regularisation path: the minimiser at each strength of the penalty, or size of the set."""

import math
from typing import NamedTuple

import numpy as np

from sgdlab import interrupts
from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.problems.problem import Problem

STOPS = 30


class RegularisationPath(NamedTuple):
    setting: str
    current: float  # its value in the problem
    values: Floats  # in rising order
    minimisers: Floats  # a row for each


def regularisation_path(problem: Problem) -> RegularisationPath:
    """It varies the L1 penalty if there is one, or else a bounded set's radius, or else λ."""
    setting, current, low, high = _range(problem)
    ends = (min(low, current / 2), max(high, 2 * current)) if current else (low, high)
    found = {}
    for value in sorted({*np.geomspace(*ends, STOPS).tolist(), *filter(None, [current])}):
        interrupts.check()
        try:
            found[value] = (problem if value == current else problem.replace(**{setting: value})).w_star
        except InputError:  # a value that the setting cannot take, or one so weak that there is no minimiser
            continue
    if len(found) < 2:
        raise InputError(f"No minimiser was found along the path: raise {setting}.")
    return RegularisationPath(setting, current, np.array(list(found)), np.array(list(found.values())))


def _range(problem: Problem) -> tuple[str, float, float, float]:
    if problem.penalty.l1:
        top = problem.l1_max or problem.penalty.l1
        return "l1", problem.penalty.l1, top / 300, 1.2 * top
    if problem.penalty.constraint.bounded:
        radius = problem.penalty.constraint.radius
        return "radius", radius, radius / 30, 30 * radius
    scale = 10.0 ** round(math.log10(problem.largest_variance or 1.0))
    return "lam", problem.lam, scale / 1e4, 100 * scale
