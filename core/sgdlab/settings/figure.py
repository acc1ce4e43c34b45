"""How a figure is saved for a slide or a paper."""

from dataclasses import dataclass

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Flag

FIGURE_TYPES = {"pdf": "application/pdf", "svg": "image/svg+xml", "png": "image/png"}


@dataclass(frozen=True, repr=False)
class FigureSettings(Group):
    preset: str = setting(
        Choice("slide", "Made for", "A 16:9 slide, or one column of a paper.",
               options={"slide": "A slide", "paper": "A paper's column"})
    )  # fmt: skip
    stamp: bool = setting(Flag(True, "Stamp the settings", "Write the settings under the figure."))
