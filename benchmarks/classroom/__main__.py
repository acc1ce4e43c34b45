import argparse

from benchmarks.classroom import ALONE, IN_HALL, USUAL, measure
from benchmarks.classroom.scenarios import MOST_STUDENTS, PERIOD

parser = argparse.ArgumentParser("python -m benchmarks.classroom", description="Load tests on 127.0.0.1.")
parser.add_argument("scenario", nargs="?", choices=[*ALONE, *IN_HALL], help="default: all")
parser.add_argument("--students", type=int, help="the size of the class; for a search, the largest to try")
parser.add_argument("--seconds", type=float, help="how long the load lasts")
given = parser.parse_args()
if given.students is not None and not (
    1 <= given.students <= MOST_STUDENTS and given.scenario not in (None, "abandon", "memory")
):
    parser.error(f"--students needs a scenario with a class, and 1 to {MOST_STUDENTS} students")
if given.seconds is not None and not (
    PERIOD <= given.seconds <= 3600 and given.scenario not in (None, "abandon", "link", "memory")
):
    parser.error(f"--seconds needs a scenario that lasts, and {PERIOD:g} to 3600 seconds")

options = {name: value for name, value in (("size", given.students), ("seconds", given.seconds)) if value}
for what, measured, target in measure([given.scenario] if given.scenario else USUAL, **options):
    print(f"{what}: {measured}" + f"; target {target}" * bool(target))
