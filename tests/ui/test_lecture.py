import io
from urllib.parse import urlencode

import pytest
import zxingcpp
from looking import come_to_rest, hold
from PIL import Image

from sgdlab.ui.lecture import is_local


def scanned(page):
    return zxingcpp.read_barcode(Image.open(io.BytesIO(page.locator(".lab-code[popover]").screenshot()))).text


def sizes(page):
    """Of the page's type, a tick label and a curve."""
    return page.evaluate("""[[".lab-says", "fontSize"], [".xtick text", "fontSize"], [".js-line", "strokeWidth"]].map(
        ([part, size]) => parseFloat(getComputedStyle(document.querySelector(part))[size]))""")


def test_one_switch_enlarges_the_page_and_its_code_opens_the_same_view(visit, network):
    page = visit("/?n=100&d=5&epochs=5&algorithm=sgd&pin=algorithm%3Dgd", through=network)
    usual = sizes(page)
    page.get_by_text("Lecture mode").click()
    page.get_by_text("Choose the controls").click()
    page.locator(".st-key-lecture_controls").get_by_role("button", name="Remove Step scale").click()
    page.locator(".st-key-step_scale").wait_for(state="detached")
    page.keyboard.press("Escape")
    for _ in range(2):  # the second release would need no rerun, but for the code
        come_to_rest(page, network)
        hold(page, "momentum", 30)
        page.mouse.up()
    teacher = come_to_rest(page, network)
    assert all(now >= 1.4 * before for now, before in zip(sizes(page), usual, strict=True))
    assert "Only this machine can reach" in page.get_by_role("alert").inner_text()

    page.locator("button.lab-code").click()
    phone = visit(scanned(page).removeprefix(network.url), through=network)
    student = come_to_rest(phone, network)
    assert student["curves"] == teacher["curves"]
    assert student["controls"].keys() == {"momentum", "lam", "lecture"}
    assert sizes(phone) == usual


@pytest.mark.parametrize("page", ["playground", "landscape", "lessons", "tune", "data"])
def test_every_page_has_the_switch_and_the_code(open_app, page):
    app = open_app(page, n="40", d="2", epochs="2", lecture="true")
    assert not app.exception
    assert any("QR code" in part.proto.body for part in app.sidebar.get("html"))
    assert "lecture" not in app.toggle(key="lecture").set_value(False).run().query_params


def test_a_link_too_long_for_a_code_is_said_to_be(open_app):
    pins = [urlencode({"algorithm": "gd", "name": "γ" * 80})] * 8
    assert "too long for a code" in open_app(n="40", d="2", lecture="true", pin=pins).sidebar.warning[0].value


def test_which_addresses_only_the_teacher_can_reach():
    hosts = "localhost:8501", "lab.localhost", "127.0.0.1", "127.1.2.3:80", "[::1]:8501", "0.0.0.0:8501"
    assert all(is_local(f"http://{host}/") for host in hosts)
    assert not any(is_local(f"http://{host}/") for host in ("192.0.2.7:8501", "localhost.example.org", "[2001:db8::1]"))
