"""Bring a model that an earlier release stored up to today's format, before it is rebuilt."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from anfiskit.formats.state import Stored, listed_class, restore, store
from anfiskit.fuzzy.rows import schema_of
from anfiskit.tables.schema import ColumnSchema, Schema
from anfiskit.tables.spelling import as_text


def upgrade(stored: Any, version: int) -> None:
    """Change a fitted estimator in place, and those inside it, from an earlier `version`."""
    match stored:
        case {"type": "estimator", "class": name, "settings": settings, "fitted": fitted}:
            for inner in (*settings.values(), *fitted.values()):
                upgrade(inner, version)
            if version == 1 and fitted:
                if name in ("ANFISRegressor", "ANFISClassifier"):
                    _add_schema(fitted)
                if name == "ANFISRegressor":
                    _add_interval_limits(fitted)
                if name == "ANFISForecaster":
                    _add_series_schema(fitted, settings)


def _add_schema(fitted: Stored) -> None:
    """Gather how a regressor or a classifier reads a table. Its training rows are not known."""
    system = restore(fitted["system_"])
    words = restore(fitted.pop("missing_words_", None)) or {}
    inputs = tuple(c.with_codes(words.get(c.name, ())) for c in schema_of(system.inputs).inputs)
    schema = Schema(inputs, tuple(ColumnSchema(output.name) for output in system.outputs))
    if "classes_" in fitted:
        classes = tuple(restore(fitted["classes_"]).tolist())
        name = system.outputs[0].name.rpartition("=")[0] or "class"
        positive = restore(fitted["positive_index_"]) if len(classes) == 2 else None
        target = ColumnSchema(name, tuple(map(as_text, classes)))
        schema = Schema(inputs, (target,), classes, positive)
    if lagged := restore(fitted.pop("lags_", None)):
        lags = listed_class("Lags")(**lagged)
        # A model that was fitted again, to other columns, still had its old lags.
        schema = replace(schema, lags=lags if set(lags.names) & set(schema.names) else None)
    fitted["schema_"] = store(schema, {})


def _add_interval_limits(fitted: Stored) -> None:
    """Keep a regressor's intervals as they were: of one width, and with no floor."""
    limits = np.tile([-math.inf, math.inf], (len(fitted["system_"]["outputs"]), 1))
    fitted |= {"error_scale_": None, "target_limits_": store(limits, {})}


def _add_series_schema(fitted: Stored, settings: Stored) -> None:
    """Gather a forecaster's columns and settings. It knew no ceiling, total or omitted zeros."""
    del fitted["recent_"]["fields"]["panel"]["fields"]["revision"]
    for spread in fitted["spreads_"]["items"]:
        spread["class"] = "ResidualDistribution"
    if schema := fitted.pop("columns_"):
        schema["class"], fields = "SeriesSchema", schema["fields"]
        fields |= {key: settings[key] for key in ("duplicates", "every", "increments")}
        fields |= {"cumulative": fitted["cumulative_"], "absent": "missing", "settled": True}
        fields |= {"maximum": store(math.inf, {}), "total": None}
    fitted["schema_"] = schema
