import numpy as np
import pytest

from anfiskit.optimize import ABC, BBO, OPTIMIZERS, RSA, PrintedRSA, Run, minimize

SHIFT = np.linspace(-60, 60, 10)
EPS = np.finfo(float).eps


def on_sphere(method, optimum=SHIFT):
    def sphere(X):
        return np.sum((X - optimum) ** 2, axis=1)

    return minimize(sphere, [(-100, 100)] * 10, method, max_evals=15_000, vectorized=True).fun


def run_of(points, scores, nfev=0):
    points = np.array(points, dtype=float)
    box = np.full(points.shape[1], 10.0)
    run = Run(-box, box, len(points), 100 + len(points), seed=0)
    run.points, run.scores, run.nfev = points, np.array(scores, dtype=float), nfev
    run.best = points[run.scores.argmin()].copy()
    return run


@pytest.mark.parametrize("method", sorted(set(OPTIMIZERS) - {"rsa", "rsa-printed", "random"}))
def test_it_beats_random_search_by_far_on_the_shifted_sphere(method):
    assert on_sphere(method) < on_sphere("random") / 4


@pytest.mark.parametrize("method", ["rsa", "rsa-printed"])
def test_rsa_is_drawn_to_the_origin(method):
    assert on_sphere(method, optimum=0) == 0
    assert on_sphere(method) > on_sphere("random")


class Fixed:
    """Draws to follow by hand: U is 0.75, which picks the second of two members."""

    def random(self, shape):
        return np.full(shape, 0.75)

    def integers(self, low, high):
        return -1


@pytest.mark.parametrize("quarter", range(4))
def test_rsa_follows_its_equations(quarter):
    run = run_of([[2, -4], [1, 5]], [0, 1], nfev=10 + 25 * quarter)
    run.rng, best, x, u = Fixed(), run.points[0], run.points[1], 0.75
    p = 0.1 + (x - x.mean()) / (best * 20 + EPS)
    coded = [
        best - best * p * 0.005 - (best - x / best) * u,
        best * x * -2 * (1 - run.nfev / 100) * u,
        best * p * u,
        best - (best - x / best) * u,
    ]
    printed = [
        best * -(best * p) * 0.1 - (best - x) / best * u,
        best * x * -2 * (1 - 1 / 50) * u,
        best * p * u,
        best - (best - x) / best * u,
    ]
    np.testing.assert_allclose(RSA().ask(run), [coded[quarter]])
    np.testing.assert_allclose(PrintedRSA().ask(run)[1], printed[quarter])


def test_bbo_migrates_from_good_habitats_to_poor_ones():
    run, bbo = run_of(np.repeat([[2], [0], [1]], 5000, axis=1), [2, 0, 1]), BBO(mutation=0)
    bbo.start(run)
    shares = [np.bincount(row, minlength=3) / 5000 for row in bbo.ask(run).astype(int)]
    np.testing.assert_allclose(shares, [[1, 0, 0], [1 / 3, 2 / 3, 0], [2 / 3, 1 / 3, 0]], atol=0.03)


def test_a_source_that_keeps_failing_is_abandoned():
    run, abc = run_of([[1, 1], [2, 2]], [0, 0]), ABC(limit=1)
    abc.start(run)
    for phase in range(3):
        assert run.scores.tolist() == [0, 0], phase
        abc.tell(run, abc.ask(run), np.full(2, 9.0))
    assert sorted(run.scores) == [0, 9]


def test_partners_differ_from_each_other_and_from_their_member():
    run = run_of(np.zeros((4, 1)), np.zeros(4))
    for _ in range(20):
        everyone = np.vstack([np.arange(4), run.others(3)])
        assert (np.arange(4) == np.sort(everyone, axis=0).T).all()
