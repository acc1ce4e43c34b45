"""`sgdlab tune`: the current method and every pin, each at its own best step."""

import argparse
import json
from typing import Any

from sgdlab.cli import figures, flags, output
from sgdlab.cli.sweep import THREADS
from sgdlab.jobs.tasks import CORES
from sgdlab.settings.files import to_json
from sgdlab.settings.tuning import TuningSettings
lazy from sgdlab.present import exports
lazy from sgdlab.present import tuning_report as words
lazy from sgdlab.studies.tuning import Tuning, TuningTask


def add_parser(subparsers: Any) -> argparse.ArgumentParser:
    about = "Find the best step of one method, and of any pinned beside it, for the same budget."
    usage = "%(prog)s [experiment.json] [--pin METHOD ...] [settings] [--json] [--out FILE]"
    parser = flags.add_command(subparsers, "tune", about, usage, "sgdlab tune --pin adam --pin saga --out steps.pdf")
    parser.add_argument(
        "--pin", metavar="METHOD", action="append", default=[],
        help="Another method to tune, as in saga, or 'adam&batch=8'. May be repeated.",
    )  # fmt: skip
    flags.add_settings(parser, "tuning", {**TuningSettings.declared(), **THREADS})
    flags.add_experiment(parser, without=flags.OF_CURVES)
    output.add_outputs(parser, "Write the scores (.csv), their chart (.pdf, .svg, .png) or the experiment (.json).")
    figures.add_flags(parser)
    return parser


def execute(args: argparse.Namespace) -> None:
    output.check_outputs(args, (".csv", ".json", *figures.SUFFIXES))
    look = figures.settings_of(args)
    experiment, table = flags.experiment_of(args)
    settings, threads = TuningSettings.of(flags.given(args, TuningSettings.declared())), flags.given(args, THREADS)
    if args.repeats is None and experiment.run.repeats == 1:
        experiment = experiment.replace(repeats=settings.REPEATS)
    task = TuningTask(experiment, experiment.compared, settings, table)
    output.finish(task, threads.get("threads", CORES))
    tuning = task.result().or_refusal()
    stamp = tuning.tuned_experiment.stamp
    writers = {".csv": lambda: exports.to_csv(tuning.table()), ".json": lambda: to_json(tuning.tuned_experiment)}
    output.write_outputs(args, writers | figures.writers(tuning, look, stamp))
    if args.json:
        output.print_json(_document(tuning))
    else:
        header, rows = words.rows(tuning)
        output.say([stamp, "", *output.aligned([header, *rows]), "", *words.findings(tuning), *output.written(args)])


def _document(tuning: Tuning) -> dict[str, Any]:
    methods = [
        {name: getattr(tuned, name) for name in ("label", "step", "steps", "scores", "runs", "epochs", "refusal")}
        | {"reported": score and score._asdict()}
        for tuned, score in zip(tuning.results, tuning.scores, strict=True)
    ]
    return {
        "score": tuning.score,
        "tuning_seeds": list(tuning.tuning_seeds),
        "report_seeds": list(tuning.report_seeds),
        "cost": tuning.cost,
        "methods": methods,
        "findings": words.findings(tuning),
        "experiment": json.loads(to_json(tuning.tuned_experiment)),
    }
