"""Pictures beyond the curves. Each is a file, an entry here, and a label in settings/run.py."""

from collections.abc import Sequence

from sgdlab.errors import InputError
from sgdlab.jobs.costs import Costs
from sgdlab.jobs.tasks import Call
from sgdlab.present.charts import style
from sgdlab.present.charts.curves import Series
from sgdlab.present.pictures import boundary, confusion, eigenvectors, regularisation, sharpness, weights
from sgdlab.present.pictures.picture import Drawing, Picture
from sgdlab.problems.needs import require, unmet
from sgdlab.problems.problem import Problem
from sgdlab.settings import ViewSettings
from sgdlab.settings.run import PICTURE_LABELS

DRAWING_BYTES = 2**21
_LAYING_OUT = 2e7  # units of work
PICTURES: dict[str, Picture] = {
    "boundary": boundary.BOUNDARY,
    "weights": weights.WEIGHTS,
    "path": regularisation.PATH,
    "eigenvectors": eigenvectors.EIGENVECTORS,
    "confusion": confusion.CONFUSION,
    "sharpness": sharpness.SHARPNESS,
}


def offered(problem: Problem) -> list[str]:
    return [name for name, picture in PICTURES.items() if not unmet(problem, picture.needs)]


def chosen(name: str, series: Sequence[Series], beside: int | None) -> Sequence[Series]:
    """A comparison's methods; or, where there is room for only two, the current one and a pin."""
    if not PICTURES[name].paired:
        return series
    pins = [one for one in series[1:] if beside and one.colour == style.colour(beside)]
    return [*series[:1], *(pins or series[1:2])]


def drawing(name: str, problem: Problem, series: Sequence[Series], view: ViewSettings) -> Call[Drawing]:
    """`draw` as a task."""
    picture = PICTURES[name]
    cost = picture.cost(Costs.of(problem)).times(len(series) if picture.of_runs else 1)
    return Call(lambda: draw(name, problem, series, view), cost.work + _LAYING_OUT, cost.scratch + 2 * DRAWING_BYTES)


def draw(name: str, problem: Problem, series: Sequence[Series], view: ViewSettings) -> Drawing:
    require(problem, f"The picture “{PICTURE_LABELS[name]}”", PICTURES[name].needs)
    if any(one.repeats.problem is not problem for one in series):
        raise InputError("A picture shows runs of one problem, and these are of several.")
    if not series and PICTURES[name].of_runs:
        raise InputError(f"The picture {name!r} shows runs: pass it one or more, as in plot(run, picture={name!r}).")
    return PICTURES[name].draw(problem, series, view)
