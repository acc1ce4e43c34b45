"""Descent on one dense row, arranged so that consecutive steps overlap in the processor."""

from sgdlab.arrays import Floats
from sgdlab.compiling import Part

_LONG_ROW = 64  # beyond it, a second dot product costs more than the wait that it saves


class Lookahead(Part):
    """A descent step on the single row x, which also returns the following row's score at the new w.

    The new w is (something known) + push·x, and only `push` waits for this row's slope. So the score comes from two
    dot products that the processor can start early, which overlaps consecutive steps and doubles the speed.
    On long rows `descend` gains more from a single pass, and waits for the new w.
    """

    w: Floats
    x: Floats
    following: Floats
    momentum: float
    move: Floats  # the heavy ball's last move

    def descend(self, keep: float, push: float) -> float:
        """w ← keep·w + momentum·move + push·x."""
        w, x, following, momentum, move = self.w, self.x, self.following, self.momentum, self.move
        with_known, with_x = 0.0, 0.0
        long = w.nbytes > 8 * _LONG_ROW
        if momentum and long:
            for j in range(len(w)):
                old = w[j]
                move[j] = whole_move = momentum * move[j] + ((keep - 1) * old + push * x[j])
                w[j] = new = old + whole_move
                with_known += following[j] * new
            return with_known
        if momentum:
            for j in range(len(w)):
                old, entry = w[j], x[j]
                known_move = momentum * move[j] + (keep - 1) * old
                with_known += following[j] * (old + known_move)
                with_x += following[j] * entry
                move[j] = whole_move = known_move + push * entry
                w[j] = old + whole_move
            return with_known + push * with_x
        if long:
            score = 0.0
            for j in range(len(w)):
                w[j] = new = keep * w[j] + push * x[j]
                score += following[j] * new
            return score
        for j in range(len(w)):
            with_known += following[j] * w[j]
            with_x += following[j] * x[j]
        for j in range(len(w)):
            w[j] = keep * w[j] + push * x[j]
        return keep * with_known + push * with_x

    def descend_along(self, keep: float, push: float, pull: float, direction: Floats) -> float:
        """w ← keep·w + pull·direction + push·x."""
        w, x, following = self.w, self.x, self.following
        with_known, with_x = 0.0, 0.0
        for j in range(len(w)):
            known, entry = keep * w[j] + pull * direction[j], x[j]
            with_known += following[j] * known
            with_x += following[j] * entry
            w[j] = known + push * entry
        return with_known + push * with_x
