import pytest

from sgdlab.settings import SETTINGS
from sgdlab.ui.text import labelled, plain
from sgdlab.wording import brief, listed


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("step_scale = -1 is not allowed.", "“Step scale” = -1 is not allowed."),
        ("Polyak's step isn't safe: set `positive`.", "Polyak's step isn't safe: set “Positive class”."),
        ("Raise λ (lam), or a held-out share (holdout).", "Raise λ, or a held-out share."),
        ("Keep some rows back (holdout).", "Keep some rows back (“Held-out share”)."),
        ("Use model = 'ridge'.", "Use “Model” = Ridge."),
        ("target = 'lam' does not apply.", "“Target” = 'lam' does not apply."),
        ("Lower race_step.", "Lower “Step γ”."),
    ],
)
def test_settings_go_by_their_labels(message, shown):
    assert labelled(message) == shown


def test_other_words_and_symbols_stay():
    message = "With n = 5 and L_max = 2, a positive step needs `patience` in the Inner loop (epochs)."
    assert labelled(message) == message


@pytest.mark.parametrize("form", ["{}", "`{}`", "{} = 1", "λ ({})", "it's {} = 1", "'\"` {} = 1", "{} = 1, " * 30])
def test_users_text_is_never_rewritten(form):
    for name in SETTINGS:
        own = form.replace("{}", name)
        message = f"The target {brief(own)} has the classes {listed([own, own])}, and “{own}” diverged: set "
        assert labelled(message + "`positive`.") == message + "“Positive class”."


@pytest.mark.parametrize(
    ("page", "query", "label"),
    [
        ("playground", {"step_scale": "-1"}, "“Step scale” = "),
        ("data", {"dataset": "digits", "positive_digit": "3"}, "“Digit labelled +1”"),
        ("data", {"dataset": "breast-cancer", "lam": "0"}, "Raise λ above"),
        ("tune", {"sweep_x": "lam", "sweep_x_from": "2", "sweep_x_to": "1"}, "Regularisation λ"),
    ],
)
def test_pages_show_labels(open_app, page, query, label):
    app = open_app(page, **query)
    assert label in " ".join(message.value for message in (*app.error, *app.warning))


@pytest.mark.parametrize(("title", "markdown"), [("1. Steps", r"1\. Steps"), ("12) Steps", r"12\) Steps")])
def test_a_leading_number_starts_no_list(title, markdown):
    assert plain(title) == markdown
