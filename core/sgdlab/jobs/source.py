"""From settings to a problem, through a cache."""

from sgdlab.data.source import make_dataset
from sgdlab.jobs.cache import NO_CACHE, Cache
from sgdlab.jobs.costs import Costs
from sgdlab.problems.problem import Problem
from sgdlab.problems.registry import ModelSettings
from sgdlab.settings import ProblemSettings
lazy from sgdlab.data.table import Table

#: The settings that leave the data as they are.
OBJECTIVE = [name for name in ModelSettings.declared() if name != "model"]


class Source:
    """Knows a problem's size before drawing it, so a request can be refused or queued without taking the memory."""

    def __init__(
        self, settings: ProblemSettings, seed: int, table: Table | None = None, cache: Cache = NO_CACHE
    ) -> None:
        self.settings, self.seed, self.table, self._cache = settings, seed, table, cache
        self._objective = {name: getattr(settings, name) for name in OBJECTIVE}
        self._held: Problem | None = None
        rows = tuple(value for name, value in vars(settings).items() if name not in OBJECTIVE)
        seeded = settings.dataset == "simulated" or settings.holdout
        digest = table.digest if table and settings.dataset == "file" else None
        #: The data's part, then the objective's. With the digest of the table in hand, a link never finds an upload.
        self.key = ((rows, seed if seeded else None, digest), tuple(self._objective.values()))

    @property
    def costs(self) -> Costs:
        return Costs.of_simulated(self.settings) if self.settings.dataset == "simulated" else Costs.of(self.problem)

    @property
    def is_sized(self) -> bool:
        """Whether `costs` are known without preparing a file's rows."""
        return self.settings.dataset == "simulated" or self._cache.get(self.key[:1]) is not None

    @property
    def problem(self) -> Problem:
        """One that was evicted while this source held it goes back into the cache, so that it is counted."""
        settings, cache, held = self.settings, self._cache, self._held
        data = cache(
            self.key[:1],
            lambda: held.data if held else make_dataset(settings, self.seed, self.table),
            lambda data: data.nbytes,
        )
        problem = cache(
            self.key,
            lambda: held or Problem(data, settings.model, **self._objective),
            lambda problem: Costs.of(problem).constants().nbytes,
        )
        self._held = held or problem
        return self._held
