"""An experiment as a Python script. Users' text appears only inside string literals."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from sgdlab.settings import Experiment, Pin

#: Written even at their defaults, because they are what a reader will want to change.
_ALWAYS = ("dataset", "model", "lam", "n", "d", "corr", "algorithm", "schedule", "epochs", "seed")


def to_python(experiment: Experiment, unmeasurable: Collection[str] = ()) -> str:
    """A script that repeats the runs and the charts. It prints final gaps, unless the gap is `unmeasurable`."""
    own_file, metric = experiment.problem.dataset == "file", "objective" if "gap" in unmeasurable else "gap"
    lines = _imports(experiment)
    lines += ["settings = {", *_settings(experiment), "}"]
    if experiment.pins:
        lines += ["pins = (", *(f"    {_pin(pin)}," for pin in experiment.pins), ")"]
    lines.append(f"experiment = sgdlab.Experiment.of(settings{', pins' if experiment.pins else ''})")
    if own_file:
        lines.append('table = sgdlab.read_file(settings["file"], settings=experiment.problem)')
    lines += [
        f"comparison = sgdlab.compare(experiment{', table' if own_file else ''})",
        "",
        "for outcome in comparison.outcomes:",
        f'    print(outcome.label, outcome.refusal or outcome.repeats.finals("{metric}"))  # one for each seed',
        'sgdlab.plot(comparison).write_html("sgdlab-figure.html")  # or .show()',
    ]
    return "\n".join(lines) + "\n"


def _imports(experiment: Experiment) -> list[str]:
    """A user's own optimisers come from their file, which should lie beside the script."""
    own = dict.fromkeys(pin.method.algorithm for pin in experiment.compared if pin.method.parts.own)
    files = {one: _literal(Path(one.generator.__code__.co_filename).name) for one in own}
    loads = [f"{one} = runpy.run_path({file})[{_literal(one.label)}]" for one, file in files.items()]
    return ["import runpy", "", "import sgdlab", "", *loads] if own else ["import sgdlab", ""]


def _settings(experiment: Experiment) -> list[str]:
    lines = []
    for group in (experiment.problem, experiment.method, experiment.run, experiment.view.replace(controls=())):
        for name, kind in group.declared().items():
            value = getattr(group, name)
            if value != kind.default or (name in (*_ALWAYS, "file") and not kind.unless(vars(group))):
                meaning = f"  # {getattr(kind, 'none', '')}" if value is None else ""
                lines.append(f'    "{name}": {_literal(value)},{meaning}')
    return lines


def _pin(pin: Pin) -> str:
    values = {"algorithm": pin.method.algorithm} | pin.method.changed()
    arguments = ", ".join(f"{name}={_literal(value)}" for name, value in values.items())
    name, colour = f", {_literal(pin.name)}" if pin.name else "", f", colour={pin.colour}" if pin.colour else ""
    return f"sgdlab.Pin(sgdlab.Method({arguments}){name}{colour})"


def _literal(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str) and not {"'", '"'} & set(value):
        return f'"{repr(value)[1:-1]}"'
    return repr(value)
