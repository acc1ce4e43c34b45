"""`sgdlab sweep`: what the Tune page shows, in the terminal."""

import argparse
import json
from typing import Any

from sgdlab.cli import figures, flags, output
from sgdlab.errors import InputError
from sgdlab.jobs.tasks import CORES
from sgdlab.schema.kinds import Choice, Number, one_of
from sgdlab.settings.files import to_json
from sgdlab.settings.sweep import CHOICES, SCORES, SWEEPABLE, SweptValues, is_amount, spaced
from sgdlab.wording import brief
lazy from sgdlab.present import exports, stamps
lazy from sgdlab.present import sweep_report as words
lazy from sgdlab.studies.sweeps import Grid, Sweep, SweepTask

THREADS = {"threads": Number(CORES, "", "Runs at once.", low=1, high=1024, integer=True)}
_OWN = {
    "score": Choice("gap", "", "What to make as low as possible; cost is the epochs to --accuracy.", options=SCORES),
    **THREADS,
}
_COUNT = Number(None, "", "", low=2, high=10_000, integer=True)
_SPACING = Choice("auto", "", "", options={"linear": "", "log": ""})


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    about = "Score one method at each value of one or two settings."
    usage = "%(prog)s [experiment.json] --over NAME[=VALUES] [--over ...] [settings] [--json] [--out FILE]"
    example = "sgdlab sweep --over step_scale --over momentum=0,0.5,0.9 --out scores.pdf"
    parser = flags.add_command(subparsers, "sweep", about, usage, example)
    parser.add_argument(
        "--over", metavar="NAME[=VALUES]", action="append", default=[],
        help="A setting to vary: over its usual range (momentum), a list (batch=1,8,64 or algorithm=sgd,adam), or "
        f"FROM:TO[:COUNT[:linear|log]] (step=1e-3:1:10). Give it once or twice. One of: {', '.join(SWEEPABLE)}.",
    )  # fmt: skip
    flags.add_settings(parser, "sweep", _OWN)
    flags.add_experiment(parser, without=flags.OF_CURVES)
    output.add_outputs(parser, "Write a row for each value and seed (.csv), or the chart (.pdf, .svg, .png).")
    figures.add_flags(parser)
    return parser


def execute(args: argparse.Namespace) -> None:
    output.check_outputs(args, (".csv", *figures.SUFFIXES))
    look = figures.settings_of(args)
    over, own = dict(map(_axis, args.over)), flags.given(args, _OWN)
    if len(args.over) not in (1, 2) or len(over) != len(args.over):
        raise InputError("Name one setting to vary, or two different ones, as in: --over step_scale --over momentum")
    for name in {*over, *(["step_scale"] if "step" in over else [])} & flags.given(args, SWEEPABLE).keys():
        raise InputError(f"{name} is both swept and given a value: keep one.")
    experiment, table = flags.experiment_of(args)
    if experiment.pins:
        output.warn("Ignored in the experiment: its pinned methods, because a sweep tunes the current one.")

    task = SweepTask(Grid(experiment, over, own.get("score", "gap"), table))
    output.finish(task, own.get("threads", CORES))
    sweep = task.result().or_refusal()
    output.write_outputs(args, {".csv": lambda: exports.to_csv(sweep.table())} | figures.writers(sweep, look))
    if args.json:
        output.print_json(_document(sweep))
    else:
        output.say([*_summary(sweep), *output.written(args)])


def _axis(text: str) -> tuple[str, SweptValues]:
    name, equals, values = text.partition("=")
    name = one_of("--over", name.strip().replace("-", "_"), SWEEPABLE)
    kind, parts = SWEEPABLE[name], values.split(":")
    if not equals:
        return name, spaced(name)
    unclear = InputError(f"--over {brief(text)} is not understood: write {name}=A,B,C or {name}=FROM:TO:COUNT.")
    if "" in (*parts, *values.split(",")) or len(parts) > 4:
        raise unclear
    if len(parts) == 1:
        return name, tuple(kind.parse(name, value) for value in values.split(","))
    if name in CHOICES:
        raise InputError(f"{name} is a choice, which has no range: write {name}=A,B,C, or {name} alone for all.")
    readers = ((kind, name), (kind, name), (_COUNT, "the count"), (_SPACING, "the spacing"))
    span = [reader.parse(what, part) for (reader, what), part in zip(readers, parts, strict=False)]
    if not all(map(is_amount, span[:2])) or None in span:
        raise unclear
    return name, spaced(name, *span)


def _summary(sweep: Sweep) -> list[str]:
    header, rows = words.score_rows(sweep) if len(sweep.over) == 1 else words.best_rows(sweep)
    return [stamps.of_sweep(sweep.grid), "", *output.aligned([header, *rows]), "", *words.findings(sweep)]


def _document(sweep: Sweep) -> dict[str, Any]:
    best, exact = sweep.best, sweep.best_minimiser
    return {
        "over": sweep.over,
        "score": sweep.grid.score,
        "best": best and {"values": best.values, "score": best.score, "diverged": best.diverged},
        "best_minimiser": exact and {"values": exact.values, "score": exact.score},
        "disagrees": sweep.disagrees,
        "runs": sweep.table().to_dict("records"),
        "findings": words.findings(sweep),
        "experiment": json.loads(to_json(sweep.grid.experiment)),
    }
