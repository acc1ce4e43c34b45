"""The registry of algorithms: each line names the parts that the solver puts together."""

from dataclasses import dataclass

_DECAYING = ("constant", "shrinking", "step-decay", "cosine")
_SAMPLED = ("sampling", "batch")
_MOMENTUM = ("momentum", "momentum_form")


@dataclass(frozen=True)
class Algorithm:
    label: str
    #: A class in `solvers.rules` by name, a user's own class, or None to follow `momentum_form`.
    rule: str | type | None = "Descent"
    estimator: str = "Minibatch"  # a class in `solvers.estimators`
    #: The default step: a function in `solvers.schedules` by name, or a number.
    step: str | float = "half_inverse_smoothness"
    settings: tuple[str, ...] = _SAMPLED  # which of the optional method settings it takes
    schedules: tuple[str, ...] = _DECAYING
    search: str = "Scheduled"  # a class in `solvers.searches`
    tuned_momentum: str = ""  # a function in `solvers.schedules` that sets β from the problem
    importance: bool = True  # whether its estimate stays sound with weighted rows

    @property
    def full_batch(self) -> bool:
        return "batch" not in self.settings

    def __str__(self) -> str:
        return self.label


ALGORITHMS = {
    "sgd": Algorithm("SGD", None, settings=_SAMPLED + _MOMENTUM, schedules=(*_DECAYING, "switch")),
    "gd": Algorithm("GD", None, step="inverse_smoothness", settings=_MOMENTUM,
                    schedules=(*_DECAYING, "line-search", "backtracking")),
    "nesterov": Algorithm("Nesterov GD", "Nesterov", step="inverse_smoothness", settings=(),
                          schedules=("constant",), tuned_momentum="nesterov_momentum"),
    "heavy-ball": Algorithm("Heavy-ball GD", "HeavyBall", step="heavy_ball_step", settings=(),
                            schedules=("constant",), tuned_momentum="heavy_ball_momentum"),
    "sag": Algorithm("SAG", estimator="Sag", step="inverse_smoothness", settings=(*_SAMPLED, "delay_cap"),
                     schedules=("constant",), importance=False),
    "saga": Algorithm("SAGA", estimator="Saga", step="third_inverse_smoothness", schedules=("constant",)),
    "svrg": Algorithm("SVRG", estimator="Svrg", step="third_inverse_smoothness", settings=(*_SAMPLED, "inner_epochs"),
                      schedules=("constant",)),
    "adagrad": Algorithm("AdaGrad", "AdaGrad", step=0.1),
    "rmsprop": Algorithm("RMSProp", "RMSProp", step=0.001, settings=(*_SAMPLED, "square_decay")),
    "adam": Algorithm("Adam", "Adam", step=0.001, settings=(*_SAMPLED, "beta1", "beta2")),
    "sps": Algorithm("Polyak step", step="inverse_smoothness", settings=(*_SAMPLED, "polyak_c"), search="Polyak",
                     importance=False),
}  # fmt: skip
