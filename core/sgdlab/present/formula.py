"""A method's update rule in LaTeX, put together from the docstrings of its parts."""

from sgdlab.engine.plan import Plan
from sgdlab.methods.algorithm import Compiled, Generated, picked
from sgdlab.methods.variance_reduction import SVRG, inner_steps
from sgdlab.problems.problem import Problem
from sgdlab.schema.group import Group
from sgdlab.wording import latex_number

_SMOOTHNESS = {"L": "L", "L_max": r"L_{\max}", "𝓛": r"\mathcal{L}"}


def objective(problem: Problem) -> str:
    terms = rf"f_i(w) = {problem.loss.latex()} + \tfrac\lambda2 \|w\|^2"
    return r", \quad ".join([terms, *_symbols(problem.settings)])


def formula(plan: Plan) -> list[str]:
    """One line each for the update, the gradient estimate, the step size, any average, and last the numbers."""
    if plan.method.parts.own:  # its source is its formula
        return []
    lines = [_rule(plan), _gradient(plan), _step(plan)]
    if plan.average_start is not None:
        lines.append(
            r"\text{report } \bar w_t = \tfrac{1}{t - t_0} \textstyle\sum_{s = t_0 + 1}^{t} w_s"
            rf" \text{{ after }} t_0 = {plan.average_start}"
        )
    lines.append(r", \quad ".join(_numbers(plan)))
    return [line.strip() for text in lines for line in _break(text)]


def _break(text: str) -> list[str]:
    return [text] if r"\begin" in text else text.split(r"\\")


def _rule(plan: Plan) -> str:
    parts = plan.method.parts
    if isinstance(parts, Compiled):
        return parts.rule_for(plan.values).latex()
    assert isinstance(parts, Generated)
    return picked(parts.latex, plan)


def _gradient(plan: Plan) -> str:
    parts, point = plan.method.parts, "z_t" if "z_t" in _rule(plan) else "w_t"
    if not isinstance(parts, Compiled):
        return rf"g_t = \nabla f({point})"
    mean = r"\tfrac1b \textstyle\sum_{i \in B_t}" if plan.batch > 1 else ""
    weight = r" \tfrac{1}{n p_i}" if plan.method.sampling == "importance" else ""
    return parts.estimator.latex().replace("MEAN", mean + weight).replace("POINT", point)


def _length(plan: Plan) -> str:
    """How each step follows from STEP, where it is not simply scheduled."""
    parts = plan.method.parts
    return (
        parts.length.latex().replace("STEP", plan.schedule.latex())
        if isinstance(parts, Compiled)
        else plan.schedule.latex()
    )


def _step(plan: Plan) -> str:
    first = plan.step_rule.latex.replace("𝓛", _SMOOTHNESS[plan.smoothness_name])
    text = _length(plan).replace("STEP", "SCALE " + first).replace("SCALE", "s" * _rescaled(plan))
    return text if text.startswith(r"\gamma_t") else rf"\gamma_t = {text}"


def _rescaled(plan: Plan) -> bool:
    return plan.method.step is not None or plan.method.step_scale != 1


def _numbers(plan: Plan) -> list[str]:
    values = {
        r"\gamma_{\text{start}}" if _length(plan).startswith(r"\gamma_t") else r"\gamma_0": plan.step_sizes(0, 1)[0]
    }
    if _rescaled(plan):
        values["s"] = plan.values["step"] / plan.step_rule.size(plan)
    if plan.values["momentum"]:
        values[r"\beta"] = plan.values["momentum"]
    counts = {"b": plan.batch if plan.batch > 1 and not plan.full_batch else None, "t^*": plan.t_star}
    counts["m"] = inner_steps(plan) if plan.method.parts is SVRG else None
    return [
        *(f"{symbol} = {latex_number(value)}" for symbol, value in values.items()),
        *_symbols(plan.method),
        *(f"{symbol} = {count}" for symbol, count in counts.items() if count),
    ]


def _symbols(settings: Group) -> list[str]:
    """The settings in force that have a symbol."""
    return [
        f"{symbol} = {latex_number(getattr(settings, name))}"
        for name, kind in settings.declared().items()
        if (symbol := getattr(kind, "latex", "")) and not kind.unless(vars(settings))
    ]
