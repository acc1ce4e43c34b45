"""Experiments as the query part of a link. The format is stored data: see docs/formats.md."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from sgdlab.errors import InputError
from sgdlab.methods.registry import OFFERED
from sgdlab.schema.group import Group
from sgdlab.schema.kinds import Setting
from sgdlab.settings.experiment import (
    OPENING,
    PIN_COLOUR,
    PIN_NAME,
    SETTINGS,
    Experiment,
    Pin,
    not_a_setting,
    settings_for,
)
from sgdlab.settings.method import Method
from sgdlab.settings.migrations import READABLE, VERSION, upgraded
from sgdlab.settings.run import MOST_PINS
from sgdlab.wording import brief

Pairs = list[tuple[str, str]]
_OF_A_PIN = {"name": PIN_NAME, "colour": PIN_COLOUR}


class Link(NamedTuple):
    experiment: Experiment
    page_values: dict[str, Any]  # values of the page groups that were asked for
    ignored: list[str]  # a sentence for each thing in the link that was not used


def to_pairs(experiment: Experiment, *page_groups: Group) -> Pairs:
    """The link's parameters. `algorithm` is always there, so the link never falls back to the opening view."""
    pairs = [("v", str(VERSION)), *_write(experiment.problem), *_write_method(experiment.method)]
    for group in (experiment.run, experiment.view, *page_groups):
        pairs += _write(group)
    for pin in experiment.pins:
        own = [(name, str(value)) for name in _OF_A_PIN if (value := getattr(pin, name))]
        pairs.append(("pin", urlencode(_write_method(pin.method) + own)))
    return pairs


def to_query(experiment: Experiment, *page_groups: Group) -> str:
    return urlencode(to_pairs(experiment, *page_groups))


def from_query(query: str, page_groups: Sequence[type[Group]] = ()) -> Link:
    return from_pairs(parse_qsl(query.removeprefix("?"), keep_blank_values=True), page_groups)


def from_pairs(pairs: Pairs, page_groups: Sequence[type[Group]] = ()) -> Link:
    """Read a link, keeping all that is valid and listing the rest."""
    written = dict(pairs).get("v", str(VERSION))
    if written not in map(str, READABLE):
        reason = f"it has format {brief(written)}, and this SGD Lab reads 1 to {VERSION}"
        return Link(OPENING, {}, [f"The whole link: {reason}."])
    version = int(written)
    ignored: list[str] = []
    of_pages = {name: kind for group in page_groups for name, kind in group.declared().items()}
    known = settings_for(dict(pairs)) | of_pages
    values = _read((pair for pair in pairs if pair[0] not in ("v", "pin")), known, ignored)
    texts = [text for name, text in pairs if name == "pin"]
    if len(texts) > MOST_PINS:
        ignored.append(f"The pins after the first {MOST_PINS}, which is the most.")
    pins = tuple(_read_pin(text, version, ignored) for text in texts[:MOST_PINS])
    if not pins and not any(name in Method.declared() for name, _ in pairs):
        values, pins = values | opening_method(), OPENING.pins
    values = upgraded(values, version)
    experiment, dropped = Experiment.settle(values, pins)
    ignored += dropped.values()
    unknown = [name for name in experiment.view.controls if name not in SETTINGS]
    ignored += [f"In controls: {not_a_setting(name, SETTINGS)}" for name in unknown]
    for group in page_groups:
        ignored += group.settle(values)[1].values()
    return Link(experiment, {name: values[name] for name in of_pages if name in values}, ignored)


def opening_method() -> dict[str, Any]:
    """With --methods, the file's first optimiser."""
    return {"algorithm": next(iter(OFFERED.values()))} if OFFERED else OPENING.method.changed()


def _write(group: Group) -> Pairs:
    return [(name, group.declared()[name].write(value)) for name, value in group.changed().items()]


def _write_method(method: Method) -> Pairs:
    return list(({"algorithm": method.stored("go into a link")["algorithm"]} | dict(_write(method))).items())


def _read(pairs: Iterable[tuple[str, str]], known: dict[str, Setting], ignored: list[str]) -> dict[str, Any]:
    values = {}
    for name, text in pairs:
        if name not in known:
            ignored.append(not_a_setting(name, known))
            continue
        try:
            values[name] = known[name].parse(name, text)
        except InputError as error:
            ignored.append(str(error))
    return values


def _read_pin(text: str, version: int, ignored: list[str]) -> Pin:
    from_pin: list[str] = []
    pairs = parse_qsl(text, keep_blank_values=True)
    values = _read(pairs, {**Method.group_for(dict(pairs)).declared(), **_OF_A_PIN}, from_pin)
    method, dropped = Method.settle(upgraded(values, version))
    ignored += [f"In a pin: {sentence}" for sentence in (*from_pin, *dropped.values())]
    return Pin(method, values.get("name", ""), values.get("colour"))
