"""SGD Lab: gradient descent, SGD and their kin, for learning and teaching.

Each public name loads on first use, so importing the package costs nothing.
"""

lazy import sgdlab.landscape as landscape
lazy import sgdlab.theory as theory
lazy from sgdlab.data.builtin import builtin
lazy from sgdlab.data.dataset import Dataset
lazy from sgdlab.data.files import load, read_file
lazy from sgdlab.data.simulated import simulate
lazy from sgdlab.engine.custom import register_rule
lazy from sgdlab.engine.run import Run
lazy from sgdlab.engine.solver import solve
lazy from sgdlab.engine.status import Status
lazy from sgdlab.errors import InputError
lazy from sgdlab.present.charts.plot import plot
lazy from sgdlab.present.exports.figures import save_figure
lazy from sgdlab.problems.problem import Problem
lazy from sgdlab.settings import Experiment, Method, Pin
lazy from sgdlab.settings.own import optimizer
lazy from sgdlab.studies.checks.gradients import check_gradient
lazy from sgdlab.studies.checks.methods import check
lazy from sgdlab.studies.comparison import compare
lazy from sgdlab.studies.repeats import repeat
lazy from sgdlab.studies.sweeps import sweep
lazy from sgdlab.studies.tuning import tune

__all__ = [
    "Dataset", "Experiment", "InputError", "Method", "Pin", "Problem", "Run", "Status", "builtin", "check",
    "check_gradient", "compare", "landscape", "load", "optimizer", "plot", "read_file", "register_rule", "repeat",
    "save_figure", "simulate", "solve", "sweep", "theory", "tune",
]  # fmt: skip
