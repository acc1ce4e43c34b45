"""The parser, its derivatives and its typesetting."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgdlab import InputError, landscape
from sgdlab.landscape.surfaces.operations import FUNCTIONS, SHORTHANDS
from sgdlab.landscape.surfaces.surface import Surface, Window
from sgdlab.landscape.surfaces.tokens import FormulaError

X, Y = 0.7, -0.4


def surface(text):
    return Surface(text, Window(-3, 3, -3, 3))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x^2 + 10y^2", X**2 + 10 * Y**2),
        ("sin(x)*cos(y)", math.sin(X) * math.cos(Y)),
        ("f(x, y) = 2xy − x²", 2 * X * Y - X**2),
        ("-x^2", -(X**2)),
        ("2^3^2 x", 512 * X),
        ("x**-2", X**-2),
        ("1/2x", X / 2),
        ("x - y - 1", X - Y - 1),
        ("x/y/2", X / Y / 2),
        ("(x+1)(y-1)", (X + 1) * (Y - 1)),
        ("xsin(πy)", X * math.sin(math.pi * Y)),
        ("e^{-x}·ln[x]", math.exp(-X) * math.log(X)),
        ("1e-2x + 2e^x + 2exp(y)", 0.01 * X + 2 * math.exp(X) + 2 * math.exp(Y)),
        ("Sin(X)^2 + sinh(y)", math.sin(X) ** 2 + math.sinh(Y)),
        ("5", 5),
        ("|x| + |y|", 1.1),
        ("|x||y|", 0.28),
        ("2|y|x", 0.56),
        ("|x|y|x|", X * Y * X),
        ("||y| - |x||", 0.3),
        ("|x - 1||y - 1|", 0.3 * 1.4),
        ("|x - |y - 1||", 0.7),
        ("|2|y| - 1|", 0.2),
        ("|y - 2|x||^2", 1.8**2),
        ("|x||-y|", 0.28),
        ("|(1 - 2|x|)y|", 0.16),
        ("ln|y| + √|y|", math.log(0.4) + math.sqrt(0.4)),
        ("f(x1, x2) = x1^2 + 3x1x2", X**2 + 3 * X * Y),
        ("x_1 - x_{2}", X - Y),
        ("x₁²x₂ + sin(w2)", X**2 * Y + math.sin(Y)),
        ("max(x, y) - min(x, y)", X - Y),
        ("max(y, 0, |y|, 1 - x)", 0.4),
        ("min(1, |y|, x)", 0.4),
        ("log10(x) + log2(x)", math.log10(X) + math.log2(X)),
        ("log_2(x) + log₁₀ x + log(x, 3) + log_e(x)", math.log2(X) + math.log10(X) + math.log(X, 3) + math.log(X)),
        ("sin^2(x) + cos²(y)", math.sin(X) ** 2 + math.cos(Y) ** 2),
        ("sin^2 x cos 2y", math.sin(X) ** 2 * math.cos(2 * Y)),
        ("sin x^2 + y", math.sin(X**2) + Y),
        ("sin^-1(x) + tan⁻¹(y) + x⁻²", math.asin(X) + math.atan(Y) + X**-2),
        ("√(x^2 + y^2) + √2x + 2√x + ∛y", math.hypot(X, Y) + math.sqrt(2) * X + 2 * math.sqrt(X) + math.cbrt(Y)),
        ("½x² + pow(x, y) + hypot(x, y)", X**2 / 2 + X**Y + math.hypot(X, Y)),
        ("sec(x) + cot(y) + arctan2(y, x)", 1 / math.cos(X) + 1 / math.tan(Y) + math.atan2(Y, X)),
        ("relu(y) + sigmoid(x) + softplus(y)", 1 / (1 + math.exp(-X)) + math.log1p(math.exp(Y))),
    ],
)
def test_formulas_mean_what_they_do_on_paper(text, value):
    assert surface(text).value(X, Y) == pytest.approx(value, rel=1e-14)
    assert surface(text).height.at(X, Y) == pytest.approx([value], rel=1e-14)
    assert_derivatives_match_differences(surface(text), X, Y)


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("x + sin2(y)", 7, "needs brackets"),
        ("x1 + x3", 5, "x1 and x2"),
        ("max(x)", 0, "takes 2 arguments"),
        ("sin(1,5x)", 0, "decimals"),
        ("log^-1(x)", 3, "inverse or a reciprocal"),
        ("x + cot(0)", 4, "undefined"),
        ("√" * 50 + "x", 21, "nested too deeply"),
        ("|" * 50 + "x" + "|" * 50, 21, "nested too deeply"),
        ("x + sqr(y)", 4, "Did you mean 'sqrt'"),
        ("x + z", 4, "'z' is unknown"),
        ("x2 + y", 1, "write *2 or ^2"),
        ("2(x + y", 1, "never closed"),
        ("x + y)", 5, "closes nothing"),
        ("x + * y", 4, "missing"),
        ("x +", 3, "missing"),
        ("y + |x", 4, "never closed"),
        ("1,5x", 1, "decimals"),
        ("9^9^9^9", 3, "too large"),
        ("x + 1/0", 5, "undefined"),
        ("1e999x", 0, "too large"),
        ("__import__('os')", 0, "not allowed"),
        ("(" * 50 + "x" + ")" * 50, 21, "nested too deeply"),
        ("-" * 150 + "x", 21, "nested too deeply"),
        ("x^" * 90 + "x", 42, "nested too deeply"),
    ],
)
def test_a_mistake_is_pointed_at(text, place, words):
    with pytest.raises(FormulaError, match=re.escape(words)) as caught:
        surface(text)
    line, mark = caught.value.pointer.split("\n")
    assert f"character {place + 1}:" in str(caught.value)
    assert line[mark.index("^") :] == text[place : place + 30]


@pytest.mark.parametrize("text", ["", "  ", "x+" * 100 + "x"])
def test_empty_and_long_formulas_are_refused(text):
    with pytest.raises(InputError, match=r"missing|at most 200"):
        surface(text)


def test_derivatives_of_the_longest_products_stay_small():
    product = surface("xy" * 100)
    assert product.hessian(1, 1).tolist() == [[9900, 10_000], [10_000, 9900]]
    assert product.curvature.length < 3000
    assert all("too long" in line for line in product.derivatives_latex)


def test_powers_have_derivatives_at_zero_and_below():
    assert surface("x^2 + y^(2-1) + x^0").hessian(0, 0).tolist() == [[2, 0], [0, 0]]
    assert surface("x^3").gradient(-2, 0).tolist() == [12, 0]


def test_what_is_undefined_stays_undefined():
    assert math.isnan(surface("0*log(x)").value(-1, 0))
    assert math.isnan(surface("x^0.5").height.at(-1.0, 0.0)[0])
    assert surface("1/(1 + exp(x))").height.at(1000.0, 0.0) == [0]


@pytest.mark.parametrize(
    ("text", "typeset"),
    [
        ("x^2 + 10y^2", "x^{2} + 10 y^{2}"),
        ("x - (y - 1)", r"x - \left(y - 1\right)"),
        ("(-2)^x * 3", r"\left(-2\right)^{x} \cdot 3"),
        ("2(1/x)", r"2 \cdot \frac{1}{x}"),
        ("(x/y)^2", r"\left(\frac{x}{y}\right)^{2}"),
        ("x*-y", r"x \left(-y\right)"),
        ("log10|x1|", r"\log_{10}\left(\left|x\right|\right)"),
        ("1e-20^x", r"\left(1 \times 10^{-20}\right)^{x}"),
        ("sqrt(pi x)", r"\sqrt{\pi x}"),
    ],
)
def test_typesetting_keeps_the_meaning(text, typeset):
    assert surface(text).latex == typeset


def test_derivatives_are_typeset_tidily():
    bowl = surface("x^2 + 10y^2 - xy")
    gradient, hessian = bowl.derivatives_latex
    assert gradient == r"\nabla f = \begin{pmatrix} 2 x - y \\[4pt] 20 y - x \end{pmatrix}"
    assert hessian == r"\nabla^2 f = \begin{pmatrix} 2 & -1 \\[4pt] -1 & 20 \end{pmatrix}"


def assert_derivatives_match_differences(f, x, y, h=1e-6):
    for exact, function in ((f.gradient, f.value), (f.hessian, f.gradient)):
        differences = [function(x + h, y) - function(x - h, y), function(x, y + h) - function(x, y - h)]
        scale = 1 + np.abs(exact(x, y)).max() + np.abs(function(x, y)).max()
        np.testing.assert_allclose(exact(x, y), np.array(differences) / (2 * h), atol=1e-5 * scale)


@pytest.mark.parametrize("name", [*FUNCTIONS, *SHORTHANDS])
def test_every_function_has_the_right_derivatives(name):
    two = name in ("atan2", "logbase", "max", "min", "pow", "hypot")
    inner = "1 + x^2 y + x" if name == "acosh" else "x^2 y + x"
    for arguments in (f"{inner}, 2 + xy^2", f"2 + xy^2, {inner}") if two else (inner,):
        f = surface(f"{name}({arguments})")
        assert np.isfinite(f.hessian(X, Y)).all()
        assert_derivatives_match_differences(f, X, Y)
        assert f.slope.at(X, Y) == pytest.approx(f.slope.over(X, Y))


def test_a_tie_in_max_has_the_middle_slope_and_no_hessian():
    assert surface("max(x, 3y)").gradient(3, 1).tolist() == [0.5, 1.5]
    assert np.isnan(surface("min(x, 3y)").hessian(3, 1)).all()


SMOOTH = st.recursive(
    st.sampled_from(["x", "y", "x", "y", "2", "0.5", "0", "1", "pi", "(-3)"]),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from("+-*"), part)
        | st.builds("({}/(2 + {}^2))".format, part, part)
        | st.builds("((2 + sin({}))^cos({}))".format, part, part)
        | st.builds("({}({}))".format, st.sampled_from(["sin", "tanh", "atan", "-", "3"]), part)
    ),
    max_leaves=8,
).filter(lambda text: len(text) <= 200 and text.count("(") < 20)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(SMOOTH)
def test_random_formulas_have_the_right_derivatives(text):
    assert_derivatives_match_differences(surface(text), X, Y)


PIECES = [
    *"xxyye+-*/^()() .,|{}[]²π019_₁√½\n$<\\",
    "1e308",
    "1e-308",
    "**",
    "x1",
    "log2",
    *(f"{name}(" for name in FUNCTIONS),
]
WILD = st.recursive(
    st.sampled_from(["x", "y", "x", "y", "0", "9", "1e200", "1e-200"]),
    lambda part: (
        st.builds("({}{}{})".format, part, st.sampled_from("+-*/^"), part)
        | st.builds("{}({})".format, st.sampled_from([*FUNCTIONS, "-"]), part)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | WILD)
def test_any_text_is_raced_or_refused(text):
    try:
        race = landscape.race(
            "formula", ["line-search", "backtracking", "nesterov", "adam"], formula=text, race_steps=5
        )
    except InputError:
        return
    assert re.fullmatch(r"[-+\w\\{}()[\]^|., ]+", race.surface.latex, re.ASCII)
    for path in race:
        assert np.isfinite(path.points).all() and np.isfinite(path.values).all() and path.outcome
