"""What tuning found for each method, and what it cost."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np
lazy import pandas as pd

from sgdlab.arrays import Floats
from sgdlab.errors import InputError
from sgdlab.settings import Experiment, Method
from sgdlab.studies.repeats import Repeats, Spread, spread
from sgdlab.wording import number


@dataclass(frozen=True)
class Tuned:
    """One method. It stays as it was given if it has no step, cannot run, or diverged at every step."""

    method: Method  # at its best step
    name: str = ""  # a pin's own
    step: float | None = None  # the best first step γ₀
    steps: Floats = field(default_factory=lambda: np.empty(0))  # the first steps that were tried, in order
    scores: Floats = field(default_factory=lambda: np.empty(0))  # over the tuning seeds; infinite if any diverged
    runs: int = 0  # that the search took
    epochs: float = 0.0  # of all those runs
    report: Repeats | None = None  # of `method`, on the other seeds
    refusal: str = ""

    @property
    def label(self) -> str:
        """It leaves out the step."""
        return self.name or self.method.replace(step=None, step_scale=1.0).label


@dataclass(frozen=True, repr=False)
class Tuning:
    experiment: Experiment  # as it was given
    score: str
    tuning_seeds: range
    results: list[Tuned]

    @property
    def methods(self) -> list[Method]:
        """Each at its best step."""
        return [tuned.method for tuned in self.results]

    @property
    def scores(self) -> list[Spread | None]:
        """Each method's final score on the seeds that it was not tuned on; None if it cannot run."""
        summary = self.experiment.view.summary
        return [spread(one.report.finals(self.score), summary) if one.report else None for one in self.results]

    @property
    def report_seeds(self) -> range:
        return range(self.experiment.run.seed, self.experiment.run.seed + self.experiment.run.repeats)

    @property
    def cost(self) -> float:
        """The epochs that all the searches took."""
        return sum(tuned.epochs for tuned in self.results)

    @property
    def tuned_experiment(self) -> Experiment:
        """Where an experiment's own methods were tuned: that experiment, with each at its best step."""
        current, *others = self.methods
        pins = (dataclasses.replace(pin, method=new) for pin, new in zip(self.experiment.pins, others, strict=True))
        return dataclasses.replace(self.experiment, method=current, pins=tuple(pins))

    def or_refusal(self) -> Tuning:
        """Itself, unless not one method could run."""
        if all(tuned.refusal for tuned in self.results):
            raise InputError(self.results[0].refusal)
        return self

    def table(self) -> pd.DataFrame:
        """One row for each method and step that was tried."""
        rows = [
            (tuned.label, step, score, step == tuned.step)
            for tuned in self.results
            for step, score in zip(tuned.steps, tuned.scores, strict=True)
        ]
        return pd.DataFrame(rows, columns=["method", "step", self.score, "best"])

    def __repr__(self) -> str:
        lines = [
            f"  {tuned.method.label}: {f'{self.score} {number(score.centre)}' if score else tuned.refusal}"
            for tuned, score in zip(self.results, self.scores, strict=True)
        ]
        runs = sum(tuned.runs for tuned in self.results)
        return "\n".join([f"Tuning, which cost {runs:,} runs and {self.cost:,.0f} epochs; on other seeds:", *lines])
