"""`sgdlab run`: what the Playground shows, in the terminal."""

import argparse
import json
from typing import Any

from sgdlab.cli import figures, flags, output
from sgdlab.errors import InputError
from sgdlab.settings.files import to_json
lazy from sgdlab.present import exports, report
lazy from sgdlab.present.charts.results import charts_of
lazy from sgdlab.studies.comparison import Comparison, ComparisonTask

_CONSTANTS = ("model", "n", "d", "lam", "L", "L_max", "mu", "kappa", "sigma2", "f_star", "certificate")
_OUT = "Write the curves (.csv), figure (.pdf, .svg, .png, .html), moving boundary (.gif) or experiment (.json)."


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    about = "Run one method, and any pinned beside it, on one problem."
    usage = "%(prog)s [experiment.json] [--data FILE --target COLUMN] [settings] [--json] [--out FILE]"
    example = "sgdlab run --model ridge --momentum 0.5 --pin gd --pin adam --out curves.pdf"
    parser = flags.add_command(subparsers, "run", about, usage, example)
    flags.add_experiment(parser)
    parser.add_argument(
        "--pin", metavar="METHOD", action="append", default=[],
        help="Another method to compare, as in adam, or 'gd&momentum=0.9&name=Heavy'. May be repeated.",
    )  # fmt: skip
    output.add_outputs(parser, _OUT)
    figures.add_flags(parser)
    return parser


def execute(args: argparse.Namespace) -> None:
    output.check_outputs(args, (".csv", ".html", ".json", *figures.SUFFIXES, ".gif"))
    look = figures.settings_of(args)
    experiment, table = flags.experiment_of(args)

    if args.picture != "boundary" and any(name.lower().endswith(".gif") for name in args.out):
        raise InputError("A .gif shows the decision boundary as it forms: add --picture boundary.")

    task = ComparisonTask(experiment, table)
    task.advance(0)
    if not task.result().outcomes[0].refusal:
        output.finish(task)
    comparison = task.result()
    if refusal := comparison.outcomes[0].refusal:
        raise InputError(refusal)
    picture = None if args.picture in (None, "none") else charts_of(comparison, picture=experiment.view.picture)
    writers = {
        ".csv": lambda: exports.to_csv(exports.curves_table(comparison)),
        ".html": lambda: exports.to_html(comparison, picture),
        ".json": lambda: to_json(experiment),
    }
    output.write_outputs(args, writers | figures.writers(picture or comparison, look))
    if args.json:
        output.print_json(_document(comparison) | ({"picture": picture.caption} if picture else {}))
    else:
        output.say([*_summary(comparison), *([picture.caption] if picture else []), *output.written(args)])


def _summary(comparison: Comparison) -> list[str]:
    data, rows = comparison.problem.data, report.rows(comparison)
    return [
        " | ".join(comparison.experiment.stamp.split(" | ")[:2]),
        *data.report,
        *filter(None, [data.credit]),
        "",
        *output.aligned(report.constants(comparison.problem, comparison.plan)),
        "",
        *output.aligned([report.header(comparison), *map(report.cells, rows)]),
        "",
        *report.findings(comparison, rows, flags.spelled),
        *report.troubles(comparison, flags.spelled),
        *report.theorems(comparison),
    ]


def _document(comparison: Comparison) -> dict[str, Any]:
    problem, view, rows = comparison.problem, comparison.view, report.rows(comparison)
    metrics = [name for name in ("objective", "gap", view.left, view.right) if name not in comparison.unmeasurable]

    def of_method(plan: Any) -> dict[str, Any]:
        known = plan if problem.smooth else None
        return {"smoothness": known and known.smoothness, "t_star": known and report.t_star(known)}

    def constant(name: str) -> Any:
        try:
            return getattr(problem, name)
        except InputError:  # this problem has none
            return None

    methods = [
        {
            "label": row.label,
            "status": row.status,
            "final_gap": row.final_gap and row.final_gap.centre,
            "epochs_to_target": row.epochs_to_target and row.epochs_to_target.centre,
            "finals": {name: final and final.centre for name, final in row.finals.items()},
            **of_method(outcome.repeats and outcome.repeats.plan),
            "runs": [
                {"seed": run.seed, "status": run.status, "iteration": run.iteration[-1], "cost": run.cost[-1]}
                | {name: run.metric(name)[-1] for name in metrics}
                | {"w": run.w}
                for run in (outcome.repeats.runs if outcome.repeats else ())
            ],
        }
        for outcome, row in zip(comparison.outcomes, rows, strict=True)
    ]
    return {
        "problem": {name: constant(name) for name in _CONSTANTS} | of_method(comparison.plan),
        "report": problem.data.report,
        "methods": methods,
        "findings": report.findings(comparison, rows, flags.spelled),
        "troubles": report.troubles(comparison, flags.spelled),
        "theorems": report.theorems(comparison),
        "experiment": json.loads(to_json(comparison.experiment)),
    }
