"""How steps are tuned for a fair race."""

from dataclasses import dataclass
from typing import ClassVar

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Number
from sgdlab.settings.sweep import SCORES


@dataclass(frozen=True, repr=False)
class TuningSettings(Group):
    REPEATS: ClassVar[int] = 5  # the seeds to report on, where no page draws them

    score: str = setting(
        Choice("gap", "Score", "What to make as low as possible. The objective stands in for an unknown gap.",
               options={name: label for name, label in SCORES.items() if name != "cost"})
    )  # fmt: skip
    tuning_seeds: int = setting(
        Number(3, "Tuning seeds", "Runs of each step that is tried.", low=1, high=100, integer=True)
    )
