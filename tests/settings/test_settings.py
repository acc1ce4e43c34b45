import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgdlab import Experiment, InputError, Method, Pin
from sgdlab.schema.kinds import Choice, Flag, Names, Number
from sgdlab.settings import OPENING, SETTINGS, links


def values_of(kind):
    if isinstance(kind, Choice):
        return st.sampled_from(list(kind.options))
    if isinstance(kind, Flag):
        return st.booleans()
    if isinstance(kind, Number):
        numbers = (
            st.integers(int(kind.low), int(kind.high))
            if kind.integer
            else st.floats(kind.low, kind.high, exclude_min=kind.above, exclude_max=kind.below)
        )
        return numbers | st.none() if kind.none else numbers
    names = st.sampled_from(list(SETTINGS)) if kind is SETTINGS["controls"] else st.text(min_size=1, max_size=8)
    return st.lists(names, max_size=3) if isinstance(kind, Names) else st.text(max_size=20)


def some_of(kinds):
    return st.fixed_dictionaries({}, optional={name: values_of(kind) for name, kind in kinds.items()})


pins = st.builds(
    lambda values, name: Pin(Method.settle(values)[0], name), some_of(Method.declared()), st.text(max_size=20)
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(some_of(SETTINGS), st.lists(pins, max_size=3))
def test_a_link_holds_the_whole_experiment(values, pins):
    experiment, _ = Experiment.settle(values, tuple(pins))
    assert links.from_query(links.to_query(experiment)) == (experiment, {}, [])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([*SETTINGS, "pin", "x"]), st.text(max_size=12) | st.floats().map(str))))
def test_any_link_opens_as_a_valid_experiment(pairs):
    experiment = links.from_pairs(pairs).experiment
    assert Experiment.of(experiment.values(), experiment.pins) == experiment


def test_the_opening_view_is_used_only_when_no_method_setting_is_named():
    assert links.from_query("").experiment == OPENING
    assert links.from_query("seed=3").experiment == OPENING.replace(seed=3)
    named = links.from_query("model=ridge&schedule=switch&momentum=0.5").experiment
    assert (named.method, named.pins) == (Method(schedule="switch", momentum=0.5), ())


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("corr=2", "corr = 2 is not allowed"),
        ("epochs=nan", "epochs = nan"),
        ("schedule=swich", "Did you mean 'switch'"),
        ("momentun=0.5", "Did you mean 'momentum'"),
        ("algorithm=adam&momentum=0.5", "not to Adam"),
        ("pin=batch%3D0", "In a pin: batch = 0"),
        ("&".join(["pin=batch%3D2"] * 9), "after the first 8"),
    ],
)
def test_a_bad_value_is_named_and_the_rest_is_kept(query, said):
    link = links.from_query(f"n=77&{query}")
    assert link.experiment.problem.n == 77
    assert [said in sentence for sentence in link.ignored] == [True]


def test_a_link_from_a_later_format_is_not_guessed_at():
    link = links.from_query("v=3&n=77")
    assert link.experiment == OPENING
    assert "format '3'" in link.ignored[0]


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"algorithm": "saga", "schedule": "cosine"}, "constant step"),
        ({"schedule": "line-search"}, "gradient of GD"),
        ({"algorithm": "gd", "batch": 4}, "every row"),
        ({"algorithm": "gd", "schedule": "line-search", "momentum": 0.5}, "gradient alone"),
        ({"algorithm": "sag", "sampling": "importance"}, "unequal probabilities"),
        ({"step": 0.1, "step_scale": 2}, "set directly"),
        ({"decay": 1}, "shrinking schedule"),
        ({"average_from": 1}, "to below 1"),
        ({"batch": 2.5}, "whole number"),
        ({"batch": True}, "whole number"),
        ({"momentum": "0.5"}, "a number"),
        ({"step": math.inf}, "a number above 0"),
    ],
)
def test_nonsense_is_refused_with_the_reason(values, reason):
    with pytest.raises(InputError, match=reason):
        Method(**values)


def test_numbers_are_coerced_so_equal_methods_are_equal():
    method = Method(momentum=np.float32(0.5), batch=np.int64(4), step=1)
    assert [type(value) for value in (method.momentum, method.batch, method.step)] == [float, int, float]
    assert hash(method) == hash(Method(momentum=0.5, batch=4, step=1.0))


def test_every_setting_has_help_and_a_valid_default_and_ticks():
    for name, kind in SETTINGS.items():
        assert kind.label and kind.help
        for value in (kind.default, *getattr(kind, "ticks", ())):
            assert kind.parse(name, kind.write(value)) == value
