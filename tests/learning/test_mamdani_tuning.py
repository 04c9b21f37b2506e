from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError
from anfiskit.fuzzy import SHAPES, Input, Output, Term


def tipper(service, food, tips):
    def terms(names, shape, numbers):
        return tuple(Term(n, shape, p) for n, p in zip(names.split(), numbers, strict=True))

    return FuzzySystem(
        (
            Input("service", (0, 10), terms("poor good excellent", "gaussian", service)),
            Input("food", (0, 10), terms("rancid delicious", "trapezoid", food)),
        ),
        (Output("tip", (0, 30), terms("cheap average generous", "triangle", tips)),),
        [[1, 1], [2, 0], [3, 2]],
        [[1], [2], [3]],
        uses_or=[True, False, True],
        and_method="min",
        or_method="max",
        output_method="centroid",
    )


TRUE = tipper(
    [(0, 1.5), (5, 1.5), (10, 1.5)],
    [(-2, 0, 1, 3), (7, 9, 10, 12)],
    [(0, 5, 10), (10, 15, 20), (20, 25, 30)],
)
SPOILED = tipper(
    [(1, 2.2), (6, 1.0), (9, 2.0)],
    [(-2, 0, 2, 4.5), (6, 8, 10, 12)],
    [(-2, 7, 13), (8, 12, 19), (18, 27, 32)],
)
X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (800, 2)), columns=["service", "food"])
TRAIN, TEST = X[:300], X[300:]


def error(system, truth=TRUE):
    return np.sqrt(np.mean((system.predict(TEST) - truth.predict(TEST)) ** 2))


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({}, 0.02),
        ({"solver": "lbfgs", "max_iter": 12}, 0.2),
        ({"solver": "pso", "max_iter": 20}, 0.4),
    ],
)
def test_a_spoiled_tipper_is_recovered_with_its_terms_named_and_in_order(settings, share):
    system = ANFISRegressor(partition=SPOILED, **settings).fit(TRAIN, TRUE.predict(TRAIN)).system_
    assert system.is_mamdani
    assert error(system) < share * error(SPOILED)
    for new, old in zip(system.inputs + system.outputs, TRUE.inputs + TRUE.outputs, strict=True):
        assert (new.range, [t.name for t in new.terms]) == (old.range, [t.name for t in old.terms])
        middles = [SHAPES[term.shape].middle(term.parameters) for term in new.terms]
        assert middles == sorted(middles)


def test_a_defuzzifier_without_a_gradient_is_tuned_too():
    truth, start = (replace(system, output_method="mom") for system in (TRUE, SPOILED))
    model = ANFISRegressor(partition=start, max_iter=15).fit(TRAIN, truth.predict(TRAIN))
    assert error(model.system_, truth) < 0.85 * error(start, truth)


def test_a_few_noisy_rows_with_gaps_barely_move_a_sound_system():
    rows, y = TRAIN[:15].copy(), TRUE.predict(TRAIN[:15]) + np.resize([4, -4], 15)
    rows.iloc[0, 1] = np.nan
    assert error(ANFISRegressor(partition=TRUE).fit(rows, y).system_) < 1.5
    assert ANFISRegressor(partition=TRUE, max_iter=0).fit(rows, y).system_ == TRUE


def test_an_output_that_is_no_probability_is_refused_for_classes():
    with pytest.raises(InputError, match="range of tip"):
        ANFISClassifier(partition=TRUE).fit(TRAIN, TRAIN["food"] > 5)
