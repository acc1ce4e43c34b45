"""The parser, its derivatives and its typesetting."""

import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgdlab import InputError, landscape
from sgdlab.landscape.surfaces.operations import FUNCTIONS
from sgdlab.landscape.surfaces.parser import FormulaError
from sgdlab.landscape.surfaces.surface import Surface, Window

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
    ],
)
def test_formulas_mean_what_they_do_on_paper(text, value):
    assert surface(text).value(X, Y) == pytest.approx(value, rel=1e-14)
    assert surface(text).height.at(X, Y) == pytest.approx([value], rel=1e-14)


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("x + sin y", 8, "needs brackets"),
        ("x + sqr(y)", 4, "Did you mean 'sqrt'"),
        ("x + z", 4, "'z' is unknown"),
        ("x2 + y", 1, "write *2 or ^2"),
        ("2(x + y", 1, "never closed"),
        ("x + y)", 5, "closes nothing"),
        ("x + * y", 4, "missing"),
        ("x +", 3, "missing"),
        ("|x|", 0, "abs(x)"),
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


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_has_the_right_derivatives(name):
    assert_derivatives_match_differences(surface(f"{name}(x^2 y + x)"), X, Y)
    assert surface(f"{name}(x)").height.at(X, Y) == pytest.approx([surface(f"{name}(x)").value(X, Y)])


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


PIECES = [*"xxyye+-*/^()() .,|{}[]²π019\n$<\\", "1e308", "1e-308", "**", *(f"{name}(" for name in FUNCTIONS)]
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
    assert re.fullmatch(r"[-+\w\\{}()^|. ]+", race.surface.latex, re.ASCII)
    for path in race:
        assert np.isfinite(path.points).all() and np.isfinite(path.values).all() and path.outcome
