import numpy as np
import pytest

from anfiskit.learning import FitOptions, Partition, Problem, learn
from anfiskit.learning.reweighting import with_robust_weights


def test_outliers_lose_most_of_their_pull():
    x = np.linspace(-1, 1, 200)[:, None]
    y = 2 * x[:, 0] + 50 * (np.arange(200) % 20 == 0)
    problem = Problem.build(x, y, names=["x"], outputs=["y"], penalty=1e-6)
    line = FitOptions(Partition({}, np.zeros((1, 1), np.int64)), max_iter=0)
    weighed = with_robust_weights(problem)
    plain, robust = (learn(one, line).system.predict({"x": 0})[0] for one in (problem, weighed))
    assert plain == pytest.approx(2.5)
    assert 0 < robust < 0.25
    assert weighed.rows.weights.sum() == pytest.approx(200)
