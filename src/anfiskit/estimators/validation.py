"""Cross-validating the structures that an optimiser asks for, each of them only once."""

import math
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier

from anfiskit.arrays import Floats, Ints
from anfiskit.errors import InputError
from anfiskit.estimators.structures import Space, Structure
from anfiskit.metrics import SMALLEST_PROBABILITY
from anfiskit.model_selection.cross_validation import fit_and_score
from anfiskit.model_selection.splits import make_folds

# Far above any real loss. It is scaled by a grid's size, so that a search of a wide table, where
# nearly every grid is too large, is still led towards those that are not.
_TOO_LARGE = 1e100


class FitArguments(dict[str, Any]):
    """The keywords of an estimator's `fit`: X, y, and any sample_weight, groups and time."""

    def take(self, rows: Ints) -> Self:
        """Keep the rows at these positions."""
        return type(self)({name: getattr(v, "iloc", v)[rows] for name, v in self.items()})


class ScoreCache:
    """An objective for `minimize`, with the `cv`, `scoring` and `n_jobs` of a search.

    Attributes
    ----------
    skipped : set of Structure
        Those with too many rules.
    faults : list of str
        Why fits were refused. Their losses are NaN.
    """

    def __init__(self, search: Any, grid: Any, space: Space, rows: FitArguments, seed: int) -> None:
        from sklearn.metrics import check_scoring
        from sklearn.model_selection import check_cv

        self._grid, self._space, self._rows, self._n_jobs = grid, space, rows, search.n_jobs
        self._scorer = None if search.scoring is None else check_scoring(grid, search.scoring)
        folds = make_folds(
            rows["y"].reshape(len(rows["y"]), -1)[:, 0],
            stratify=is_classifier(grid),
            cv=int(search.cv) if isinstance(search.cv, int | np.integer) else check_cv(search.cv),
            groups=rows.get("groups"),
            time=rows.get("time"),
            random_state=seed,
        )
        weights = rows.get("sample_weight", np.ones(len(rows["y"])))
        self._splits = [(train, test) for train, test in folds if weights[test].any()]
        self._losses: dict[Structure, Floats] = {}
        self.skipped: set[Structure] = set()
        self.faults: list[str] = []

    def __call__(self, points: Floats) -> list[float]:
        """Return the mean held-out loss of each point's structure."""
        structures = [self._space.structure(point) for point in points.astype(int).tolist()]
        self.skipped.update(s for s in structures if s.n_rules > self._space.max_rules)
        unseen = (s for s in dict.fromkeys(structures) if s not in self._losses)
        if new := [s for s in unseen if s not in self.skipped]:
            models = (
                clone(self._grid).set_params(n_terms=s.n_terms, membership=s.membership)
                for s in new
            )
            jobs, loss = product(models, self._splits), partial(_held_out_loss, self._scorer)
            found = fit_and_score(loss, jobs, self._rows, n_jobs=self._n_jobs)
            self.faults += [each for each in found if isinstance(each, str)]
            losses = [np.nan if isinstance(each, str) else each for each in found]
            self._losses |= zip(new, np.reshape(losses, (len(new), -1)), strict=True)
        return list(map(self._mean_loss, structures))

    def results(self) -> dict[str, Any]:
        """Tabulate the structures as scikit-learn does: best first, and of equals the smallest."""
        ranked = sorted(self._losses, key=lambda s: (self._mean_loss(s), s.n_rules))
        scores = -np.array([self._losses[structure] for structure in ranked])
        return {
            "param_n_terms": [structure.n_terms for structure in ranked],
            "param_membership": [structure.membership for structure in ranked],
            "n_rules": np.array([structure.n_rules for structure in ranked]),
            "mean_test_score": scores.mean(axis=1),
            "std_test_score": scores.std(axis=1),
            "rank_test_score": np.arange(1, len(ranked) + 1),
            **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
        }

    def _mean_loss(self, structure: Structure) -> float:
        if structure in self.skipped:
            return _TOO_LARGE * math.log(structure.n_rules)
        return float(np.fmin(self._losses[structure].mean(), np.inf))


def _held_out_loss(
    scorer: Any, grid: Any, training: FitArguments, test: FitArguments
) -> float | str:
    """Return minus the scorer's score, or the weighted RMSE or log loss, or why the fit failed."""
    try:
        model = clone(grid).fit(**training)
    except InputError as error:
        return str(error)
    X, y, weights = test["X"], test["y"], test.get("sample_weight")
    if scorer is not None:
        weighting = {} if weights is None else {"sample_weight": weights}
        return -float(scorer(model, X, y, **weighting))
    actual = y.reshape(len(y), -1)
    if is_classifier(model):  # scikit-learn's scorer refuses a class that the model never saw
        given = (model.predict_proba(X) * (actual == model.classes_)).sum(axis=1)
        return float(np.average(-np.log(np.maximum(given, SMALLEST_PROBABILITY)), weights=weights))
    errors = model.predict(X).reshape(actual.shape) - actual.astype(float)
    return float(np.sqrt(np.average(errors**2, axis=0, weights=weights)).mean())
