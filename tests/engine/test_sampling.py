import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import chisquare

from sgdlab import Dataset, Method, Problem, simulate, solve
from sgdlab.engine.sampling import Sampler, expected_smoothness, gradient_noise
from sgdlab.settings.method import SAMPLINGS

PROBLEM = Problem(simulate("ridge", n=4, d=2, row_spread=0.5))


def batch_law(sampling, size):
    """Every ordered batch with its probability, and each row's weight."""
    L_i = (PROBLEM.X**2).sum(axis=1) + PROBLEM.lam
    p = L_i / L_i.sum() if sampling == "importance" else np.full(4, 1 / 4)
    replaced = sampling in ("iid", "importance")
    batches = list(itertools.product(range(4), repeat=size) if replaced else itertools.permutations(range(4), size))
    chances = p[batches].prod(axis=1)
    return batches, chances / chances.sum(), 1 / (4 * p)


def assert_drawn_from(draws, batches, chances):
    seen, counts = np.unique(draws, axis=0, return_counts=True)
    assert list(map(tuple, seen.tolist())) == batches
    assert chisquare(counts, chances * len(draws)).pvalue > 1e-3


@pytest.mark.parametrize(("sampling", "size"), [("iid", 3), ("importance", 2), ("subset", 2), ("reshuffle", 4)])
def test_batches_follow_their_law_and_forget_the_last_one(sampling, size):
    batches, chances, _ = batch_law(sampling, size)
    pairs = Sampler(PROBLEM, sampling, size, seed=0).draw(2 * size * 60_000).reshape(-1, 2 * size)
    assert_drawn_from(pairs, [a + b for a in batches for b in batches], np.outer(chances, chances).ravel())


@pytest.mark.parametrize("sampling", ["iid", "shuffle-once"])
def test_neighbouring_seeds_are_independent(sampling):
    draws = [Sampler(PROBLEM, sampling, 1, seed).draw(1)[0] for seed in range(4000)]
    assert_drawn_from(np.reshape(draws, (-1, 2)), *batch_law("iid", 2)[:2])


def test_batches_wrap_across_epochs():
    problem = Problem(simulate("ridge", n=20, d=1))
    cyclic, once, fresh = (
        Sampler(problem, sampling, 3, 0).draw(60).reshape(3, 20) for sampling in ("cyclic", "shuffle-once", "reshuffle")
    )
    assert (cyclic == np.arange(20)).all()
    assert_array_equal(np.sort(once), cyclic)
    assert_array_equal(np.sort(fresh), cyclic)
    assert len(np.unique([*once, cyclic[0]], axis=0)) == 2
    assert len(np.unique(fresh, axis=0)) == 3


@pytest.mark.parametrize("sampling", SAMPLINGS)
def test_draws_do_not_depend_on_how_they_are_asked_for(sampling):
    whole, pieces = (Sampler(PROBLEM, sampling, 3, seed=5) for _ in range(2))
    assert_array_equal(np.concatenate([pieces.draw(count) for count in (1, 0, 7, 42)]), whole.draw(50))


@pytest.mark.parametrize("size", [1, 2, 4])
@pytest.mark.parametrize("sampling", ["iid", "subset", "importance"])
def test_noise_and_smoothness_against_every_batch(sampling, size):
    batches, chances, weights = batch_law(sampling, size)

    def estimates(w):
        return (weights[:, None] * PROBLEM.row_gradient(w, np.arange(4)))[batches].mean(axis=1)

    at_optimum = estimates(PROBLEM.w_star)
    assert gradient_noise(PROBLEM, sampling, size) == pytest.approx(chances @ (at_optimum**2).sum(axis=1))
    for w in np.random.default_rng(0).standard_normal((20, 2)):
        spread = chances @ ((estimates(w) - at_optimum) ** 2).sum(axis=1)
        assert spread <= 2 * expected_smoothness(PROBLEM, sampling, size) * (PROBLEM.value(w) - PROBLEM.f_star)


def test_importance_sampling_skips_rows_of_zeros():
    problem = Problem(Dataset([[0], [1], [0], [2], [0]], [5, 1, 5, 2, 5]), "ridge", lam=0)
    assert set(Sampler(problem, "importance", 1, 0).draw(1000)) == {1, 3}
    assert solve(problem, Method(sampling="importance")).w == pytest.approx([1])
