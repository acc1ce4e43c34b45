"""Independent random streams from one seed, so that changing one control never reshuffles something else."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """The numbers fix what a stored seed means: never change one."""

    TRAINING = 0
    HOLDOUT = 1
    SPLIT = 2
    PROBES = 3  # points for checking a gradient, and first guesses at eigenvectors
    LANDSCAPE = 4
    STARTING_WEIGHTS = 20
    OPTIMIZER = 12


def generator(seed: int, stream: Stream, part: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, stream, part])
