"""`python -m benchmarks [part ...]` prints one Markdown table. Run it on a quiet machine."""

import functools
import itertools
import sys

from benchmarks import (
    catalogue,
    classroom,
    convex,
    dragging,
    estimates,
    grading,
    lessons,
    loading,
    networks,
    optimizers,
    pages,
    solvers,
    sweeps,
)

#: Each takes about a minute at most.
PARTS = {
    "solvers": solvers.measure,
    "variance-reduction": solvers.variance_reduction,
    "sparse": convex.sparse,
    "lasso": convex.lasso,
    "lbfgs": convex.lbfgs,
    "softmax": convex.softmax,
    "networks": networks.measure,
    "optimizers": optimizers.measure,
    "sweeps": sweeps.measure,
    "students-sweeping": sweeps.in_class,
    "loading": loading.measure,
    "catalogue": catalogue.measure,
    "shapes": catalogue.shapes,
    "commands": catalogue.commands,
    "starting": pages.starting,
    "redraws": pages.redraws,
    "drags": dragging.updates,
    "releases": dragging.released_moves,
    "pages": pages.every_page,
    "methods": pages.every_method,
    "lessons": lessons.measure,
    "grading": grading.measure,
    "estimates": estimates.measure,
    **{f"classroom-{name}": functools.partial(classroom.measure, [name]) for name in classroom.USUAL},
}

# A name also stands for the parts that begin with it, as `classroom` does.
asked = {name: [part for part in PARTS if part.startswith(name)] for name in sys.argv[1:] or [""]}
if unknown := [name for name, parts in asked.items() if not parts]:
    sys.exit(f"No such part: {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
print("| what | measured | target |\n| --- | --- | --- |")
for part in itertools.chain(*asked.values()):
    print(f"| **{part}** | | |")
    for row in PARTS[part]():
        print("|", " | ".join(row), "|", flush=True)
