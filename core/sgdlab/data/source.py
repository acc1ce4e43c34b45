"""The single way from settings to rows."""

from sgdlab.data.dataset import Dataset
from sgdlab.data.simulated import simulated
from sgdlab.errors import MissingFile
from sgdlab.settings import ProblemSettings
from sgdlab.wording import brief
lazy from sgdlab.data.builtin import built_in
lazy from sgdlab.data.prepare import prepare  # pandas is slow to import
lazy from sgdlab.data.table import Table


def make_dataset(settings: ProblemSettings, seed: int, table: Table | None = None) -> Dataset:
    """A file arrives as `table`. `settings.file` is only its name and is never opened, because links can set it."""
    if settings.dataset == "simulated":
        data = simulated(settings, seed)
    elif settings.dataset == "file":
        data = prepare(_matching(table, settings).read_as(settings), settings, seed)
    else:
        data = built_in(settings, seed)
    return data.sorted_by_target() if settings.sort_rows else data


def _matching(table: Table | None, settings: ProblemSettings) -> Table:
    wanted = f"the file {brief(settings.file)}" if settings.file else "a file of your own"
    if table is None:
        raise MissingFile(f"These settings need {wanted}: supply it, or choose another data set.")
    if settings.digest and settings.digest != table.digest:
        raise MissingFile(
            f"These settings were made on {wanted}, and {brief(table.name)} has other contents: "
            "supply the original, or choose another data set."
        )
    return table
