"""Make and fit the estimator for a prepared table, so that a saved copy reads tables the same."""

from collections.abc import Mapping
from dataclasses import asdict

from pandas.api.types import is_numeric_dtype
from sklearn.base import BaseEstimator

from anfiskit.comparison.cases import Cases
from anfiskit.comparison.leaderboard import default_anfis
from anfiskit.tables.columns.values import MissingCode
from anfiskit.workflows.selection import Dataset, Selection


def estimator_for(
    dataset: Dataset, settings: Mapping[str, object] | None, random_state: int
) -> BaseEstimator:
    """Make an unfitted regressor or classifier that knows how the table was read."""
    cases = dataset.cases
    own: dict[str, object] = {"random_state": random_state}
    if coded := [name for name in cases.X if not is_numeric_dtype(cases.X[name])]:
        own["categorical"] = coded
    if codes := _missing_codes(dataset, words_among_numbers=False):
        own["missing_values"] = codes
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
    # These say how to read a file, so only `Predictor` uses them. Without them `predict` refuses
    # the table, for its absent lags or its words among numbers, and so cannot answer differently.
    if dataset.lags:
        model.lags_ = asdict(dataset.lags)
    if words := _missing_codes(dataset, words_among_numbers=True):
        model.missing_words_ = words
    return fitted


def _missing_codes(dataset: Dataset, *, words_among_numbers: bool) -> dict[str, list[MissingCode]]:
    """Pick the codes that a system cannot hold, or else all the others."""
    found: dict[str, list[MissingCode]] = {}
    for name, codes in dataset.missing_codes.items():
        numeric = is_numeric_dtype(dataset.cases.X[name])
        for code in codes:
            if (numeric and isinstance(code, str)) == words_among_numbers:
                found.setdefault(name, []).append(code)
    return found
