"""The algorithms and schedules, by the names that links, flags and Python use."""

from sgdlab.methods import adaptive, gradient_descent, line_search, polyak, schedules, sgd, variance_reduction
from sgdlab.methods.algorithm import Algorithm

ALGORITHMS: dict[str, Algorithm] = {
    "sgd": sgd.SGD,
    "gd": gradient_descent.GD,
    "nesterov": gradient_descent.NESTEROV,
    "heavy-ball": gradient_descent.HEAVY_BALL,
    "sag": variance_reduction.SAG,
    "saga": variance_reduction.SAGA,
    "svrg": variance_reduction.SVRG,
    "adagrad": adaptive.ADAGRAD,
    "rmsprop": adaptive.RMSPROP,
    "adam": adaptive.ADAM,
    "sps": polyak.SPS,
}
#: The optimisers in the file that `--methods` names. Nothing else may fill this, for links can choose from it.
OFFERED: dict[str, Algorithm] = {}
SCHEDULES: dict[str, type[schedules.Schedule]] = {
    "constant": schedules.Constant,
    "shrinking": schedules.Shrinking,
    "switch": schedules.Switch,
    "step-decay": schedules.StepDecay,
    "cosine": schedules.Cosine,
    "line-search": line_search.Bisection,
    "backtracking": line_search.Backtracking,
}
