"""The algorithms and schedules, by the names that links, flags and Python use."""

from sgdlab.methods import (
    adaptive,
    coordinate,
    gradient_descent,
    line_search,
    muon,
    polyak,
    proximal,
    schedule_free,
    schedules,
    second_order,
    sgd,
    variance_reduction,
)  # fmt: skip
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
    "adamw": adaptive.ADAMW,
    "sign": adaptive.SIGN,
    "muon": muon.MUON,
    "sps": polyak.SPS,
    "schedule-free": schedule_free.SCHEDULE_FREE,
    "subgradient": proximal.SUBGRADIENT,
    "fista": proximal.FISTA,
    "frank-wolfe": proximal.FRANK_WOLFE,
    "coordinate": coordinate.COORDINATE,
    "sdca": coordinate.SDCA,
    "newton": second_order.NEWTON,
    "lbfgs": second_order.LBFGS,
    "cg": second_order.CG,
}
#: The optimisers in the file that `--methods` names. Nothing else may fill this, for links can choose from it.
OFFERED: dict[str, Algorithm] = {}
SCHEDULES: dict[str, type[schedules.Schedule]] = {
    "constant": schedules.Constant,
    "shrinking": schedules.Shrinking,
    "switch": schedules.Switch,
    "step-decay": schedules.StepDecay,
    "cosine": schedules.Cosine,
    "linear": schedules.Linear,
    "line-search": line_search.Bisection,
    "backtracking": line_search.Backtracking,
}
