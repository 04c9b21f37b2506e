import numpy as np
import pandas as pd
import pytest

from anfiskit.forecasting import Panel, Period
from anfiskit.workflows.headlines import headline, summarize_outlook


def outlook(values, forecasts, *, days=7, name="admissions", counts=True):
    period = Period("day", days)
    start = period.count(["2025-03-07"])[0] - days * (len(values) - 1)
    history = Panel((name,), period, start, np.array([values], dtype=float))
    steps, middle = np.arange(len(forecasts)) + 1, np.array(forecasts)
    spread = {"q0.025": 0.69, "q0.25": 0.9, "forecast": 1, "q0.75": 1.1, "q0.975": 1.43}
    fan = pd.DataFrame({column: factor * middle for column, factor in spread.items()})
    fan = fan.assign(series=name, horizon=steps, date=period.shift("2025-03-07", steps))
    return summarize_outlook(fan, history, name, counts=counts)


def test_the_sentence_gives_direction_figures_and_date():
    assert headline(outlook([250, 300], [411.7]), totals=False) == [
        "Admissions are likely to rise, to about 410 (280 to 590) by 14 March 2025."
    ]


@pytest.mark.parametrize(("forecast", "direction"), [(80, "fall"), (105, "unclear"), (120, "rise")])
def test_a_direction_is_claimed_only_outside_the_middle_interval(forecast, direction):
    assert outlook([100], [forecast])["direction"].item() == direction


def test_a_quiet_weekend_is_not_a_fall():
    week = [50, 50, 100, 100, 100, 100, 100]
    assert outlook(week * 2, week[:2], days=1)["direction"].item() == "unclear"


def test_small_rates_keep_their_digits():
    sentence = outlook([0.02], [0.0123], name="positivity", counts=False)["sentence"].item()
    assert sentence.startswith("The value of positivity is likely to fall, to about 0.0123 (0.0085")


def test_many_series_are_tallied():
    many = pd.DataFrame({"direction": ["rise", "rise", "unclear"], "sentence": "Largest."})
    assert headline(many, totals=False) == [
        "Of 3 series, 2 are likely to rise and 1 shows no clear direction.",
        "Largest.",
    ]
    assert headline(many.head(2), totals=False)[0] == "Both series are likely to rise."


def test_the_return_from_one_odd_value_is_not_a_rise():
    assert outlook([100, 100, 80], [100])["direction"].item() == "unclear"
    assert outlook([60, 70, 80], [100])["direction"].item() == "rise"


def test_tiny_rates_are_not_rounded_to_nothing():
    assert "about 0.00000050 " in outlook([5e-7], [5e-7], counts=False)["sentence"].item()
