"""From settings to a problem, through a cache."""

from typing import TYPE_CHECKING

from sgdlab.data.simulated import HOLDOUT_ROWS
from sgdlab.data.source import make_dataset
from sgdlab.jobs.tasks import Remember, forget
from sgdlab.lazy import lazy
from sgdlab.problems.problem import Problem
from sgdlab.settings import ProblemSettings

if TYPE_CHECKING:
    from sgdlab.data.table import Table


class Source:
    """Knows a problem's size before drawing it, so a request can be refused or queued without taking the memory."""

    def __init__(
        self, settings: ProblemSettings, seed: int, table: Table | None = None, remember: Remember = forget
    ) -> None:
        self.settings, self.seed, self.table, self._remember = settings, seed, table, remember
        rows = tuple(value for name, value in vars(settings).items() if name != "lam")
        seeded = settings.dataset == "simulated" or settings.holdout
        digest = table.digest if table and settings.dataset == "file" else None
        #: The data's part, then λ. It holds the digest of the table in hand, so a link alone never finds an upload.
        self.key = ((rows, seed if seeded else None, digest), settings.lam)

    @property
    def shape(self) -> tuple[int, int]:
        sized = self.settings if self.settings.dataset == "simulated" else self.problem
        return sized.n, sized.d

    @property
    def nbytes(self) -> int:
        if self.settings.dataset == "simulated":
            return 8 * (self.settings.n + HOLDOUT_ROWS) * (self.settings.d + 2)
        return self.problem.data.nbytes

    @lazy
    def problem(self) -> Problem:
        settings, remember = self.settings, self._remember
        data = remember(self.key[:1], lambda: make_dataset(settings, self.seed, self.table), lambda data: data.nbytes)
        return remember(
            self.key, lambda: Problem(data, settings.model, settings.lam), lambda p: 8 * (3 * p.n + min(p.n, p.d) * p.d)
        )
