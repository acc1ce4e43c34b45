"""A method's update rule in LaTeX, put together from the docstrings of its parts."""

from sgdlab.engine.plan import Plan
from sgdlab.methods.algorithm import Compiled, Generated, picked
from sgdlab.methods.variance_reduction import SVRG, inner_steps
from sgdlab.problems.problem import Problem
from sgdlab.schema.group import Group
from sgdlab.wording import latex_number

_SMOOTHNESS = {"L": "L", "L_max": r"L_{\max}", "𝓛": r"\mathcal{L}"}


def objective(problem: Problem) -> str:
    penalty = problem.penalty
    pieces = [rf"f_i(w) = {problem.parts.latex()} + \tfrac\lambda2 \|w\|^2"]
    if penalty.active:
        limit = rf"\infty \text{{ unless }} {penalty.constraint.latex()}" if penalty.constraint.latex() else ""
        pieces.append("h(w) = " + " + ".join(filter(None, [r"\alpha \|w\|_1" * bool(penalty.l1), limit])))
        pieces += [rf"\alpha = {latex_number(penalty.l1)}"] * bool(penalty.l1)
    return r", \quad ".join([*pieces, *_symbols(problem.settings)])


def formula(plan: Plan) -> list[str]:
    """One line each for the update, the gradient estimate, the step size, any average, and last the numbers."""
    parts, method = plan.method.parts, plan.method
    if parts.own:  # its source is its formula
        return []
    if parts.formula:
        lines = [picked(parts.formula, plan), *[_step(plan)] * ("𝓛" in plan.step_rule.name)]
    else:
        lines = [_rule(plan), _gradient(plan), _step(plan)]
        lines += [r"\text{then } w_{t+1} \leftarrow \mathrm{prox}_{\gamma_t h}(w_{t+1})"] * plan.problem.penalty.active
    if plan.warmup:
        lines.append(rf"\gamma_t \text{{ is multiplied by }} \min\{{1, \tfrac{{t + 1}}{{{plan.warmup:g}\, T}}\}}")
    if method.clip:
        lines.append(rf"g_t \text{{ is first scaled down to a norm of at most }} {latex_number(method.clip)}")
    if method.weighted_average:
        lines.append(
            r"\text{report } \bar w_t = \textstyle\sum_{s = t_0}^{t - 1} \gamma_s w_s / \sum_{s = t_0}^{t - 1} \gamma_s"
            rf" \text{{ after }} t_0 = {plan.average_start}"
        )
    elif plan.average_start is not None:
        lines.append(
            r"\text{report } \bar w_t = \tfrac{1}{t - t_0} \textstyle\sum_{s = t_0 + 1}^{t} w_s"
            rf" \text{{ after }} t_0 = {plan.average_start}"
        )
    lines.append(numbers(plan))
    return [line.strip() for text in lines if text for line in _break(text)]


def numbers(plan: Plan) -> str:
    """The values of a method's symbols, on one line. It may be empty."""
    return "" if plan.method.parts.own else r", \quad ".join(_numbers(plan))


def _break(text: str) -> list[str]:
    return [text] if r"\begin" in text else text.split(r"\\")


def _rule(plan: Plan) -> str:
    parts = plan.method.parts
    if isinstance(parts, Compiled):
        return parts.rule_for(plan.values).latex()
    assert isinstance(parts, Generated)
    return picked(parts.update_formula, plan)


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
    first = plan.step_rule.latex
    first = first.replace("𝓛", _SMOOTHNESS[plan.smoothness_name]) if "𝓛" in first else first
    scale = (r"s \cdot" if first[:1].isdigit() else "s") * _rescaled(plan)
    text = _length(plan).replace("STEP", "SCALE " + first).replace("SCALE", scale)
    return text if text.startswith(r"\gamma_t") else rf"\gamma_t = {text}"


def _rescaled(plan: Plan) -> bool:
    return plan.method.step is not None or plan.method.step_scale != 1


def _numbers(plan: Plan) -> list[str]:
    symbol = r"\gamma_{\text{start}}" if _length(plan).startswith(r"\gamma_t") else r"\gamma_0"
    values = {symbol: plan.first_step} if plan.method.parts.has_step else {}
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
