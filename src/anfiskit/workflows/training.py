"""Make and fit the estimator for a prepared table, so that a saved copy reads tables the same."""

from collections.abc import Mapping
from dataclasses import asdict

from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator

from anfiskit.comparison.cases import Cases
from anfiskit.comparison.leaderboard import default_anfis
from anfiskit.workflows.selection import Dataset, Selection
from anfiskit.workflows.values import Marker


def estimator_for(
    dataset: Dataset, settings: Mapping[str, object] | None, random_state: int
) -> BaseEstimator:
    """Make an unfitted regressor or classifier that knows how the table was read."""
    cases = dataset.cases
    own: dict[str, object] = {"random_state": random_state}
    if coded := [name for name in cases.X if not is_numeric_dtype(cases.X[name])]:
        own["categorical"] = coded
    if numbers := _markers(dataset, float):
        own["missing_values"] = numbers
    if len(cases.classes) == 2:
        own["positive_class"] = cases.positive_label
    return default_anfis(cases, **{**own, **(settings or {})})


def training_cases(dataset: Dataset, selection: Selection) -> Cases:
    """Return the rows to learn from, without repeats if that was asked for."""
    return dataset.cases.distinct() if selection.drop_duplicates else dataset.cases


def fit_on_all(estimator: BaseEstimator, dataset: Dataset, selection: Selection) -> BaseEstimator:
    """Fit on every training row. A structure search is returned as it is, around its winner."""
    fitted = training_cases(dataset, selection).fit(estimator)
    model = getattr(fitted, "best_estimator_", fitted)
    # These are about the file and not the numbers, so only `Predictor` reads them.
    if dataset.lags:
        model.lags_ = asdict(dataset.lags)
    if words := _markers(dataset, str):
        model.missing_words_ = words
    return fitted


def _markers(dataset: Dataset, kind: type) -> dict[str, list[Marker]]:
    found = {name: [m for m in ms if isinstance(m, kind)] for name, ms in dataset.markers.items()}
    return {name: markers for name, markers in found.items() if markers}
