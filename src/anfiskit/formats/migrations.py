"""Bring a model that an earlier release stored up to today's format, before it is rebuilt."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from anfiskit.formats.state import StoredEstimator, Value, listed_class, restore, store
from anfiskit.fuzzy.rows import schema_of
from anfiskit.tables.schema import ColumnSchema, Schema
from anfiskit.tables.spelling import as_text


def _add_schema(stored: StoredEstimator) -> None:
    """Gather how a regressor or a classifier reads a table. Its training rows are not known."""
    if stored.name not in ("ANFISRegressor", "ANFISClassifier") or not stored.fitted:
        return
    system = restore(stored.fitted["system_"])
    words = restore(stored.fitted.pop("missing_words_", None)) or {}
    inputs = tuple(c.with_codes(words.get(c.name, ())) for c in schema_of(system.inputs).inputs)
    schema = Schema(inputs, tuple(ColumnSchema(output.name) for output in system.outputs))
    if "classes_" in stored.fitted:
        classes = tuple(restore(stored.fitted["classes_"]).tolist())
        name = system.outputs[0].name.rpartition("=")[0] or "class"
        positive = restore(stored.fitted["positive_index_"]) if len(classes) == 2 else None
        target = ColumnSchema(name, tuple(map(as_text, classes)))
        schema = Schema(inputs, (target,), classes, positive)
    if lagged := restore(stored.fitted.pop("lags_", None)):
        lags = listed_class("Lags")(**lagged)
        # A model that was fitted again, to other columns, still had its old lags.
        schema = replace(schema, lags=lags if set(lags.names) & set(schema.names) else None)
    stored.fitted["schema_"] = store(schema, {})


def _add_series_schema(stored: StoredEstimator) -> None:
    """Gather a forecaster's columns and settings. It knew no ceiling, total or omitted zeros."""
    if stored.name != "ANFISForecaster" or not stored.fitted:
        return
    fitted: dict[str, Any] = stored.fitted
    del fitted["recent_"].fields["panel"].fields["revision"]
    for spread in fitted["spreads_"].items:
        spread.name = "ResidualDistribution"
    if schema := fitted.pop("columns_"):
        schema.name = "SeriesSchema"
        schema.fields |= {
            key: stored.settings[key] for key in ("duplicates", "every", "increments")
        }
        schema.fields |= {"cumulative": fitted["cumulative_"], "absent": "missing", "settled": True}
        schema.fields |= {"maximum": store(math.inf, {}), "total": None}
    fitted["schema_"] = schema


def _add_interval_limits(stored: StoredEstimator) -> None:
    """Keep a regressor's intervals as they were: of one width, and with no floor."""
    if stored.name == "ANFISRegressor" and stored.fitted:
        n_targets = len(restore(stored.fitted["system_"]).outputs)
        limits = store(np.tile([-math.inf, math.inf], (n_targets, 1)), {})
        stored.fitted |= {"error_scale_": None, "target_limits_": limits}


# By the version that they read: steps that each change one stored estimator in place.
_STEPS: dict[int, list[Callable[[StoredEstimator], None]]] = {
    1: [_add_schema, _add_series_schema, _add_interval_limits]
}


def upgraded(stored: Value, version: int) -> Value:
    """Apply every step since `version` to an estimator, and to those inside it."""
    if isinstance(stored, StoredEstimator):
        for inner in (*stored.settings.values(), *stored.fitted.values()):
            upgraded(inner, version)
        for written, steps in _STEPS.items():
            for step in steps if written >= version else ():
                step(stored)
    return stored
