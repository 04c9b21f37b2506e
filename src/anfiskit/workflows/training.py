"""Make and fit the estimator for a prepared table, so that a saved copy reads tables the same."""

from collections.abc import Mapping

from sklearn.base import BaseEstimator

from anfiskit.comparison.cases import Cases
from anfiskit.comparison.leaderboard import default_anfis
from anfiskit.workflows.selection import Dataset, Selection


def estimator_for(
    dataset: Dataset, settings: Mapping[str, object] | None, random_state: int
) -> BaseEstimator:
    """Make an unfitted regressor or classifier that knows how the table was read."""
    cases, inputs = dataset.cases, dataset.schema.inputs
    # `prepare` has already set the wild values aside, unless they are to be kept.
    own: dict[str, object] = {"random_state": random_state, "keep_outliers": True}
    if coded := [column.name for column in inputs if column.levels is not None]:
        own["categorical"] = coded
    if codes := {c.name: list(c.missing_codes) for c in inputs if c.missing_codes}:
        own["missing_values"] = codes
    if len(cases.classes) == 2:
        own["positive_class"] = cases.positive_label
    return default_anfis(cases, **{**own, **(settings or {})})


def training_cases(dataset: Dataset, selection: Selection) -> Cases:
    """Return the rows to learn from, without repeats if that was asked for."""
    return dataset.cases.distinct() if selection.drop_duplicates else dataset.cases


def fit_on_all(estimator: BaseEstimator, dataset: Dataset, selection: Selection) -> BaseEstimator:
    """Fit on every training row. A structure search is returned as it is, around its winner."""
    return training_cases(dataset, selection).fit(estimator, schema=dataset.schema)
