import itertools

import numpy as np
import pytest

import sgdlab
from sgdlab import Method
from sgdlab.methods.registry import ALGORITHMS
from sgdlab.settings import OPENING, links

SMALL = {"n": "40", "d": "4", "epochs": "3"}


def words(app):
    return " ".join(element.value for element in (*app.error, *app.warning, *app.info, *app.markdown)) + " ".join(
        element.proto.body for element in app.get("html")
    )


def linked(app):
    pairs = [
        (name, v) for name, value in app.query_params.items() for v in ([value] if isinstance(value, str) else value)
    ]
    return links.from_pairs(pairs).experiment


def test_a_link_sets_the_controls_and_a_control_sets_the_link(open_app):
    app = open_app(model="ridge", n="1234", schedule="switch", momentum="0.5")
    assert (app.slider(key="momentum").value, app.select_slider(key="n").value) == (0.5, "1,234")
    app.select_slider(key="average_from").set_value("0.5").run()
    assert linked(app).method == Method(schedule="switch", momentum=0.5, average_from=0.5)
    assert linked(app).problem.n == 1234
    assert "<i>β</i> = 0.5" in words(app)


def test_pinning_keeps_the_method_while_the_controls_move_on(open_app):
    app = open_app()
    app.button(key="pin").click().run()
    assert app.button(key="pin").disabled
    app.slider(key="momentum").set_value(0.3).run()
    assert [pin.method for pin in linked(app).pins] == [*(pin.method for pin in OPENING.pins), OPENING.method]


def test_a_control_that_does_not_apply_says_why(open_app):
    momentum = open_app(algorithm="adam").slider(key="momentum")
    assert momentum.disabled
    assert "not to Adam" in momentum.help


def test_a_teachers_link_shows_only_the_chosen_controls(open_app):
    app = open_app(controls="momentum,batch")
    assert [widget.key for widget in (*app.slider, *app.select_slider, *app.selectbox)] == ["momentum", "batch"]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ({"lam": "0"}, "raise λ"),
        ({"n": "20", "d": "100", "model": "ridge", "lam": "0", "algorithm": "gd"}, "finished"),
        ({"n": "20", "d": "100", "lam": "0"}, "separable"),
        ({"n": "1", "d": "1"}, "finished"),
        ({"corr": "0.99"}, "ends lowest"),
        ({"model": "ridge", "momentum": "1"}, "momentum 1 never forgets"),
        ({"step_scale": "1e30", "model": "ridge"}, "diverged in epoch 1"),
        ({"batch": "2000", "sampling": "reshuffle"}, "at most 1000"),
        ({"dataset": "penguins", "right": "true_distance"}, "needs simulated data"),
        ({"dataset": "file", "file": "cars.csv"}, "cars.csv"),
        ({"n": "1e8"}, "reduce n or d"),
        ({"epochs": "1e9"}, "reduce the epochs"),
        ({"momentum": "7"}, "“Momentum β” = 7 is not allowed"),
        ({"theory": "true", "step_scale": "4"}, "needs γ ≤"),
        ({"controls": "momentun"}, "Did you mean 'momentum'"),
    ],
)
def test_every_corner_gives_curves_or_a_sentence(open_app, query, said):
    app = open_app(**query)
    assert not app.exception
    assert said in words(app)


@pytest.mark.parametrize("n", [100, 1000, 1234])
def test_both_classic_penalties_are_named_on_the_slider(open_app, n):
    app = open_app(n=str(n))
    for label, lam in (("1/n", "1/n"), ("1/√n", None)):
        app.select_slider(key="lam").set_value(label).run()
        assert (linked(app).problem.lam, app.select_slider(key="lam").value) == (lam, label)


def test_the_sidebar_names_the_data_in_use(open_app):
    assert open_app(dataset="penguins").sidebar.subheader[0].value == "Problem: Palmer penguins"


def test_a_penalty_of_one_over_n_follows_n(open_app):
    app = open_app(n="100", d="3")
    app.select_slider(key="lam").set_value("1/n").run()
    app.select_slider(key="n").set_value("500").run()
    assert app.select_slider(key="lam").value == "1/n"
    assert "<dd>2×10⁻³<small>regularisation" in words(app)


@pytest.mark.parametrize(("own", "with_theory"), [(1, 20), (5, 5), (20, 20)])
def test_theory_leaves_repeats_as_it_found_them(open_app, own, with_theory):
    app = open_app(n="50", d="3", repeats=str(own))
    assert linked(app.toggle(key="theory").set_value(True).run()).run.repeats == with_theory
    assert linked(app.toggle(key="theory").set_value(False).run()).run.repeats == own


def test_the_controls_that_a_class_link_hides_can_be_shown_again(open_app):
    app = open_app(controls="momentum", momentum="0.5").button(key="all-controls").click().run()
    assert app.select_slider(key="lam").value == "1/√n"
    assert (linked(app).view.controls, linked(app).method.momentum) == ((), 0.5)


def keys(app):
    sidebar = app.sidebar
    kinds = sidebar.slider, sidebar.select_slider, sidebar.selectbox, sidebar.text_input, sidebar.get("button_group")
    return {widget.key for widget in itertools.chain(*kinds)}


def unfolded(app, key):
    app.session_state[key] = True
    return app.run()


def test_a_models_own_settings_appear_only_with_it(open_app):
    app = open_app(**SMALL)
    main = {"model", "n", "d", "corr", "lam", "schedule", "momentum", "average_from", "sampling"}
    assert keys(app) == main
    assert keys(app.selectbox(key="model").set_value("huber").run()) == main | {"huber_delta"}
    app.selectbox(key="model").set_value("network").run()
    assert keys(app) == main | {"hidden", "activation", "loss", "init_scale"}
    assert linked(app.text_input(key="hidden").set_value("4, 3").run()).problem.hidden == (4, 3)
    assert "at most 3 whole numbers" in words(app.text_input(key="hidden").set_value("1,2,3,4").run())
    assert app.text_input(key="hidden").value == "4,3"


def test_a_network_claims_nothing_that_needs_convexity(open_app):
    app = unfolded(open_app(model="network", **SMALL), "menu-axes")
    assert not app.warning and "theory" not in [toggle.key for toggle in app.toggle]
    assert not any(f"<dt>{symbol}</dt>" in words(app) for symbol in ("L", "f*", "t*", "κ"))
    assert app.select_slider(key="lam").value == "0.0001 (default)"
    assert "1/√n" not in app.select_slider(key="lam").options
    left = app.selectbox(key="left")
    assert left.value == "training_loss"
    assert "Sharpness" in left.options
    assert not any("gap" in option or "Distance" in option or "RMSE" in option for option in left.options)


def test_a_new_model_drops_the_schedule_and_sampling_that_it_rules_out(open_app):
    app = open_app(schedule="switch", sampling="importance", **SMALL)
    assert linked(app.selectbox(key="model").set_value("ridge").run()).method.schedule == "switch"
    assert linked(app.selectbox(key="model").set_value("hinge").run()).method == Method()
    assert not app.warning


def test_one_click_leads_from_a_method_that_cannot_run_to_one_that_can(open_app):
    app = open_app(model="ridge", l1="0.1", algorithm="newton", **SMALL)
    assert "no L1 penalty. GD can solve" in words(app)
    assert linked(app.button(key="remedy").click().run()).method.algorithm == "gd"
    assert not app.warning


def test_the_l1_slider_marks_where_every_weight_is_zero(open_app):
    app = open_app(model="ridge", l1="0.1", algorithm="gd", **SMALL)
    (mark,) = [label for label in app.select_slider(key="l1").options if "α_max" in label]
    data = sgdlab.simulate(n=40, d=4, model="ridge")
    most = np.abs(data.X.T @ data.y).max() / 40
    assert most <= linked(app.select_slider(key="l1").set_value(mark).run()).problem.l1 == pytest.approx(most, rel=0.01)
    assert "<dd>0 of 4" in words(app)


def test_algorithms_are_listed_family_by_family(open_app):
    options = unfolded(open_app(**SMALL), "fold-algorithm").selectbox(key="algorithm").options
    families = [family for family, _ in itertools.groupby(option.partition(" · ")[2] for option in options)]
    assert sorted(families) == sorted({algorithm.family.lower() for algorithm in ALGORITHMS.values()})


def test_the_tour_in_the_guide_describes_what_is_drawn():
    calmer = Method(step_scale=0.1)
    blue, orange, green = (outcome.repeats.runs[0] for outcome in sgdlab.compare(OPENING).outcomes)
    small = sgdlab.solve(orange.problem, calmer)

    def gap(run, start, end):
        return np.median(run.gap[(start <= run.epochs) & (run.epochs <= end)])

    assert gap(orange, 0.9, 1.1) < gap(green, 1, 1) and gap(orange, 20, 30) > gap(orange, 5, 15) / 1.5
    assert blue.gap[-1] < min(orange.gap[-1], green.gap[-1])
    assert gap(small, 0.2, 0.5) > gap(orange, 0.2, 0.5) and gap(small, 20, 30) < gap(orange, 20, 30) / 5
