"""Pages behind a proxy that delays each way, where messages from the browser and the server cross."""

import pytest
from looking import assert_like_a_fresh_page, come_to_rest
from playwright.sync_api import expect

from sgdlab.wording import number


def slider(page, name):
    return page.locator(f".st-key-{name}").get_by_role("slider")


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("/", ".st-key-momentum"),
        ("/landscape", ".st-key-race_momentum"),
        ("/lessons", ".lab-scrub"),
        ("/tune?n=100&d=5&epochs=5", ".st-key-momentum"),
        ("/data", ".st-key-corr"),
    ],
)
def test_key_presses_there_and_back_leave_a_page_alive_and_as_it_was(visit, network, path, place):
    page = visit(path, through=network)
    before, network.delay = come_to_rest(page, network), 0.3
    there, back = ("ArrowLeft", "ArrowRight") if path == "/lessons" else ("ArrowRight", "ArrowLeft")
    for key in ([there] * 3 + [back] * 3) * 2:
        page.locator(place).get_by_role("slider").press(key)
        page.wait_for_timeout(250)
    after = come_to_rest(page, network)
    assert after["controls"] == before["controls"]
    assert_like_a_fresh_page(page, network)


def test_a_change_that_is_undone_at_once_leaves_the_link_as_it_was(visit, network):
    page = visit("/?n=50&d=3", through=network)
    before, network.delay = come_to_rest(page, network), 0.5
    slider(page, "momentum").press("ArrowRight")
    page.wait_for_timeout(400)
    slider(page, "momentum").press("ArrowLeft")
    assert come_to_rest(page, network) == before


@pytest.mark.parametrize("moved", ["corr", "momentum"])
def test_a_control_moved_while_the_server_sets_one(visit, network, moved):
    page = visit("/?n=50&d=3&algorithm=sgd&pin=momentum%3D0.5", through=network)
    page.get_by_role("button", name="Pins (1)").click()
    come_to_rest(page, network)
    network.delay = 1
    page.get_by_role("button", name="Use").click()
    page.wait_for_timeout(300)
    slider(page, moved).press("ArrowRight")
    page.keyboard.press("Escape")
    come_to_rest(page, network)
    assert ("corr=0.71&algorithm=sgd&momentum=0.5" if moved == "corr" else "momentum=0.01") in page.url
    assert_like_a_fresh_page(page, network)


@pytest.mark.parametrize("delay", [0, 0.3])
def test_a_drag_during_a_long_run_stays_where_it_is_let_go(visit, network, delay):
    page = visit(through=network)
    page.goto(f"{network.url}/?algorithm=sgd&epochs=2000000")
    expect(page.locator(".st-key-stop").get_by_role("button", name="Stop")).to_be_visible(timeout=30_000)
    network.delay, thumb = delay, page.locator(".st-key-lam").get_by_test_id("stSliderThumbValue")
    for pixels in (-60, 90, -50):
        former, box = thumb.inner_text(), slider(page, "lam").locator("xpath=../..").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + pixels, y, steps=5)
        expect(thumb).not_to_have_text(former)
        held = thumb.inner_text()
        page.wait_for_timeout(1200)  # over a redraw or two
        page.mouse.up()
        page.wait_for_function("held => new URLSearchParams(location.search).get('lam') === held", arg=held)
        assert thumb.inner_text() == held
    page.locator(".st-key-stop").get_by_role("button", name="Stop").click()
    assert come_to_rest(page, network)["controls"]["lam"] == [held]
    expect(page.locator(".lab-facts dd").nth(1)).to_contain_text(number(float(held)))
