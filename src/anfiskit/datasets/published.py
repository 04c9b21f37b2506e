"""Figures that three papers printed, restated as tables."""

from importlib.resources import files

import pandas as pd

from anfiskit.fuzzy import FuzzySystem

CLINIC_COLUMNS = ["weekday", "brand", "period", "reservations", "vaccinated"]


def china_cases() -> pd.DataFrame:
    """Return China's total of confirmed COVID-19 cases, 21 January to 18 February 2020.

    The figures are those of the World Health Organization's situation reports 1 to 29. The jump
    on 17 February is where the reports began to count clinically diagnosed cases.

    Examples
    --------
    >>> china_cases()["cumulative_cases"].tail(3).tolist()
    [51174, 70635, 72528]
    """
    totals = [
        278, 309, 571, 830, 1297, 1985, 2741, 4537, 5997, 7736, 9720, 11821, 14411, 17238, 20471,
        24363, 28060, 31211, 34598, 37251, 40235, 42708, 44730, 46550, 48548, 50054, 51174, 70635,
        72528,
    ]  # fmt: skip
    dates = pd.date_range("2020-01-21", periods=len(totals))
    return named(pd.DataFrame({"date": dates, "cumulative_cases": totals}), "China's cases (WHO)")


def clinic_turnout() -> pd.DataFrame:
    """Return the 22 hours at a Taiwanese vaccination clinic that Hsu et al. (2023) printed.

    `weekday` runs from 1 (Monday) to 5. `brand` is 1 (AstraZeneca), 2 (BioNTech) or 3 (Moderna).
    `period` runs from 1 (07:00 to 08:00) to 15 (21:00 to 22:00). The target is `vaccinated`.
    These were the paper's test rows; its 86 training rows were not published.
    """
    return named(_clinic()[CLINIC_COLUMNS], "clinic turnout (Hsu et al., 2023)")


def clinic_predictions() -> pd.DataFrame:
    """Return what each model of Hsu et al. (2023) predicted for the rows of `clinic_turnout`.

    The paper lists the predictions of its trapezoid model twice, and the listings differ.
    """
    return named(_clinic().drop(columns=CLINIC_COLUMNS), "printed predictions (Hsu et al., 2023)")


def sample_patients() -> pd.DataFrame:
    """Return the seven sample patients of Iwendi et al. (2021), who printed no risk for them.

    Temperature is in °F and age in years. The other inputs run from 0 to 1.
    """
    rows = [
        (100, 0.3, 0.4, 0.9, 20),
        (100, 0.2, 0.8, 0.5, 6),
        (101, 0.2, 0.5, 0.6, 12),
        (102, 0.4, 0.9, 1.0, 24),
        (100, 0.5, 0.8, 0.9, 28),
        (99, 0.6, 1.0, 0.7, 35),
        (100, 0.0, 0.4, 0.4, 70),
    ]
    table = pd.DataFrame(rows, columns=["temperature", "cough", "breath", "immunity", "age"])
    return named(table, "sample patients (Iwendi et al., 2021)")


def covid_risk() -> FuzzySystem:
    """Return the 13 rules that Iwendi et al. (2021) printed. No patients have validated them."""
    return FuzzySystem.from_text(
        files("anfiskit.datasets").joinpath("covid_risk.rules").read_text(encoding="utf-8")
    )


def named(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Give a table the name by which messages and reports call it."""
    table.attrs["name"] = name
    return table


def _clinic() -> pd.DataFrame:
    with files("anfiskit.datasets").joinpath("clinic.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file)
