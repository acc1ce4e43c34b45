"""From flags, an experiment file and a data file to an experiment. The flags are derived from the declarations."""

import argparse
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from sgdlab.cli import output
from sgdlab.errors import InputError
from sgdlab.methods.registry import OFFERED
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Setting, Widths
from sgdlab.settings import SETTINGS, Experiment, Pin, files, links
from sgdlab.settings.experiment import GROUPS, settings_for
from sgdlab.wording import brief
lazy from sgdlab.data.files import read_file
lazy from sgdlab.data.table import Table

_NO_FLAG = ("file", "digest", "controls")  # --data sets the first two, and the last is for pages
_DEFAULTS = Experiment().values()
#: What only `sgdlab run` draws.
OF_CURVES = (
    "left",
    "right",
    "x_axis",
    "log_x",
    "theory",
    "theory_for",
    "show_steps",
    "slopes",
    "raw",
    "picture",
    "beside",
)


def add_command(subparsers: Any, name: str, about: str, usage: str, example: str) -> argparse.ArgumentParser:
    return subparsers.add_parser(
        name, help=about, description=f"{about}\n\nexample: {example}", usage=usage, allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )  # fmt: skip


def add_experiment(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    """An optional experiment file, --data, and a flag for each setting that is not in `without`."""
    parser.add_argument("experiment", nargs="?", metavar="experiment.json", help="Saved settings; flags override them.")
    parser.add_argument(
        "--data", metavar="FILE", help="Your own table or LIBSVM file. Without --model, the target decides."
    )
    shown = {name: kind for name, kind in SETTINGS.items() if name not in (*_NO_FLAG, *without)}
    owners = {name: owner for name, kind in shown.items() if (owner := _owner(kind))}
    for part, group in GROUPS.items():
        add_settings(parser, part, {name: shown[name] for name in group.declared() if name in shown}, owners)
    for owner in dict.fromkeys(owners.values()):
        add_settings(parser, f"for {owner}", {name: shown[name] for name in owners if owners[name] == owner})


def _owner(kind: Setting) -> str:
    """The model, data, schedule or algorithm that a setting belongs to, unless that is the default."""
    return (kind.unless(_DEFAULTS) or "").partition("it belongs to ")[2].partition(", not")[0]


def add_settings(
    parser: argparse.ArgumentParser, title: str, declared: Mapping[str, Setting], without: Collection[str] = ()
) -> None:
    section = parser.add_argument_group(title)
    for name, kind in declared.items():
        if name not in without:
            look: Any = (
                {"action": argparse.BooleanOptionalAction} if isinstance(kind, Flag) else {"metavar": _slot(kind)}
            )
            section.add_argument("--" + name.replace("_", "-"), help=_help(kind), default=None, **look)


def given(args: argparse.Namespace, declared: Mapping[str, Setting]) -> dict[str, Any]:
    """The checked values of the flags that were typed."""
    typed = {name: value for name in declared if (value := getattr(args, name, None)) is not None}
    return {name: declared[name].parse(name, str(value)) for name, value in typed.items()}


def spelled(values: Mapping[str, Any]) -> str:
    """The flags that give settings these values."""
    words = []
    for name, value in values.items():
        flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        words += [flag] if isinstance(value, bool) else [flag, SETTINGS[name].write(value)]
    return " ".join(words)


def experiment_of(args: argparse.Namespace) -> tuple[Experiment, Table | None]:
    """A flag that does not apply is refused. A saved setting that a flag puts out of use is only mentioned."""
    saved = _read_experiment(args.experiment) if args.experiment is not None else Experiment()
    typed, table = _typed(args, saved), None
    pins = (*saved.pins, *map(_pin, getattr(args, "pin", ())))
    values = saved.changed() | typed
    if args.data is not None:
        if typed.get("dataset", "file") != "file":
            raise InputError(f"--data and --dataset {typed['dataset']} both name the data: keep one.")
        values["dataset"] = "file"
    elif values.get("dataset") == "file":
        wanted = f"the file {brief(saved.problem.file)}" if saved.problem.file else "a file of your own"
        raise InputError(f"These settings need {wanted}: give its path with --data.")
    experiment, dropped = Experiment.settle(values, pins)
    for name in dropped.keys() & typed.keys():
        raise InputError(dropped[name])
    for sentence in dropped.values():
        output.warn(f"Ignored in the experiment: {sentence}")
    if args.data is not None:
        table = read_file(args.data, settings=experiment.problem)
        if not experiment.problem.digest:
            experiment = experiment.replace(file=table.name, digest=table.digest)
        if args.experiment is None and not typed.keys() & {"model", "positive"}:
            experiment = experiment.replace(model=table.suggested_model(experiment.problem.target))
    return experiment, table


def _typed(args: argparse.Namespace, saved: Experiment) -> dict[str, Any]:
    """The algorithm decides which settings there are. With --methods, the default is the file's first optimiser."""
    first = {"algorithm": next(iter(OFFERED.values()))} if OFFERED and args.experiment is None else {}
    chosen = first | given(args, {"algorithm": SETTINGS["algorithm"]})
    declared = settings_for(saved.changed() | chosen)
    for algorithm in OFFERED.values():
        for name in given(args, {name: kind for name, kind in algorithm.declared.items() if name not in declared}):
            raise InputError(f"--{name.replace('_', '-')} belongs to {algorithm}: choose that with --algorithm.")
    return chosen | given(args, declared)


def _read_experiment(path: str) -> Experiment:
    try:
        with Path(path).expanduser().open("rb") as file:
            return files.from_json(file.read(files.MOST_BYTES + 1))
    except OSError as error:
        raise InputError(f"Cannot read {path!r}: {error.strerror}. Check the path.") from None
    except InputError as error:
        hint = "" if path.lower().endswith(".json") else " A data file goes after --data."
        raise InputError(f"{path}: {error}{hint}") from None


def _pin(text: str) -> Pin:
    first = text.partition("&")[0]
    link = links.from_pairs([("pin", text if "=" in first or not first else f"algorithm={text}")])
    if link.ignored:
        raise InputError(link.ignored[0])
    return link.experiment.pins[0]


def _slot(kind: Setting) -> str:
    if isinstance(kind, Number):
        return "N" if kind.integer else "X"
    return "A,B" if isinstance(kind, Names) else "N,N" if isinstance(kind, Widths) else "NAME"


def _help(kind: Setting) -> str:
    options = f" One of: {', '.join(kind.options)}." if isinstance(kind, Choice) else ""
    default = getattr(kind, "none", "") if kind.default is None else kind.write(kind.default)
    return (kind.help + options + (f" Default: {default}." if default else "")).replace("%", "%%")
