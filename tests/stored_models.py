"""Small models of every kind, on simulated data, and a way to store them for later versions.

Run ``python tests/stored_models.py`` once for each new format version. It writes the models that
are not yet stored, with their predictions, and never replaces a file.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import anfiskit
from anfiskit.formats.json_model import FORMAT_VERSION
from anfiskit.workflows import Predictor, Selection, fit_table

FOLDER = Path(__file__).parent / "formats" / "stored"

# Formulas and not random draws, which a later NumPy may change.
_STEPS = np.arange(60)
ROWS = pd.DataFrame(
    {
        "dose": np.where(_STEPS == 7, np.nan, np.sin(_STEPS)),
        "fi\u00e8vre (\u00b0C)": 37 + np.cos(2.3 * _STEPS),
        "ward": np.resize(["north", "south", "east"], 60),
    }
)
TARGET = (np.sin(3 * ROWS["dose"].fillna(0)) + (ROWS["ward"] == "east")).rename("response")
GAPPY_ROWS = ROWS.assign(
    dose=ROWS["dose"].mask(_STEPS % 5 == 0).mask(_STEPS % 11 == 1, -9),
    ward=ROWS["ward"].mask(_STEPS % 7 == 0),
)
GRADES = np.select([TARGET > 0.8, TARGET > 0], ["severe", "mild"], "none")
EXPERT = """
input dose in [-1, 1]
  low = triangle(-2, -1, 1)
  high = triangle(-1, 1, 2)
input "fi\u00e8vre (\u00b0C)" in [36, 38]
  hot = gaussian(38, 0.7)
output response in [-1, 2]
  weak = -0.5
  fair = 0.4
  strong = 1.5
if dose is low and "fi\u00e8vre (\u00b0C)" is not hot then response is weak
if dose is not low then response is fair
if dose is high or "fi\u00e8vre (\u00b0C)" is hot then response is strong
"""


def _two_places(start, periods, freq, wave):
    """Two series of counts that follow `wave(step)`, with a ripple for noise."""
    steps = np.arange(periods)
    counts = [size * wave(steps) * (1 + 0.04 * np.cos(5 * steps + size)) for size in (1, 3)]
    return pd.DataFrame(
        {
            "date": np.tile(pd.date_range(start, periods=periods, freq=freq), 2),
            "place": np.repeat(["01", "02"], periods),
            "cases": np.round(np.concatenate(counts)),
        }
    )


WEEKS = pd.DataFrame(
    {
        "date": np.tile(pd.date_range("2024-01-06", periods=30, freq="7D"), 2),
        "place": np.repeat(["01", "02"], 30),
        "cases": np.round(200 + 150 * np.sin(_STEPS / 4) + 9 * np.cos(5 * _STEPS)),
    }
)
_WEEKDAYS = np.array([1.4, 1.2, 1.1, 1, 1, 0.7, 0.5])
_DAYS = _two_places("2024-01-01", 103, "D", lambda t: (200 + 90 * np.sin(t / 9)) * _WEEKDAYS[t % 7])
_MONTHS = _two_places("2018-01-01", 62, "MS", lambda t: 300 + 200 * np.sin(t * np.pi / 6))
_YEARS = _two_places("2020-01-04", 205, "7D", lambda t: 40 * np.exp(2 * np.cos(t * np.pi / 26.09)))
_TOTALS = WEEKS.assign(cases=WEEKS.groupby("place")["cases"].cumsum())
_DRIVEN = _two_places(
    "2023-01-07", 70, "7D", lambda t: (200 + 80 * np.sin(0.9 * t)) * np.where(t % 5, 1, 0.6)
).assign(
    searches=np.tile(50 + 20 * np.sin(0.9 * (np.arange(70) + 1)), 2),
    holiday=np.tile(np.arange(70) % 5 == 0, 2).astype(float),
)
_AHEAD = _DRIVEN["date"] > _DRIVEN["date"].iloc[63]
_DRIVEN.loc[_AHEAD, ["cases", "searches"]] = np.nan
_REVISED = pd.concat(
    [
        WEEKS.assign(published=WEEKS["date"], cases=np.round(0.8 * WEEKS["cases"])),
        WEEKS.assign(published=WEEKS["date"] + pd.Timedelta(days=7))[_STEPS % 30 < 29],
    ],
    ignore_index=True,
)

# Each forecaster's table, settings, and further columns.
FORECASTERS = {
    "forecaster": (WEEKS, {"n_rules": 4}, {}),
    "daily": (_DAYS, {"horizon": 3}, {}),
    "monthly": (_MONTHS, {}, {}),
    "multi_year": (_YEARS, {}, {}),
    "cumulative": (_TOTALS, {"cumulative": True}, {}),
    "covariates": (_DRIVEN, {}, {"past": ["searches"], "known": ["holiday"]}),
    "revised": (_REVISED, {}, {"published": "published"}),
}
# Models that the command line saves, which also say how to read a table.
_WORDY = GAPPY_ROWS.assign(dose=GAPPY_ROWS["dose"].astype(object).fillna("pending"), grade=GRADES)
WORKFLOWS = {
    "missing_words": (_WORDY, {"target": "grade", "missing": ("dose=pending", "dose=-9")}),
    "lagged": (_YEARS[:80], {"target": "cases", "time": "date", "lags": (0, 1)}),
}
KINDS = ("system", "regressor", "classifier", "search", "gaps", "classes", "tuned")
KINDS += (*FORECASTERS, *WORKFLOWS)


def build(kind):
    if kind in FORECASTERS:
        table, settings, columns = FORECASTERS[kind]
        forecaster = anfiskit.ANFISForecaster(**{"horizon": 2} | settings)
        return forecaster.fit(table, time="date", value="cases", series="place", **columns)
    if kind in WORKFLOWS:
        table, choices = WORKFLOWS[kind]
        return fit_table(table, Selection(**choices), settings={"n_rules": 3}, cv=2).model
    if kind == "classifier":
        return anfiskit.ANFISClassifier(n_rules=2).fit(ROWS, np.where(TARGET > 0.3, "ill", "well"))
    if kind == "search":
        grid = anfiskit.ANFISRegressor(partition="grid", max_iter=1)
        search = anfiskit.StructureSearch(grid, n_terms=(1, 2), population=4, max_iter=1, cv=2)
        return search.fit(ROWS, TARGET)
    coded = {"missing_values": {"dose": -9}}
    if kind == "gaps":
        return anfiskit.ANFISRegressor(partition="grid", **coded).fit(GAPPY_ROWS, TARGET)
    if kind == "classes":
        return anfiskit.ANFISClassifier(n_rules=4, **coded).fit(GAPPY_ROWS, GRADES)
    if kind == "tuned":
        expert = anfiskit.FuzzySystem.from_text(EXPERT)
        tuner = anfiskit.ANFISRegressor(partition=expert, max_iter=3, **coded)
        return tuner.fit(GAPPY_ROWS, TARGET)
    regressor = anfiskit.ANFISRegressor(n_rules=2).fit(ROWS, TARGET)
    return regressor if kind == "regressor" else regressor.system_


def answers(kind, model):
    """All that a model says of the simulated rows, as plain lists by name."""
    if kind in FORECASTERS:
        table = FORECASTERS[kind][0]
        earlier = table[table["date"] < table["date"].unique()[-9]]
        if "holiday" in table:
            earlier = table.assign(cases=earlier["cases"], searches=earlier["searches"])
        said = _listed(model.predict())
        return said | {f"earlier {k}": v for k, v in _listed(model.predict(earlier)).items()}
    if kind in WORKFLOWS:
        table = WORKFLOWS[kind][0]
        scored = Predictor(model).predict(table)
        return _listed(scored.drop(columns=table.columns, errors="ignore").dropna())
    rows = GAPPY_ROWS if kind in ("gaps", "classes", "tuned") else ROWS
    said = {"predict": model.predict(rows[rows.columns[::-1]]).tolist()}
    if hasattr(model, "predict_proba"):
        said["predict_proba"] = model.predict_proba(rows).ravel().tolist()
    if hasattr(model, "predict_interval"):
        said["predict_interval"] = model.predict_interval(rows).ravel().tolist()
    return said


def _listed(table):
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), str)).to_dict("list")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = FOLDER / f"version_{FORMAT_VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        if not (path := folder / f"{kind}.json").exists():
            said = answers(kind, model := build(kind))
            anfiskit.save(model, path)
            path.with_suffix(".answers").write_text(json.dumps(said), encoding="utf-8")
