"""Simulated tables. They describe no real place or person, and their names say so."""

import numpy as np
import pandas as pd
from scipy.special import expit

from anfiskit.arrays import Floats, Ints
from anfiskit.datasets.published import CLINIC_COLUMNS, named

REGIONS = ("Capital", "Coast", "Valley", "Lakes", "Highlands", "Islands")
# Monday first: little is reported at weekends, and Monday catches up.
WEEKDAY_REPORTING = np.array([1.2, 1.12, 1.06, 1.02, 1.0, 0.84, 0.76])


def simulate_outbreak(
    n_regions: int = 6, n_days: int = 540, *, random_state: int = 0
) -> pd.DataFrame:
    """Simulate daily hospital admissions, with waves, weekday reporting and counting noise.

    Each region follows an epidemic model in which immunity wanes. All regions feel the same swings
    in transmission, each a few days early or late, and each has swings of its own.

    Returns
    -------
    DataFrame with the columns date, region and admissions.

    Examples
    --------
    >>> outbreak = simulate_outbreak(n_regions=2, n_days=100)
    >>> outbreak.shape, outbreak.attrs["name"]
    ((200, 3), 'simulated outbreak')
    """
    rng = np.random.default_rng(random_state)
    dates = pd.date_range("2023-09-04", periods=n_days)
    names = [*REGIONS, *(f"Region {k + 1}" for k in range(len(REGIONS), n_regions))][:n_regions]
    size = np.geomspace(40_000, 3_000, n_regions)
    expected = (
        _infections(rng, n_regions, n_days) * size * WEEKDAY_REPORTING[dates.day_of_week, None]
    )
    table = pd.DataFrame(
        {
            "date": dates.repeat(n_regions),
            "region": np.tile(names, n_days),
            "admissions": _counts(rng, expected, variation=0.06).ravel(),
        }
    )
    return named(table, "simulated outbreak")


def simulate_patients(n_rows: int = 600, *, random_state: int = 0) -> pd.DataFrame:
    """Simulate patients with the inputs of `covid_risk`, and an `outcome` of severe or mild.

    The odds of a severe outcome rise with fever, with age past 60 and with shortness of breath,
    above all where immunity is low. Cough goes with the other symptoms and adds nothing to them.
    """
    rng = np.random.default_rng(random_state)
    illness = rng.normal(size=n_rows)

    def symptom(strength: float) -> Floats:
        return np.asarray(0.1 + 0.9 * expit(strength * illness + rng.normal(size=n_rows) - 0.3))

    temperature, cough, breath = 95.5 + 8.5 * symptom(0.9), symptom(0.8), symptom(0.7)
    age, immunity = rng.integers(1, 86, n_rows), 0.1 + 0.9 * rng.beta(2, 2, n_rows)
    log_odds = (
        -3.8
        + 1.8 * expit(2 * (temperature - 101))
        + 2.6 * expit((age - 60) / 4)
        + 7.0 * breath * expit(10 * (0.5 - immunity))
    )
    table = pd.DataFrame(
        {
            "temperature": temperature.round(1),
            "cough": cough.round(2),
            "breath": breath.round(2),
            "age": age,
            "immunity": immunity.round(2),
            "outcome": np.where(rng.random(n_rows) < expit(log_odds), "severe", "mild"),
        }
    )
    return named(table, "simulated patients")


def simulate_clinic(n_rows: int = 108, *, random_state: int = 0) -> pd.DataFrame:
    """Simulate hours at a vaccination clinic, with the columns and codes of `clinic_turnout`.

    Turnout follows reservations up to the clinic's capacity. It dips at lunchtime, falls away in
    the evening, and differs a little by brand and weekday.
    """
    rng = np.random.default_rng(random_state)
    weekday, brand, period = (rng.integers(1, top + 1, n_rows) for top in (5, 3, 15))
    reservations = rng.normal(570, 160, n_rows).clip(120, 850).astype(np.int64)
    attending = (
        np.array([0.92, 1.0, 0.85])[brand - 1]
        * (1 + 0.03 * (weekday - 3))
        * (1 - 0.25 * np.exp(-((period - 6) ** 2) / 2))
        * (1 - 0.6 * expit(1.5 * (period - 12)))
    )
    expected = np.minimum(60 + reservations * attending, 750)
    columns = (weekday, brand, period, reservations, _counts(rng, expected, variation=0.08))
    return named(pd.DataFrame(dict(zip(CLINIC_COLUMNS, columns, strict=True))), "simulated clinic")


def simulate_places(n_rows: int = 1001, *, random_state: int = 0) -> pd.DataFrame:
    """Simulate running totals by place and day, shaped like Kaggle's `covid_19_data.csv`.

    As in that table, some places have no province, and totals often repeat from day to day.
    """
    rng = np.random.default_rng(random_state)
    n_days = 25
    n_places = -(-n_rows // n_days)
    day, place = np.arange(n_days)[:, None], np.arange(n_places)
    wave = np.exp(-(((day - rng.uniform(0, n_days, n_places)) / 7) ** 2))
    confirmed = 1 + rng.poisson(rng.lognormal(1.5, 1.8, n_places) * wave).cumsum(axis=0)
    new = np.diff(confirmed, axis=0, prepend=0)
    dying = rng.binomial(new, rng.beta(1, 25, n_places))

    def total(counts: Ints, after: int) -> Ints:
        return np.pad(counts.cumsum(axis=0), ((after, 0), (0, 0)))[:n_days].ravel()

    dates = pd.date_range("2020-01-22", periods=n_days).repeat(n_places)
    table = pd.DataFrame(
        {
            "SNo": np.arange(1, len(dates) + 1),
            "ObservationDate": dates,
            "Province/State": [f"Province {k}" if k % 3 else None for k in place] * n_days,
            "Country/Region": [f"Country {1 + k // 3}" for k in place] * n_days,
            "Last Update": dates,
            "Confirmed": confirmed.ravel(),
            "Deaths": total(dying, after=3),
            "Recovered": total(rng.binomial(new - dying, 0.7), after=12),
        }
    )
    return named(table.head(n_rows), "simulated places")


def _infections(rng: np.random.Generator, n_regions: int, n_days: int) -> Floats:
    """Return the share of each region that is infected on each day, as (n_days, n_regions)."""
    recovery, waning, imported, wave_days = 1 / 6, 1 / 90, 2e-5, 150
    warm_up = 200  # the first wave, in a population with no immunity, would dwarf the rest
    lead = rng.uniform(-10, 10, n_regions)
    susceptible, infectious = np.full(n_regions, 0.7), np.full(n_regions, 0.01)
    swings = np.zeros(n_regions)
    infections = np.empty((warm_up + n_days, n_regions))
    for day in range(len(infections)):
        swings = 0.96 * swings + rng.normal(0, 0.012) + rng.normal(0, 0.008, n_regions)
        season = 0.14 * np.sin(2 * np.pi * (day + lead + 45) / wave_days)
        contacts = 1.5 * recovery * np.exp(season + swings)
        infections[day] = new = susceptible * (contacts * infectious + imported)
        susceptible += waning * (1 - susceptible - infectious) - new
        infectious += new - recovery * infectious
    return infections[warm_up:]


def _counts(rng: np.random.Generator, expected: Floats, variation: float) -> Ints:
    """Draw negative binomial counts, whose rate varies by the given share of itself."""
    return rng.poisson(expected * rng.gamma(variation**-2, variation**2, expected.shape))
