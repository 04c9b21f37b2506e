"""Rebuild the forecaster's general rules from public outbreaks and simulated series.

    python benchmarks/general_rules.py
    python benchmarks/general_rules.py --without dengue --out FOLDER

Nothing dated after June 2022 is used. Data come through anfiskit.datasets, so set ANFISKIT_DATA.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

from anfiskit import ANFISForecaster, FuzzySystem, read_table
from anfiskit.datasets import fetch
from anfiskit.forecasting import Panel, general
from anfiskit.forecasting.features import Features
from anfiskit.forecasting.general_inputs import GeneralInputs
from anfiskit.forecasting.repairs import repair
from anfiskit.forecasting.scales import Scales
from anfiskit.fuzzy import Input, Output
from anfiskit.fuzzy.additive import Rule, additive_rules, additive_system
from anfiskit.learning.additive import AdditiveOptions, learn_additive
from anfiskit.tables.series.panel import interpolated, shifted
from anfiskit.tables.series.periods import WEEK

OUTBREAKS = ("us_ili", "covid_cases", "dengue", "chickenpox")
CHANGES = [f"week_{week}" for week in general.WEEKS]
N_RULES, N_ERROR_RULES, N_TAUGHT = 32, 12, 16_000
HEADERS = {
    "change": "# The change in a weekly series, so many weeks ahead. 0.1 is about +10%.\n",
    "error": "# The mean size of that change's errors, below it and above it.\n",
}
DRAWS = 40  # stretches of each source
Source = Callable[[np.random.Generator], np.ndarray]


@cache
def outbreak(name: str) -> np.ndarray:
    """Return a public panel's repaired values, shaped (series, weeks)."""
    table = read_table(fetch(f"panels/{name}.csv.gz"), text=["series"])
    table = table[pd.to_datetime(table["date"]) <= general.LEARNED_UNTIL]
    panel = ANFISForecaster(cumulative=False).prepare(table, series="series")
    return repair(panel, signed=False).panel.values


def drift(rng: np.random.Generator, shape: tuple, memory: float, size: float) -> np.ndarray:
    """Simulate a first-order autoregression."""
    return lfilter([1], [1, -memory], rng.normal(0, size, shape))


def counted(rng: np.random.Generator, rates: np.ndarray, noise: float) -> np.ndarray:
    """Give series of mean 1 a size each, noise of their own and in common, and counting noise."""
    sizes = rng.normal(rng.uniform(2, 6), 1, (len(rates), 1))
    errors = rng.normal(0, noise, rates.shape) + rng.normal(0, noise / 3, rates.shape[1])
    return rng.poisson(rates * np.exp(sizes + errors)).astype(float)


def endemic(rng: np.random.Generator) -> np.ndarray:
    """Simulate series without waves: flat, mildly seasonal, or also drifting."""
    kind, shape = rng.integers(3), (12, 200)
    season = rng.uniform(0, 0.4) * np.sin(2 * np.pi * (np.arange(200) / 52.18 + rng.random()))
    wander = drift(rng, (1, 200), 0.95, 0.04) + drift(rng, shape, 0.95, 0.04)
    return counted(rng, np.exp((kind > 0) * season + (kind > 1) * wander), rng.uniform(0.02, 0.3))


def epidemic(rng: np.random.Generator) -> np.ndarray:
    """Simulate seasonal waves in coupled places, by an SIRS model with three steps a week."""
    n_series, n_weeks, settling = 15, 324, 104
    phase = np.arange(n_weeks) / 52.18 + rng.random() + rng.normal(0, 0.025, (n_series, 1))
    forcing = rng.uniform(0.1, 0.35) * np.cos(2 * np.pi * phase)
    forcing += drift(rng, (1, n_weeks), 0.85, rng.uniform(0.01, 0.05))
    forcing += drift(rng, forcing.shape, 0.8, 0.025)
    r0, waning = rng.uniform(1.3, 2.2), 3 * rng.uniform(40, 150)
    recovery = np.exp(rng.uniform(np.log(0.3), np.log(1.8))) / 3
    imported, cases = 10 ** rng.uniform(-4.5, -3), np.zeros(forcing.shape)
    susceptible, infectious = np.full(n_series, 1 / r0), np.full(n_series, 1e-3)
    for week in np.arange(n_weeks).repeat(3):
        met = 0.95 * infectious + 0.05 * infectious.mean() + imported
        new = susceptible * (1 - np.exp(-recovery * r0 * np.exp(forcing[:, week]) * met))
        susceptible += (1 - susceptible) / waning - new
        infectious += new - recovery * infectious
        cases[:, week] += new
    cases = cases[:, settling:]
    rates = cases / cases.mean(axis=1, keepdims=True) + rng.exponential(0.15)
    return counted(rng, rates, rng.uniform(0.02, 0.15))


def irregular(rng: np.random.Generator) -> np.ndarray:
    """Simulate places with waves of their own at no fixed season, and with erratic reporting."""
    shape, (lasting, fading) = (15, 300), rng.uniform([0.5, 0.9], [0.9, 0.98])
    own, shared = (drift(rng, (n, 300), lasting, 1) for n in (15, 1))
    logs = lfilter([1], [1, -fading], own + rng.uniform(0, 0.7) * shared)[:, 40:]
    rates = np.exp(rng.uniform(0.7, 1.8) * logs / logs.std())
    rates *= np.exp(rng.uniform(0.02, 0.25, (15, 1)) * rng.standard_t(3, shape)[:, 40:].clip(-9, 5))
    return counted(rng, 10 * rates / rates.mean(axis=1, keepdims=True), 0)


def confirmed(rng: np.random.Generator) -> np.ndarray:
    """Sharpen influenza-like illness into counts of one pathogen, which has less background."""
    rates = interpolated(outbreak("us_ili"))
    rates /= rates.mean(axis=1, keepdims=True)
    regions = np.mean([rng.permutation(rates)[:25] for _ in range(rng.integers(1, 6))], axis=0)
    sharp = regions ** rng.uniform(1.2, 2.5)
    return counted(rng, sharp / sharp.mean(axis=1, keepdims=True), 0)


def sources(without: list[str]) -> dict[str, tuple[Source, int]]:
    """List where the cases come from, and how many from each."""
    sizes = dict(zip(OUTBREAKS, (8_000, 2_500, 1_500, 1_500), strict=True))
    real = {name: (partial(lambda n, _: outbreak(n), name), size) for name, size in sizes.items()}
    made = {"endemic": (endemic, 2_500), "epidemic": (epidemic, 8_000)}
    made |= {"confirmed": (confirmed, 8_000), "irregular": (irregular, 6_000)}
    return {name: source for name, source in (real | made).items() if name not in without}


def examples(source: Source, size: int, rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    """Yield inputs and changes, from long and short stretches of many series, a few, or a sum."""
    for draw in range(DRAWS):
        values, length = source(rng), 60 if draw % 2 else 260
        first = rng.integers(max(values.shape[1] - length + 20, 1))
        values = rng.permutation(values)[: rng.integers(1, 6) if draw % 5 == 0 else None]
        if draw % 5 == 1:
            values = np.nansum(values[: rng.integers(2, 30)], axis=0, keepdims=True)
        values = values[:, first : first + length]
        values = values[(values > 0).sum(axis=1) > 20]
        if not len(values):
            continue
        panel = Panel(tuple(map(str, range(len(values)))), WEEK, 0, values)
        features = Features(panel, Scales.measure(panel, signed=False), cumulative=False)
        inputs, seen = GeneralInputs(features), features.observed
        roots = np.where(seen, features.adjusted, np.nan)
        changes = {
            name: (shifted(roots, -week) - inputs.level) / inputs.unit
            for name, week in zip(CHANGES, general.WEEKS, strict=True)
        }
        usable = seen & (seen.cumsum(axis=1) >= 8) & np.isfinite(sum(changes.values()))
        # Scores are in the data's units, so high weeks matter most. Judging that by the whole
        # stretch alone would favour those just before a fall.
        high = inputs.unit**3 * np.exp(0.75 * inputs.tables["level"].clip(max=2))
        chances = (usable * np.sqrt(high)).ravel()
        drawn = rng.choice(len(chances), size // DRAWS, p=chances / chances.sum())
        yield pd.DataFrame({k: table.take(drawn) for k, table in (inputs.tables | changes).items()})


def additive(
    X: pd.DataFrame, y: pd.DataFrame, weights: np.ndarray | None, n_rules: int
) -> FuzzySystem:
    """Learn rules of at most two clauses. The erratic cases are those that rules are wanted for."""
    options = AdditiveOptions(n_rules, max_clauses=2, charges_noisy_rows=False)
    names = {"names": list(X), "outputs": list(y)}
    system = learn_additive(X.to_numpy(), y.to_numpy(), options, weights=weights, **names).system
    # No input is ever missing, and only those that rules test are needed.
    inputs = [Input(v.name, rounded(v.range)) for v in system.inputs if v.terms]
    outputs = [Output(v.name, rounded(v.range), ()) for v in system.outputs]
    rules = [
        Rule(tuple(c._replace(term=replace(c.term, name="", missing=None)) for c in clauses), adds)
        for clauses, adds in additive_rules(system)
    ]
    return additive_system(inputs, outputs, rules)


def rounded(span: tuple[float, float]) -> tuple[float, float]:
    """Widen a range to tenths."""
    return math.floor(10 * span[0]) / 10, math.ceil(10 * span[1]) / 10


def medians(X: pd.DataFrame, y: pd.DataFrame) -> pd.DataFrame:
    """Estimate each case's median changes by a teacher: ridge regression on random features."""
    rng, clipped = np.random.default_rng(0), X.clip(*X.quantile([0.005, 0.995]).to_numpy(), axis=1)
    Z, shape = ((clipped - clipped.mean()) / clipped.std()).to_numpy(), (X.shape[1], 400)
    mixing = 0.6 * rng.normal(size=shape) * (rng.random(shape) < 0.15)
    design = np.column_stack([Z, np.tanh(Z @ mixing + rng.normal(size=400))]).astype(np.float32)
    weights = np.ones(len(X))
    for _ in range(4):  # weighing each case down by its error turns the mean into a median
        answers = Ridge(30).fit(design, y, weights).predict(design).astype(float)
        errors = (y - answers).abs()
        weights = 1 / (errors / errors.mean()).mean(axis=1).clip(lower=0.5)
    return pd.DataFrame(answers, columns=y.columns)


def learn(cases: pd.DataFrame) -> dict[str, FuzzySystem]:
    """Learn the median change, and the mean size of its errors on each side."""
    X, y = cases.drop(columns=CHANGES), cases[CHANGES]
    # The size of the counts would tell the sources apart, which no new series could use.
    causes = X.drop(columns="counting_noise")
    taught = np.random.default_rng(0).permutation(len(X))[:N_TAUGHT]
    change = additive(causes.iloc[taught], medians(causes, y).iloc[taught], None, N_RULES)

    errors = y - change.predict(X[[variable.name for variable in change.inputs]])
    errors = errors.clip(*errors.quantile([0.0025, 0.9975]).to_numpy(), axis=1)
    below, above = (-2 * errors).clip(lower=0), (2 * errors).clip(lower=0)
    sizes = pd.concat([below, above], axis=1)
    sizes.columns = [f"{side}_{week}" for side in ("below", "above") for week in general.WEEKS]
    error = additive(X, sizes, 1 / (0.1 + X["volatility"].to_numpy()), N_ERROR_RULES)
    return {"change": change, "error": error}


def gather(without: list[str]) -> pd.DataFrame:
    """Draw the cases. Each source has its own seed, so leaving one out changes no other."""
    tables = [
        table
        for name, (source, size) in sources(without).items()
        for table in examples(source, size, np.random.default_rng(list(name.encode())))
    ]
    return pd.concat(tables, ignore_index=True)


def build(folder: Path, without: list[str]) -> None:
    """Write the two files of rules."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, system in learn(gather(without)).items():
        (folder / f"{name}.rules").write_text(f"{HEADERS[name]}\n{system}\n", encoding="utf-8")


def main() -> None:
    """Rebuild the rules that are shipped, or others for a test."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--without", nargs="+", default=[], choices=sources([]))
    parser.add_argument("--out", type=Path, default=general.FOLDER, metavar="FOLDER")
    arguments = parser.parse_args()
    build(arguments.out, arguments.without)


if __name__ == "__main__":
    main()
