import numpy as np
import pandas as pd
import pytest

from anfiskit import InputError, read_table
from anfiskit.forecasting import Period
from anfiskit.formats.writing import write_csv
from anfiskit.notices import Option
from anfiskit.reports import backtest_report, forecast_report
from anfiskit.workflows.forecasts import backtest_table, forecast_table
from anfiskit.workflows.headlines import Narrator
from anfiskit.workflows.outlooks import with_sum

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

WEEKS = pd.date_range("2024-06-01", periods=40, freq="7D")
PLACES = pd.DataFrame(
    {
        "abbreviation": ["US", "AL", "CA", "TX"],
        "location": ["US", "1", "6", "48"],
        "location_name": ["US", "Alabama", "California", "Texas"],
        "population": [3e6, 1e5, 2e6, 9e5],
    }
)


def sentence(measure="admissions", *, counts=True, middle=411.7, direction="rise", rise=0.81):
    row = {"name": "", "date": pd.Timestamp("2025-03-14"), "direction": direction, "rise": rise}
    row |= {"lower": 0.69 * middle, "forecast": middle, "upper": 1.43 * middle}
    return Narrator(measure, Period("day", 7), counts=counts).sentence(row)


def long(**series):
    wide = pd.DataFrame(series, WEEKS).rename_axis("date").reset_index()
    return wide.melt("date", var_name="location", value_name="observation")


@pytest.fixture(scope="module")
def hub():
    """Alabama grows, California is level and Texas falls."""
    rates = np.array([[40], [900], [4000]]) * np.exp(np.outer([0.06, 0, -0.06], np.arange(40)))
    states = dict(zip(["01", "06", "48"], np.random.default_rng(0).poisson(rates), strict=True))
    return long(**states, US=sum(states.values())).assign(target="wk inc rsv hosp")


def brief(table, **options):
    return forecast_table(table, settings={"horizon": 2}, **options)


def test_the_sentence_gives_direction_chance_figures_and_date():
    assert sentence() == (
        "Admissions are likely to rise (81% chance), to about 410 (280 to 590) by 14 March 2025."
    )
    assert sentence(direction="unclear", rise=0.6).endswith("above the latest value is 60%.")
    assert "(>99% chance)" in sentence(rise=1.0)
    assert "%" not in sentence(direction="unclear", rise=0.95)


def test_a_report_on_places_with_no_total_leads_with_their_sum(monkeypatch):
    monkeypatch.setattr("anfiskit.workflows.forecasts._REPORT_ORIGINS", (1, 1))
    counts = np.random.default_rng(0).poisson(200, (4, 40))
    table = long(**dict(zip("ABCD", counts, strict=True)))
    result = brief(table, report=True)
    lead = result.outlook.iloc[0]
    assert lead["latest"] == counts[:, -1].sum()
    assert lead["lower"] < 800 < lead["upper"] < 1000
    assert "together" in result.headline[0]
    assert " 4 series" in result.headline[2]
    pd.testing.assert_frame_equal(result.forecast, brief(table).forecast)
    assert with_sum(result.model.prepare(table), "cases per 100,000") is None


def test_a_backtest_names_its_places(hub):
    result = backtest_table(hub, settings={"horizon": 1}, origins=2, places=PLACES)
    assert "Alabama" in str(backtest_report(result))


def test_small_rates_keep_their_digits():
    assert "about 0.0123 (0.0085" in sentence("positivity", counts=False, middle=0.0123)
    assert "about 0.00000050 " in sentence(counts=False, middle=5e-7)


def test_flat_noise_is_seldom_said_to_move():
    noise = np.random.default_rng(0).poisson(50, (40, 40))
    table = long(**{f"s{k}": row for k, row in enumerate(noise)})
    outlook = forecast_table(table, settings={"horizon": 1}).outlook
    assert (outlook["direction"] != "unclear").sum() <= 4


def test_the_target_titles_the_report_and_places_are_named_and_ranked(hub):
    result = brief(hub, places=PLACES)
    assert result.title == "Forecast of weekly RSV hospital admissions"
    assert result.outlook["name"].tolist() == ["US", "Alabama", "California", "Texas"]
    alabama = result.outlook.iloc[1]
    assert alabama["rate"] == pytest.approx(alabama["forecast"])  # of 100,000 people
    assert set(result.forecast["series"]) == {"US", "01", "06", "48"}
    named = brief(hub.assign(location_name="State " + hub["location"]), title="RSV")
    assert (named.title, named.outlook["name"][1]) == ("RSV", "State 01")


@pytest.mark.parametrize(
    ("file", "column", "title", "subject"),
    [
        ("norway_flu.csv", "value", "Forecast: Norway influenza", "Reported influenza shows"),
        ("covid19-deaths.csv", "count", "Forecast: COVID-19 deaths", "COVID-19 deaths show"),
        ("flu_or_rsv.csv", "value", "Forecast: Influenza or RSV", "The value shows"),
        ("flu.csv", "New_cases", "Forecast of new cases", "New cases show"),
    ],
)
def test_a_files_name_speaks_for_a_column_that_does_not(tmp_path, file, column, title, subject):
    write_csv(pd.DataFrame({"date": WEEKS[:10], column: [50, 52] * 5}), tmp_path / file)
    result = forecast_table(read_table(tmp_path / file), settings={"horizon": 1})
    assert (result.title, result.headline[0][: len(subject)]) == (title, subject)


def test_a_national_rate_leads_though_it_is_not_the_largest():
    rates = long(National=np.full(40, 2.5), north=np.full(40, 4.5), south=np.full(40, 0.5))
    assert brief(rates).outlook["series"][0] == "National"


def test_the_us_does_not_lead_a_table_of_countries_with_larger_counts():
    counts = long(US=np.full(40, 12), China=np.full(40, 900), Peru=np.full(40, 3))
    assert brief(counts).outlook["series"][0] == "China"


def test_the_latest_value_is_the_reported_one_though_a_revision_is_expected():
    final = long(US=np.full(40, 1000))
    first = final.assign(observation=800, as_of=final["date"])
    revised = final.assign(as_of=final["date"] + pd.Timedelta(days=7))[:-1]
    result = brief(pd.concat([first, revised]))
    assert result.outlook["forecast"].item() > 900
    assert "latest reported value is 800" in result.headline[1]
    assert "down 20% on the week before" in result.headline[1]


def test_thresholds_have_the_forecasters_chances(hub):
    result = brief(hub, places=PLACES, threshold=["Alabama=600", "45/100k"])
    found = result.thresholds.set_index(["series", "level"])
    assert sorted(found.index) == [("01", 45), ("01", 600), ("06", 900), ("48", 405), ("US", 1350)]
    chances = result.model.probability(above=600).query("series == '01'")
    assert found.loc[("01", 600), "chance"] == chances["above_by"].iloc[-1]
    assert found.loc[("01", 45), ["passed", "chance"]].tolist() == [True, 1]
    assert "still being above 1,350 (45 per 100,000)" in result.headline[1]


@pytest.mark.parametrize(
    ("options", "keyword"),
    [
        ({"threshold": "high"}, "threshold"),
        ({"threshold": "Ohio=5"}, "threshold"),
        ({"threshold": "3/100k"}, "threshold"),
        ({"places": pd.DataFrame({"code": ["x"], "name": ["y"]})}, "places"),
    ],
)
def test_unusable_options_are_named(hub, options, keyword):
    with pytest.raises(InputError) as error:
        brief(hub, **options)
    assert error.value.notice.options[0].keyword == keyword


def test_the_previous_forecast_is_scored_and_compared(hub, tmp_path):
    earlier = brief(hub[hub["date"] < WEEKS[-1]]).forecast
    earlier.loc[earlier["series"] == "06", earlier.columns[4:]] /= 2
    write_csv(earlier, tmp_path / "last.csv")
    result = brief(hub, places=PLACES, previous=tmp_path / "last.csv")
    california = result.previous.set_index("series").loc["06"]
    assert california["reported"] == hub.query("location == '06'")["observation"].iloc[-1]
    assert california["was"] == pytest.approx(earlier.query("series == '06'")["forecast"].iloc[1])
    assert not california["held"]
    assert f"held for {result.previous['held'].sum():.0f} of 4 series" in result.headline[-1]
    assert "most for California (up)" in result.headline[-1]
    with pytest.raises(InputError) as error:
        brief(hub, previous=result.forecast)
    assert error.value.notice.options == [Option("previous")]


def test_every_series_is_in_the_report_in_its_own_format():
    sizes = {f"s{k}": 5000 if k else 0.3 for k in range(40)}
    noise = np.random.default_rng(0).normal(1, 0.02, 40)
    report = forecast_report(brief(long(**{name: size * noise for name, size in sizes.items()})))
    (table,) = next(each for each in report.sections if each.title == "Every series").blocks
    cells = {column.heading: column.cells for column in table.columns}
    assert cells["series"] == sorted(sizes)
    assert cells["latest"][:2] == [f"{0.3 * noise[-1]:.3f}", f"{5000 * noise[-1]:,.0f}"]
