"""Each public hub's own tasks.json and target data, through the command."""

import functools
import json
import shutil
from pathlib import Path

import hub_rules
import pandas as pd
import pytest

RSV = "hubs/rsv/time-series.parquet"
# The data, the hub, the round, further options, and then the targets and output types expected.
HUBS = {
    "flusight": ("flusight/revisions.csv.gz", "flusight", "2025-02-01", "--samples 100",
                 1, "quantile sample"),
    "rsv": (RSV, "hubs/rsv", "2026-01-10", "--samples 200", 2, "quantile sample"),
    "respicast": ("hubs/respicast/latest-ILI_incidence.csv.gz", "hubs/respicast", "2025-01-08", "",
                  1, "quantile median"),
    "metrocast": ("hubs/metrocast/latest-data.csv.gz", "hubs/metrocast", "2025-03-08", "",
                  1, "quantile"),
    "simple": ("hubs/example-simple/daily.csv", "hubs/example-simple", "2022-12-05", "",
               1, "quantile mean"),
    "complex": ("hubs/example-complex/time-series.csv.gz", "hubs/example-complex", "2023-01-07", "",
                2, "quantile mean median sample cdf"),
    "hopkins": ("panels/rsv_admissions.csv.gz", "hubs/hopkins-rsv", "2025-03-02",
                "--target 'inc hosp' --horizon 4", 1, "quantile sample"),
}  # fmt: skip
# The target, the origin and the options of the backtest that makes the same forecasts.
TWINS = {
    "simple": ("inc covid hosp", "2022-12-05", "--horizon 14"),
    "respicast": ("ILI incidence", "2024-12-29", ""),
    "rsv": ("wk inc rsv hosp", "2026-01-03", "--delay 4"),
    "hopkins": ("inc hosp", "2025-03-01", ""),
}
PLACES = ["01", "06", "AT", "BE", "el-paso", "austin"]


@pytest.fixture(scope="module")
def excerpt(data, tmp_path_factory):
    """Copy two places' rows of a hub's data, with every column as it was published."""
    folder = tmp_path_factory.mktemp("hubs")

    @functools.cache
    def copy(name):
        source = data / HUBS[name][0]
        if name == "rsv":
            path = folder / "rsv.parquet"
            pd.read_parquet(source, filters=[("location", "in", PLACES)]).to_parquet(path)
            return path
        rows = pd.read_csv(source, dtype=str, keep_default_na=False)
        places = rows.filter(["location", "series"]).iloc[:, 0]
        rows[places.isin(PLACES) | (name == "simple")].to_csv(folder / f"{name}.csv", index=False)
        return folder / f"{name}.csv"

    return copy


@pytest.fixture
def submit(run, data, excerpt):
    def submit(name, more=""):
        _, hub, date, options, *_ = HUBS[name]
        line = f"forecast {excerpt(name)} --tasks {data / hub}/tasks.json --reference-date {date}"
        return run(f"{line} {options} {more} --out {date}-team-ours.csv")

    return submit


@pytest.mark.parametrize("name", HUBS)
def test_a_submission_meets_its_hubs_rules_and_reads_back(run, submit, excerpt, data, name):
    _, hub, date, _, n_targets, kinds = HUBS[name]
    outcome = submit(name)
    assert outcome.code == 0, outcome.err
    rows = hub_rules.check(path := f"{date}-team-ours.csv", data / hub / "tasks.json")
    assert len({row["target"] for row in rows}) == n_targets
    assert {row["output_type"] for row in rows} == set(kinds.split())
    if name == "respicast":
        assert_dates_are_those_of_its_calendar(path, data / hub / "forecasting_weeks.csv.gz")
    if name in TWINS:
        assert_ties_with_its_own_model(run, excerpt(name), path, *TWINS[name])
    values = read_by_the_hubverse(path, data / hub / "tasks.json")["value"]
    assert values.to_pylist() == [float(row["value"]) for row in rows]


def assert_dates_are_those_of_its_calendar(path, calendar):
    keys = ["origin_date", "horizon", "target_end_date"]
    ours = pd.read_csv(path)[keys].drop_duplicates()
    assert len(ours) == len(ours.merge(pd.read_csv(calendar), on=keys)) == 6


def assert_ties_with_its_own_model(run, file, path, target, origin, more):
    line = f"backtest {file} --target '{target}' --origins {origin} {more} --rival {path}"
    scores = run(line).table
    overall = scores.query("series == 'all' and horizon == 'all'").set_index("model")
    assert overall.loc["team-ours", "wis"] == pytest.approx(overall.loc["ANFIS", "wis"], rel=1e-3)
    assert len(set(scores["horizon"])) == 1 + (14 if "--horizon 14" in more else 4)


def read_by_the_hubverse(path, tasks):
    hubdata = pytest.importorskip("hubdata")
    for folder in ("hub-config", "model-output/team-ours"):
        Path("hub", folder).mkdir(parents=True)
    shutil.copy(tasks, "hub/hub-config")
    shutil.copy(path, "hub/model-output/team-ours")
    admin = {"file_format": ["csv"], "model_output_dir": "model-output"}
    Path("hub/hub-config/admin.json").write_text(json.dumps(admin), encoding="utf-8")
    return hubdata.connect_hub(Path("hub").resolve()).get_dataset().to_table()


def test_a_round_uses_only_what_was_published_by_then_and_is_the_default_after_it(
    run, data, excerpt
):
    table = pd.read_parquet(excerpt("rsv")).query("location == '06'")
    table.to_parquet("all.parquet")
    table[table["as_of"].astype(str) <= "2026-01-07"].to_parquet("then.parquet")
    hub = f"--tasks {data}/hubs/rsv/tasks.json --target 'wk inc rsv hosp'"
    then = run(f"forecast then.parquet {hub}")
    assert then.out == run(f"forecast all.parquet {hub} --reference-date 2026-01-10").out
    assert set(then.table["horizon"]) == {-1, 0, 1, 2, 3}
    assert "wk inc rsv prop ed visits was not chosen" in then.err

    late = run(f"forecast then.parquet {hub} --reference-date 2026-01-17")
    assert set(late.table["reference_date"]) == {"2026-01-17"}
    assert late.table["target_end_date"].max() == "2026-02-07"
    assert "1 week earlier" in late.err.splitlines()[0]


@pytest.mark.parametrize(
    ("value", "target", "fault"),
    [
        (120, "prop ed visits", "at most 1"),
        (2.5, "prop ed visits", "at most 1"),
        (2.5, "hosp", "a count"),
    ],
)
def test_values_in_other_units_than_the_target_are_refused(run, data, value, target, fault):
    weeks = pd.date_range("2025-10-04", periods=14, freq="7D")
    pd.DataFrame({"date": weeks, "location": "06", "value": value}).to_csv("x.csv", index=False)
    done = run(f"forecast x.csv --tasks {data}/hubs/rsv/tasks.json --target 'wk inc rsv {target}'")
    assert (done.code, fault in done.err) == (2, True)


def test_values_are_never_labelled_as_another_target(run, data, excerpt):
    weeks = pd.date_range("2025-10-04", periods=14, freq="7D")
    pd.DataFrame({"date": weeks, "location": "06", "value": 0.01}).to_csv("x.csv", index=False)
    shares = "x.csv --series location"
    hub = f"--tasks {data}/hubs/rsv/tasks.json"
    assert "holds proportions" in run(f"forecast {shares} {hub} --target 'wk inc rsv hosp'").err
    assert "several targets" in run(f"forecast {shares} {hub}").err
    assert "--target" in run(f"forecast {shares} --hub").err
    flu = run(f"forecast {excerpt('rsv')} --tasks {data}/flusight/tasks.json")
    assert (flu.code, "not wk inc flu hosp" in flu.err) == (2, True)
    table = pd.read_parquet(excerpt("rsv")).query("target == 'wk inc rsv hosp'")
    table.to_parquet("flu.parquet")
    assert set(run("forecast flu.parquet --hub --horizon 1").table["target"]) == {"wk inc rsv hosp"}


@pytest.mark.parametrize(
    ("name", "more", "named"),
    [
        ("complex", "--samples 5", "100 samples, not 5"),
        ("complex", "--target 'wk flu hosp rate category'", "output type pmf"),
        ("metrocast", "--samples 5", "takes no samples"),
        ("metrocast", "--reference-date 2025-03-09", "Nearest: 2025-03-08"),
        ("metrocast", "--reference-date 2026-01-10", "too long before"),
        ("hopkins", "--horizon 2", "needs the horizon 3, 4"),
    ],
)
def test_what_a_hub_requires_and_we_cannot_give_is_named(submit, name, more, named):
    outcome = submit(name, more)
    assert (outcome.code, named in outcome.err) == (2, True), outcome.err
    assert not list(Path().glob("*team-ours.csv"))
