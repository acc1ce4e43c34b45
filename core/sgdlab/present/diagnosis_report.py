"""What a diagnosis says, in sentences."""

import math

import numpy as np

from sgdlab.arrays import dense
from sgdlab.data.dataset import Dataset
from sgdlab.studies.diagnosis import Conditioning, Diagnosis
from sgdlab.wording import brief, number

_NOTABLE = 1.2  # a smaller factor is not worth a word
_HARMFUL = 10  # a larger one is worth a remedy


def feature_names(data: Dataset) -> tuple[str, ...]:
    return data.feature_names or tuple(f"x{j + 1}" for j in range(data.d))


def on_standardising(diagnosis: Diagnosis) -> str:
    sides = diagnosis.standardising
    if not sides:
        return "This model has no L, and so no κ or t* to compare."
    if True not in sides:
        return "Standardising would fill in the zeros of these sparse rows, so it is not compared."
    if any(side.kappa == math.inf for side in sides.values()):
        return "Where μ = 0, κ and t* are infinite: raise λ to compare them."
    sentence = f"Standardising every feature {_effect(sides[False], sides[True])}."
    if None not in sides:
        return sentence
    if sides[None] == sides[True]:
        return f"{sentence} Automatic does just that here."
    if sides[None] == sides[False]:
        return f"{sentence} Automatic keeps the features' own scales here."
    spares = "which does not inflate indicators or nearly constant columns"
    return f"{sentence} Automatic, {spares}, {_effect(sides[False], sides[None])}."


def _effect(before: Conditioning, after: Conditioning) -> str:
    factor = max(before.kappa / after.kappa, after.kappa / before.kappa)
    if factor < _NOTABLE:
        return "hardly changes κ and t*"
    return f"{'divides' if after.kappa < before.kappa else 'multiplies'} κ and t* by about {number(factor)}"


def on_worst_row(diagnosis: Diagnosis) -> str:
    """The worst row sets L_max, and with it the step for all; often one column sets that row."""
    if not (problem := diagnosis.problem).smooth:
        return ""
    smoothness = problem.row_smoothness
    squares = dense(problem.X[[np.argmax(smoothness)]])[0] ** 2
    if not squares.any():
        return "Every feature is 0 in every row."
    ratio, worst = problem.L_max / smoothness.mean(), np.count_nonzero(smoothness >= smoothness.max() * (1 - 1e-9))
    if worst == problem.n:
        return "Every row has the same Lᵢ, so none holds the step back."
    if ratio < _NOTABLE:
        return f"No row holds the step back much: the largest Lᵢ is within {math.ceil(100 * (ratio - 1))}% of the mean."
    remedy = " With importance sampling, the mean sets it instead." * bool(ratio > _HARMFUL)
    if worst > 1:
        return f"{worst:,} rows set the step for all: their Lᵢ, the largest, is {number(ratio)}× the mean.{remedy}"
    sentence = f"One row sets the step for all: the largest Lᵢ is {number(ratio)}× the mean"
    if problem.d > 1 and (share := squares.max() / squares.sum()) > 0.5:
        name = feature_names(problem.data)[np.argmax(squares)]
        sentence += f", and {share:.0%} of that row's squared length comes from {brief(name)}"
    return f"{sentence}.{remedy}"
