"""Choosing a grid's structure with an optimiser, by cross-validation."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from anfiskit.errors import AnfisWarning, InputError, count_of, require_whole
from anfiskit.estimators.base import ANFISEstimator
from anfiskit.estimators.regressor import ANFISRegressor
from anfiskit.estimators.settings import Auto, Settings, check_settings
from anfiskit.estimators.structures import Space
from anfiskit.estimators.validation import FitArguments, ScoreCache
from anfiskit.fuzzy import Explanation
from anfiskit.model_selection.parallel import Progress
from anfiskit.optimize import Method, minimize
from anfiskit.tables.frames import Table, as_pandas, keeping_types
from anfiskit.tables.schema import Schema

_GENERATIONS = 500
_PATIENCE = 50


def _if_estimator_has(name: str) -> Callable[[Any], Any]:
    """Offer a method only where the estimator does, since scikit-learn asks with `hasattr`."""
    return available_if(lambda search: hasattr(search._template, name))  # type: ignore[no-any-return]


@dataclass(eq=False, repr=False)
class StructureSearch(MetaEstimatorMixin, BaseEstimator):
    """Search for the number of terms that each input of a grid needs, as Hsu et al. (2023) do.

    Structures are scored by cross-validation on the training rows, and none is trained twice.
    The best is then fitted to all the rows, and answers for the search. Ctrl-C ends the search
    early and goes on with the best so far.

    Parameters
    ----------
    estimator : ANFISRegressor or ANFISClassifier, optional
        How each grid is trained. By default, ``ANFISRegressor()``.
    n_terms : (int, int), or one such pair for each input
        The least and the most terms. One term drops the input, and all ones give a linear model.
        A category is either dropped or, with a count of 2, has a term for each level.
    membership : sequence of str, optional
        Shapes to choose among. By default the estimator's own is kept.
    optimizer : str, class or instance
        Anything that `anfiskit.optimize.minimize` takes as its method.
    population : int
    max_iter : int or "auto"
        The generations after the first. "auto" is 500, or until 50 in a row bring no gain.
    cv : int, splitter or iterable of splits
        A number of folds keeps classes in proportion and groups whole, and runs forward in time.
    scoring : str or callable, optional
        As in scikit-learn. By default, minus the RMSE or minus the log loss.
    max_rules : int or "auto"
        Larger grids are skipped. "auto" is a rule for every three rows, and at most 128 for up to
        four inputs, or 32 for more.
    random_state : int, RandomState or None
        Seeds the folds and the optimiser.
    n_jobs : int, optional
        As in joblib. The result does not depend on it.

    Attributes
    ----------
    best_estimator_ : ANFISRegressor or ANFISClassifier
    best_params_ : dict
        Its "n_terms", and its "membership" if that was searched.
    best_score_ : float
        Its mean score. Being the best of many, this flatters it: judge it on other rows.
    cv_results_ : dict of columns
        Every structure that was trained, best first.
    history_ : array
        The best score after each generation.
    n_iter_, n_skipped_ : int
        The generations, the first included, and the structures that were past `max_rules`.
    notices_ : list of str
        What went wrong without stopping the search.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-1, 1, (150, 2))
    >>> search = StructureSearch(n_terms=(1, 3), cv=3).fit(X, np.sin(5 * X[:, 1]))
    >>> search.best_params_
    {'n_terms': (1, 3)}
    """

    estimator: ANFISEstimator | None = None
    _: KW_ONLY
    n_terms: ArrayLike = (1, 5)
    membership: Sequence[str] | None = None
    optimizer: Method = "bbo"
    population: int = 10
    max_iter: int | Auto = "auto"
    cv: Any = 5
    scoring: Any = None
    max_rules: int | Auto = "auto"
    random_state: Any = 0
    n_jobs: int | None = None

    system_ = property(attrgetter("_best.system_"), doc="The best estimator's rules.")
    classes_ = property(attrgetter("_best.classes_"), doc="The best classifier's labels.")
    n_features_in_ = property(attrgetter("_best.n_features_in_"), doc="The number of columns.")
    feature_names_in_ = property(attrgetter("_best.feature_names_in_"), doc="Their names, if any.")

    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        time: ArrayLike | None = None,
        schema: Schema | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Search, then fit the best structure. See `ANFISRegressor.fit` for the arguments."""
        shapes = [] if self.membership is None else np.ravel(self.membership).tolist()
        grid, X, y = self._checked_grid(shapes), as_pandas(X), as_pandas(y)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        by_row = {"sample_weight": sample_weight, "groups": groups, "time": time}
        # The quickest of fits refuses bad data and settings now, and tells numbers from categories.
        inputs = clone(grid).set_params(n_terms=1, max_iter=0).fit(X, y, **by_row).system_.inputs
        if (n_rows := len(targets := np.asarray(y))) == 1:
            raise InputError("X has one sample, and cross-validation needs more rows.")
        rows = FitArguments(X=X if hasattr(X, "iloc") else np.asarray(keeping_types(X)), y=targets)
        given = {name: np.asarray(v) for name, v in by_row.items() if v is not None}
        rows.update((name, np.broadcast_to(v, n_rows)) for name, v in given.items())
        space = Space(inputs, self.n_terms, shapes or [grid.membership], self.max_rules, n_rows)
        cache, size = ScoreCache(self, grid, space, rows, seed), self.population
        result = minimize(
            cache,
            space.bounds,
            self.optimizer,
            max_evals=size * (1 + (_GENERATIONS if self.max_iter == "auto" else self.max_iter)),
            patience=size * _PATIENCE if self.max_iter == "auto" else None,
            seed=seed,
            population=size,
            start=space.smallest,
            integrality=True,
            vectorized=True,
            progress=progress,
        )
        self.history_ = -np.append(result.history[size - 1 : -1 : size], result.fun)
        self.n_iter_ = len(self.history_)
        self._record(cache, ["n_terms", "membership"] if shapes else ["n_terms"])
        grid.set_params(**self.best_params_)
        self.best_estimator_ = grid.fit(X, y, **by_row, schema=schema)
        return self

    def predict(self, X: Table) -> Any:
        """Predict with the best estimator."""
        return self._best.predict(X)

    @_if_estimator_has("predict_proba")
    def predict_proba(self, X: Table) -> Any:
        """Return the best classifier's probabilities."""
        return self._best.predict_proba(X)

    @_if_estimator_has("predict_interval")
    def predict_interval(self, X: Table, level: float = 0.9) -> Any:
        """Return the best regressor's intervals."""
        return self._best.predict_interval(X, level)

    def explain(self, X: Table) -> Explanation:
        """Say which of the best estimator's rules fired for each row."""
        explanation: Explanation = self._best.explain(X)
        return explanation

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Score the best estimator by `scoring` or, without that, by R² or accuracy."""
        from sklearn.metrics import check_scoring

        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(check_scoring(self._best, self.scoring)(self._best, X, y, **weights))

    def __sklearn_tags__(self) -> Any:
        return get_tags(self._template)

    @property
    def _template(self) -> Any:
        return ANFISRegressor() if self.estimator is None else self.estimator

    @property
    def _best(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def _checked_grid(self, shapes: list[str]) -> Any:
        """Check the search's own settings, and return a copy of the estimator, set to a grid."""
        if self.max_rules != "auto":
            require_whole("max_rules", self.max_rules, least=1)
        check_settings(
            Settings(membership=shapes, population=self.population, max_iter=self.max_iter)
        )
        template = self._template
        if not isinstance(template, ANFISEstimator) or template.partition not in ("auto", "grid"):
            raise InputError(
                'StructureSearch needs an ANFISRegressor or ANFISClassifier with partition="grid". '
                "To use it with a pipeline, make the search the pipeline's last step."
            )
        return clone(template).set_params(partition="grid")

    def _record(self, cache: ScoreCache, searched: list[str]) -> None:
        self.cv_results_, self.n_skipped_ = cache.results(), len(cache.skipped)
        scores = self.cv_results_["mean_test_score"]
        why = cache.faults[0] if cache.faults else "Their scores were NaN."
        if np.isnan(scores).all():
            raise InputError(f"No structure could be scored. {why}")
        self.notices_ = []
        if failed := int(np.isnan(scores).sum()):
            self.notices_.append(f"{count_of(failed, 'structure')} could not be scored. {why}")
            warnings.warn(self.notices_[0], AnfisWarning, stacklevel=3)
        self.best_score_ = float(scores[0])
        self.best_params_ = {name: self.cv_results_[f"param_{name}"][0] for name in searched}
