"""A statement about an experiment's curves, which `verdicts` can test."""

from dataclasses import dataclass

from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Choice, Number, Text
from sgdlab.settings.run import METRICS

#: Each kind of claim, with the keys that it needs and those that it may have. Each is a function in `verdicts`.
KINDS: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "lower": (("method", "other"), ("metric", "factor")),
    "level": (("method", "other", "factor"), ("metric",)),
    "sooner": (("method", "other", "target"), ("factor", "metric", "by")),
    "overtakes": (("method", "other"), ("metric",)),
    "reaches": (("method", "target"), ("metric",)),
    "matches": (("method",), ("metric", "factor")),
    "agree": (("method", "factor"), ("metric",)),
    "edge": (("method", "factor"), ()),
    "descends": (("method",), ("metric",)),
    "plateau": (("method", "factor"), ("metric",)),
    "slope": (("method", "slope"), ("metric",)),
    "bound": ((), ("metric", "factor")),
    "gradient": (("target",), ()),
    "certificate": (("target",), ()),
}
_COSTS = {"epochs": "Epochs", "axis": "What the horizontal axis counts"}


@dataclass(frozen=True, repr=False)
class Claim(Group):
    text: str = setting(Text("", "Text", "The claim in words."))
    kind: str = setting(Choice("lower", "Kind", "How it is tested.", options=KINDS))
    choice: str = setting(Text("", "Choice", "The prediction that is right if the claim holds."))
    method: str = setting(Text("", "Method", "The method that it is about."))
    other: str = setting(Text("", "Other method", "The method to compare with."))
    metric: str = setting(Choice("gap", "Metric", "What is measured.", options=METRICS))
    factor: float = setting(Number(1.0, "Factor", "The margin, or the tolerance.", low=1, high=1e30))
    target: float = setting(Number(1.0, "Target", "The value to reach.", low=0, high=1e30, above=True))
    by: str = setting(Choice("epochs", "Measured in", "What sooner means.", options=_COSTS))
    slope: float = setting(Number(-1.0, "Slope", "The slope on log-log axes.", low=-100, high=100))

    @property
    def rises(self) -> bool:
        """Whether more of its metric is better."""
        return self.metric.endswith("accuracy")

    @property
    def reads_gap(self) -> bool:
        return self.kind == "plateau" or (self.metric == "gap" and self.kind not in ("gradient", "certificate", "edge"))
