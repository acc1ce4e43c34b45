import random

import pytest

import sgdlab
from sgdlab import Experiment, Method, Pin
from sgdlab.present import exports
from sgdlab.present.charts.style import PALETTE
from sgdlab.settings import files, links


def test_a_pin_keeps_its_colour_while_others_come_and_go_and_in_links_and_files():
    rng, experiment, first_seen = random.Random(0), Experiment(), {}
    for step in range(200):
        pins = list(experiment.pins_by_colour.values())
        if len(pins) == 8 or (pins and rng.random() < 0.45):
            pins.pop(rng.randrange(len(pins)))
        else:
            pins.append(Pin(Method(), str(step)))
        experiment = Experiment(pins=tuple(pins))
        assert len(set(experiment.colours)) == len(pins) + 1
        for colour, pin in experiment.pins_by_colour.items():
            assert first_seen.setdefault(pin.name, colour) == colour
        assert links.from_query(links.to_query(experiment)).experiment == experiment
        assert files.from_json(files.to_json(experiment)) == experiment


@pytest.mark.parametrize(
    ("query", "colours", "ignored"),
    [
        ("v=1&pin=algorithm%3Dgd&pin=algorithm%3Dsag", [0, 1, 2], 0),
        ("pin=colour%3D2&pin=colour%3D2&pin=", [0, 2, 1, 3], 0),
        ("pin=colour%3D9", [0, 1], 1),
    ],
)
def test_pins_without_a_colour_of_their_own_take_one_by_place(query, colours, ignored):
    link = links.from_query(query)
    assert (link.experiment.colours, len(link.ignored)) == (colours, ignored)


def test_charts_and_scripts_use_the_pins_colour():
    experiment = Experiment.of({"n": 30, "d": 2}, (Pin(Method("gd"), colour=5),))
    assert {trace.line.color for trace in sgdlab.plot(sgdlab.compare(experiment)).data} == {PALETTE[0], PALETTE[5]}
    assert "colour=5" in exports.to_python(experiment)
