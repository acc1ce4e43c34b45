"""The one compiled loop. It only moves and records; every test and measurement happens outside, in blocks."""

import functools
from typing import Any, NamedTuple

from sgdlab.arrays import Floats, Ints, Rows
from sgdlab.compiling import kernel
from sgdlab.methods.rows import Batch, BatchLine, Stride, Terms, add_scaled


class Walker(NamedTuple):
    """What the loop carries from one chunk to the next."""

    w: Floats
    state: Floats  # the update rule's
    total: Floats  # the sum of the iterates being averaged
    gradient: Floats
    ahead: Floats
    trial: Floats


class Records(NamedTuple):
    """One row for each stop."""

    iterates: Floats
    estimates: Floats  # what is reported: the iterate, or the average so far
    cost: Ints
    step: Floats


@functools.cache
def loop_for(*parts: type) -> Any:
    """`advance`, compiled for these kinds of loss, estimator, search and rule."""
    ours = not any(hasattr(part, "users_own") for part in parts)  # the disk cache cannot watch a user's source
    return kernel(advance, "_".join(part.__name__ for part in parts), cache=ours)


def advance(
    terms: Terms, estimator: Any, search: Any, rule: Any, walker: Walker,
    rows: Rows, batch_size: int, shift: int, steps: Floats, stops: Ints,
    start: int, average_start: int, cost: int, budget: int, momentum: float, records: Records,
) -> int:  # fmt: skip
    """Take steps from number `start`, recording at each of `stops`. Returns how many stops the budget reached.

    Each step reads `batch_size` of `rows` and moves on by `shift`, which is 0 for full gradients. Where the parts
    amount to descent on single rows, with at most heavy-ball momentum, `momentum` is that β; otherwise it is NaN.
    """
    w, state, total, gradient, ahead, trial = walker
    t, step = start, 0.0
    for stop in range(len(stops)):
        if momentum >= 0:
            score = state[1, 0] if t else terms.row_score(rows[0], w)
            while t < stops[stop]:
                terms.expect(rows, t - start)
                cost += estimator.refresh(terms, t, w) + 1
                i, step = rows[t - start], steps[t - start]
                stride = Stride(w, terms.X[i], terms.X[rows[t - start + 1]], momentum, state[0])
                score = estimator.take_stride(terms, i, terms.loss.derivative(score, terms.y[i]), step, stride)
                t += 1
                if t > average_start:
                    add_scaled(total, 1.0, w)
            state[1, 0] = score
        while t < stops[stop]:
            batch = Batch(rows, (t - start) * shift, batch_size)
            point = rule.gradient_point(w, state, ahead)
            cost += estimator.refresh(terms, t, point)
            estimator.estimate_into(terms, batch, point, gradient)
            step, trials = search.choose(BatchLine(terms, batch, point, gradient, trial), steps[t - start])
            cost += (1 + trials) * batch_size
            rule.update(w, gradient, step, state)
            t += 1
            if t > average_start:
                add_scaled(total, 1.0, w)
        for j in range(len(w)):
            records.iterates[stop, j] = w[j]
            records.estimates[stop, j] = total[j] / (t - average_start) if t > average_start else w[j]
        records.cost[stop], records.step[stop] = cost, step
        if cost >= budget:
            return stop + 1
    return len(stops)
