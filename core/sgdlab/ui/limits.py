"""How much one request may ask of the server. Each limit is an environment variable: SGDLAB_MAX_CELLS and so on."""

import os
from dataclasses import dataclass

from sgdlab.data.limits import ReadLimits
from sgdlab.errors import InputError
from sgdlab.jobs.costs import UNITS_A_SECOND
from sgdlab.jobs.tasks import CORES, Task
from sgdlab.schema.group import Group, setting
from sgdlab.schema.kinds import Number
from sgdlab.settings import ProblemSettings

MEGABYTE = 2**20


def _limit(default: int, meaning: str) -> int:
    return setting(Number(default, "", meaning, low=1, high=1e15, integer=True))


@dataclass(frozen=True, repr=False)
class Limits(Group):
    max_cells: int = _limit(100_000_000, "Rows times features of one data set.")
    max_rows: int = _limit(2_000_000, "Rows of one data set.")
    max_features: int = _limit(2000, "Features of one data set.")
    max_upload_mb: int = _limit(200, "Size of an upload, also after decompression.")
    max_work: int = _limit(1000, "Billions of work units in one request; a core does about three a second.")
    heavy_jobs: int = _limit(2, "Long requests that run at once; the rest queue.")
    threads: int = _limit(CORES, "Threads of one long request.")
    cache_mb: int = _limit(2048, "The memory for data, uploads, runs and theory. One request may fill half of it.")

    @classmethod
    def from_environment(cls) -> Limits:
        named = {name: f"SGDLAB_{name.upper()}" for name in cls.declared()}
        given = {name: variable for name, variable in named.items() if variable in os.environ}
        return cls.of({name: cls.declared()[name].parse(var, os.environ[var]) for name, var in given.items()})

    @property
    def reading(self) -> ReadLimits:
        return ReadLimits(self.max_upload_mb * MEGABYTE, self.max_rows, self.max_features, self.max_cells)

    def check_problem(self, settings: ProblemSettings) -> None:
        """Before any data are drawn. Uploads are checked as they are read."""
        if settings.dataset == "simulated":
            self.reading.check_shape(settings.n, settings.d, "This problem", "reduce n or d")

    def check_task(self, task: Task, reduce: str) -> None:
        if task.work > self.max_work * 1e9:
            raise InputError(
                f"This needs {task.work / 1e9:,.0f} billion units of work, and this server's limit is "
                f"{self.max_work:,} billion: reduce {reduce}."
            )
        if (needed := task.peak_bytes / MEGABYTE) > self.cache_mb / 2:
            raise InputError(
                f"This needs {needed:,.0f} MB, and this server's limit is {self.cache_mb / 2:,.0f} MB a request: "
                f"reduce {reduce}."
            )

    @property
    def most_seconds(self) -> float:
        """Of CPU time. No estimate foresees how long an optimum takes to find, or what a user's own method does."""
        return max(60, 6 * self.max_work * 1e9 / UNITS_A_SECOND)


LIMITS = Limits.from_environment()
