import json

import numpy as np
import pandas as pd
import pytest

from anfiskit import InputError
from anfiskit.errors import DataWarning
from anfiskit.forecasting.scoring import HUB_LEVELS
from anfiskit.formats.forecasts import read_forecasts
from anfiskit.formats.hub import Hub
from anfiskit.formats.writing import write_csv
from anfiskit.workflows.series import SeriesChoice
from anfiskit.workflows.submissions import submit_table


def forecast(origin="2025-01-04", horizon=4, days=7, series=("01", "US")):
    rows = pd.MultiIndex.from_product([series, range(1, horizon + 1)], names=["series", "horizon"])
    rows = rows.to_frame(index=False).assign(origin=pd.Timestamp(origin))
    rows["date"] = rows["origin"] + pd.to_timedelta(days * rows["horizon"], unit="D")
    return rows.assign(**{f"q{level}": 200 * level + rows.index for level in HUB_LEVELS})


def tasks_file(tmp_path, **task_ids):
    """A hub that counts from the origin, and has other names and levels than FluSight."""
    task = {
        "task_ids": {
            "origin_date": {"required": None, "optional": ["2025-01-04"]},
            "horizon": {"required": [1, 2], "optional": None},
            "location": {"required": ["US"], "optional": ["01"]},
            "age_group": {"required": ["all"], "optional": ["65+"]},
        }
        | task_ids,
        "output_type": {
            "quantile": {"output_type_id": {"required": [0.5, 0.1]}, "value": {"type": "integer"}}
        },
        "target_metadata": [{"target_id": "rsv", "is_step_ahead": True, "time_unit": "week"}],
    }
    path = tmp_path / "tasks.json"
    rounds = [{"round_id": "origin_date", "model_tasks": [task]}]
    path.write_text(json.dumps({"rounds": rounds}), encoding="utf-8")
    return path


def test_a_submission_has_the_tasks_of_a_real_one(data, tmp_path):
    real = pd.read_csv(data / "flusight/2025-01-11-FluSight-ensemble.csv.gz", dtype=str)
    real = real.query("target == 'wk inc flu hosp' and output_type == 'quantile'")
    hub = Hub.read(data / "flusight/tasks.json")
    assert (hub.horizon, hub.levels) == (4, HUB_LEVELS)
    write_csv(hub.submission(forecast(series=real["location"].unique())), tmp_path / "ours.csv")
    ours = pd.read_csv(tmp_path / "ours.csv", dtype=str)
    assert set(ours) == set(real)
    keys = list(real.columns.drop("value"))
    assert sorted(ours[keys].to_numpy().tolist()) == sorted(real[keys].to_numpy().tolist())


def aged(ages):
    weeks = pd.date_range(end="2025-01-04", periods=20, freq="7D")
    keys = ["date", "location", "age_group"]
    rows = pd.MultiIndex.from_product([weeks, ["US", "1"], ages], names=keys).to_frame(index=False)
    return rows.assign(observation=rows["age_group"].map(ages) + rows.index % 7)


def test_each_age_group_that_the_data_hold_gets_its_own_forecast(tmp_path):
    hub = Hub.read(tasks_file(tmp_path, age_group={"optional": ["0-17", "18-64", "65+"]}))
    ages = {"0-17": 100, "65+": 1000}
    rows = submit_table(aged(ages), hub).table.query("output_type_id == '0.5'")
    medians = rows.groupby(["location", "age_group"])["value"].mean().round(-2)
    assert medians.unstack().to_dict("index") == {"01": ages, "US": ages}
    one = Hub.read(tasks_file(tmp_path, age_group={"required": ["65+"]}))
    with pytest.warns(DataWarning, match="does not list them: 1 / 0-17"):
        rows = submit_table(aged(ages), one, SeriesChoice(series="location")).table
    assert (set(rows["age_group"]), rows["value"].min() > 900) == ({"65+"}, True)
    with pytest.raises(InputError, match="each age_group"):
        submit_table(aged({"65+": 100}).drop(columns="age_group"), hub)


def test_a_round_with_no_date_column_is_dated_by_its_id(tmp_path):
    path = tasks_file(tmp_path)
    hub = json.loads(path.read_text(encoding="utf-8"))
    del hub["rounds"][0]["model_tasks"][0]["task_ids"]["origin_date"]
    hub["rounds"][0]["round_id"] = "2025-01-04"
    path.write_text(json.dumps(hub), encoding="utf-8")
    rows = Hub.read(path).submission(forecast(horizon=2))
    assert list(rows)[:3] == ["horizon", "location", "age_group"]


def test_an_optional_task_for_samples_alone_is_left_out_without_them(tmp_path):
    path = tasks_file(tmp_path)
    hub = json.loads(path.read_text(encoding="utf-8"))
    groups = hub["rounds"][0]["model_tasks"]
    groups.append(groups[0] | {"output_type": {"sample": {"value": {"type": "double"}}}})
    path.write_text(json.dumps(hub), encoding="utf-8")
    assert set(Hub.read(path).submission(forecast(horizon=2))["output_type"]) == {"quantile"}


def test_another_hub_gets_its_own_columns_and_horizons(tmp_path):
    hub = Hub.read(tasks_file(tmp_path))
    rows = hub.submission(forecast(horizon=hub.horizon))
    assert rows.iloc[0].to_dict() == {
        "origin_date": "2025-01-04",
        "horizon": 1,
        "location": "01",
        "age_group": "all",
        "output_type": "quantile",
        "output_type_id": "0.1",
        "value": 20,
    }


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (forecast(horizon=3), "horizon is one of 1, 2, not 3"),
        (forecast(horizon=1), "needs the horizon 2"),
        (forecast("2025-01-11", horizon=2), "run to 2025-01-11.*last round is 2025-01-04"),
        (forecast(horizon=2, series=["Alabama"]), "not Alabama"),
        (forecast(horizon=2, series=["01"]), "needs the location US"),
        (forecast(horizon=2, days=1), 'every="week"'),
        (forecast(horizon=2).drop(columns="q0.1"), r"needs q0\.1"),
    ],
)
def test_what_the_hub_would_refuse_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        Hub.read(tasks_file(tmp_path)).submission(rows)


def test_flusight_conventions_hold_without_a_tasks_file():
    with pytest.raises(InputError, match="Saturday"):
        Hub().submission(forecast("2025-01-05"))
    with pytest.raises(InputError, match="values from 0"):
        Hub().submission(forecast().assign(**{"q0.01": -1}))


def test_a_file_that_is_no_tasks_file_is_named(tmp_path):
    path = tasks_file(tmp_path, horizon=3)
    with pytest.raises(InputError, match=r"tasks\.json is not.*task_ids"):
        Hub.read(path)


def test_a_folder_of_submissions_reads_back_by_model(tmp_path):
    for model, origin in [("a-x", "2025-01-04"), ("a-x", "2025-01-11"), ("b-y", "2025-01-04")]:
        rows = Hub().submission(forecast(origin))
        (tmp_path / model).mkdir(exist_ok=True)
        write_csv(rows, tmp_path / model / f"{rows['reference_date'][0]}-{model}.csv")
    (tmp_path / "README.md").write_text("Not a forecast.", encoding="utf-8")
    rivals = read_forecasts(tmp_path)
    assert {name: len(rows) for name, rows in rivals.items()} == {"a-x": 16, "b-y": 8}
    written = forecast().drop(columns="horizon")
    pd.testing.assert_frame_equal(rivals["b-y"][written.columns], written, check_dtype=False)


def test_our_own_forecasts_and_other_hubs_read_back(tmp_path):
    written = forecast(horizon=2)
    write_csv(written, tmp_path / "ours.csv")
    write_csv(Hub.read(tasks_file(tmp_path)).submission(written), tmp_path / "rsv.csv")
    columns = ["series", "origin", "date", "q0.5"]
    for rows in read_forecasts([tmp_path / "ours.csv", tmp_path / "rsv.csv"]).values():
        pd.testing.assert_frame_equal(rows[columns], written[columns], check_dtype=False)


def test_the_wide_and_the_long_form_agree(data):
    names = ["ensemble.csv.gz", "2025-01-11-FluSight-ensemble.csv.gz"]
    rivals = read_forecasts(data / "flusight" / name for name in names)
    long, wide = rivals["FluSight-ensemble"], rivals["ensemble"]
    both = long.merge(wide, on=["series", "origin", "date"])
    assert len(both) == len(long) == 53 * 4
    np.testing.assert_allclose(both["q0.15_x"], both["q0.15_y"], atol=0.01)


def test_one_of_several_targets_must_be_named(tmp_path):
    both = [
        Hub(target=name).submission(forecast(horizon=n)) for name, n in [("flu", 1), ("rsv", 2)]
    ]
    write_csv(pd.concat(both), tmp_path / "m.csv")
    with pytest.raises(InputError, match="flu, rsv"):
        read_forecasts(tmp_path / "m.csv")
    assert len(read_forecasts(tmp_path / "m.csv", target="rsv")["m"]) == 4


def test_a_table_of_data_is_not_taken_for_forecasts(tmp_path):
    write_csv(forecast()[["series", "date"]], tmp_path / "cases.csv")
    with pytest.raises(InputError, match=r"cases\.csv is not a file of forecasts"):
        read_forecasts(tmp_path / "cases.csv")


def test_rows_hold_the_targets_key_and_not_its_name(tmp_path):
    path = tasks_file(tmp_path, target={"optional": ["inc rsv"]}, target_date={})
    keyed = '"rsv", "target_keys": {"target": "inc rsv"}'
    path.write_text(path.read_text(encoding="utf-8").replace('"rsv"', keyed), encoding="utf-8")
    row = Hub.read(path).submission(forecast(horizon=2)).iloc[0]
    assert (row["target"], row["target_date"]) == ("inc rsv", "2025-01-11")
