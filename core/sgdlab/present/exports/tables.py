"""A comparison as tidy tables, and any table as CSV that a spreadsheet can open safely."""

import csv
import re
from typing import Any

import numpy as np
import pandas as pd

from sgdlab.engine.run import Run
from sgdlab.present import report
from sgdlab.studies.comparison import Comparison

#: Where a cell could begin as a formula: at the start, or after what a spreadsheet may take for a separator.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_CHECKPOINT = ("iteration", "cost", "epochs", "time", "step")


def to_csv(frame: pd.DataFrame) -> str:
    """Numbers keep every digit. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_inert)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufM":
            safe.isetitem(place, frame.iloc[:, place].astype(object).map(_inert))
    return safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)


def to_spreadsheet(frame: pd.DataFrame) -> str:
    """CSV with a byte-order mark, without which Excel garbles γ, λ and every name with an accent."""
    return "\ufeff" + to_csv(frame)


def _inert(cell: Any) -> Any:
    return _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell


def curves_table(comparison: Comparison) -> pd.DataFrame:
    """A row for each checkpoint of each run. `pin` is 0 for the current method. One method has theory's columns."""
    view = comparison.view
    metrics = [name for name in dict.fromkeys(("gap", view.left, view.right)) if name not in comparison.unmeasurable]
    frames = []
    for place, outcome in enumerate(comparison.outcomes):
        for run in outcome.repeats.runs if outcome.repeats else ():
            columns = {name: getattr(run, name) for name in (*_CHECKPOINT, *metrics)}
            columns |= {f"raw_{name}": run.metric(name, raw=True) for name in metrics if view.raw or view.theory}
            columns |= _theory(comparison, run) if place == comparison.experiment.theory_place else {}
            frames.append(pd.DataFrame({"method": outcome.label, "pin": place, "seed": run.seed, **columns}))
    if not frames:
        return pd.DataFrame(columns=["method", "pin", "seed", *_CHECKPOINT, *metrics])
    return pd.concat(frames, ignore_index=True)


def _theory(comparison: Comparison, run: Run) -> dict[str, Any]:
    columns = {f"{b.name} ({b.metric})": b.at(run.iteration) for b in comparison.bounds if b.reason is None}
    exact = comparison.expectation
    if exact is not None and not isinstance(exact, str):
        for name in ("gap", "squared_distance"):
            columns[f"expected_{name}"] = np.interp(run.iteration, exact.iteration, getattr(exact, name))
    return columns


def summary_table(comparison: Comparison) -> pd.DataFrame:
    """A row for each method: the median or mean over seeds, with the 10% and 90% quantiles."""
    records = []
    for place, (outcome, row) in enumerate(zip(comparison.outcomes, report.rows(comparison), strict=True)):
        record = {"method": row.label, "pin": place, "seeds": len(outcome.repeats.runs) if outcome.repeats else 0}
        values = {"final_gap": None, "epochs_to_target": row.epochs_to_target}
        for name, value in (values | {f"final_{metric}": final for metric, final in row.finals.items()}).items():
            record |= zip((name, f"{name}_q10", f"{name}_q90"), value or [np.nan] * 3, strict=True)
        records.append(record | {"target_gap": comparison.view.accuracy, "status": row.status})
    return pd.DataFrame(records)
