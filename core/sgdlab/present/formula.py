"""A method's update rule in LaTeX, put together from the docstrings of its parts."""

from sgdlab.engine.plan import Plan
from sgdlab.methods import schedules
from sgdlab.problems.problem import Problem
from sgdlab.settings import Method
from sgdlab.wording import latex_number


def objective(problem: Problem) -> str:
    return rf"f_i(w) = {_text(problem.loss)} + \tfrac\lambda2 \|w\|^2"


def formula(plan: Plan) -> list[str]:
    """One line each for the update, the gradient estimate, the step size, any average, and last the numbers."""
    lines = [_text(plan.rule), _gradient(plan), _step(plan)]
    if plan.average_start is not None:
        lines.append(
            r"\text{report } \bar w_t = \tfrac{1}{t - t_0} \textstyle\sum_{s = t_0 + 1}^{t} w_s"
            rf" \text{{ after }} t_0 = {plan.average_start}"
        )
    lines.append(r", \quad ".join(_numbers(plan)))
    return [line.strip() for text in lines for line in _break(text)]


def _text(part: object) -> str:
    return " ".join((part.__doc__ or "").split())


def _break(text: str) -> list[str]:
    return [text] if r"\begin" in text else text.split(r"\\")


def _gradient(plan: Plan) -> str:
    point = "z_t" if "z_t" in _text(plan.rule) else "w_t"
    if plan.full_batch:
        return rf"g_t = \nabla f({point})"
    mean = r"\tfrac1b \textstyle\sum_{i \in B_t}" if plan.batch > 1 else ""
    weight = r" \tfrac{1}{n p_i}" if plan.method.sampling == "importance" else ""
    return _text(plan.estimator).replace("MEAN", mean + weight).replace("POINT", point)


def _step(plan: Plan) -> str:
    method = plan.method
    default, rescaled = schedules.default_step(method), method.step is not None or method.step_scale != 1
    symbol = "L" if plan.full_batch else r"L_{\max}" if plan.smoothness == plan.problem.L_max else r"\mathcal{L}"
    first = _text(default).replace("SMOOTH", symbol) if callable(default) else latex_number(default)
    shape = _text(schedules.shape_of(method)).replace("STEP", "SCALE " + first).replace("SCALE", "s" * rescaled)
    search = _text(plan.search)
    return search.replace("STEP", shape) if "STEP" in search else rf"\gamma_t = {shape}"


def _numbers(plan: Plan) -> list[str]:
    method, first = plan.method, float(plan.step_sizes(0, 1)[0])
    values = {r"\gamma_{\text{start}}" if "STEP" in _text(plan.search) else r"\gamma_0": first}
    if method.step is not None or method.step_scale != 1:
        unscaled = Plan(plan.problem, method.replace(step=None, step_scale=1.0), plan.run, 2).step_sizes(0, 1)[0]
        values["s"] = first / unscaled if unscaled else method.step_scale
    if hasattr(plan.rule, "momentum"):
        values[r"\beta"] = plan.rule.momentum
    for name, symbol in _SYMBOLS.items():
        if Method.declared()[name].unless(vars(method)) is None:
            values[symbol] = getattr(method, name)
    counts = {"b": plan.batch if plan.batch > 1 and not plan.full_batch else None, "t^*": plan.t_star}
    counts["m"] = plan.period if "inner_epochs" in method.parts.settings else None
    return [f"{symbol} = {latex_number(value)}" for symbol, value in values.items()] + [
        f"{symbol} = {count}" for symbol, count in counts.items() if count
    ]


_SYMBOLS = {
    "decay": "p",
    "stages": "K",
    "stage_factor": "q",
    "armijo_c": "c",
    "square_decay": r"\rho",
    "beta1": r"\beta_1",
    "beta2": r"\beta_2",
    "polyak_c": "c",
}
