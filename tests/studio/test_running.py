"""All that needs a running studio. It is one file, so that a parallel run starts only one."""

import json
import sqlite3
from contextlib import chdir, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from anfiskit import ANFISForecaster, FuzzySystem, load, read_table, save, validate
from anfiskit.datasets import covid_risk, simulate_patients
from anfiskit.studio.guard import MAX_FILE_BYTES
from anfiskit.wording import number, percent
from anfiskit.workflows import Selection, fit_table

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.AnfisWarning")

CASE = {"temperature": 98.5, "cough": 0.6, "breath": 0.3, "age": 55, "immunity": 0.3}


@pytest.fixture
def folder(tmp_path):
    """A working folder, as the user's own, for uploads and downloads."""
    with chdir(tmp_path):
        yield tmp_path


def written(table, path):
    table.to_csv(path, index=False)
    return path


def ward(n_rows=120, seed=0):
    """Simulated patients, whose risk rises with glucose and age."""
    rng = np.random.default_rng(seed)
    glucose, age = rng.integers(60, 200, n_rows), rng.integers(20, 90, n_rows)
    died = rng.logistic((glucose - 130) / 15 + (age - 55) / 15) > 0
    return pd.DataFrame({"glucose": glucose, "age": age, "died": np.where(died, "yes", "no")})


def places(n_days=45):
    """Simulated daily counts, with a column for each of three places."""
    counts = np.random.default_rng(0).poisson([[40, 90, 20]], (n_days, 3))
    table = pd.DataFrame(counts, columns=["India", "Namibia", "Peru"])
    return table.assign(date=pd.date_range("2024-01-01", periods=n_days))


def assert_the_script_writes(user, *files, place="main"):
    """Run the code that the page shows, beside the uploads, and compare its files."""
    kept = {file: file.read_bytes() for file in files}
    for file in files:
        file.unlink()
    exec(user.python(place), {})
    assert {file: file.read_bytes() for file in files} == kept


def test_a_forecast_from_file_to_download_survives_reload_back_and_a_wrong_column(user, folder):
    long = places().melt("date", var_name="Country", value_name="cases")
    file = written(long.assign(code=long["Country"].str[:2].str.upper()), folder / "who.csv")
    user.open(file)
    expect(user["#preview .primary"]).to_have_text("Forecast a series")
    user.follow("Forecast a series")
    user.tick("forecast_only", "India", "Namibia")
    user.tick("forecast_series", "Country")
    user.field("Steps ahead").fill("3")
    user.follow("Forecast", "main")
    user.turn_to("Rules")
    user.page.go_back()
    user.page.reload()
    expect(user["#forecast_only"]).to_have_text("India, Namibia")
    expect(user.field("Steps ahead")).to_have_value("3")
    saved = user.download("Forecast (.csv)", folder)

    two = long[long["Country"] != "Peru"]
    expected = ANFISForecaster(horizon=3).fit(two, time="date", value="cases", series="Country")
    numbers = ["horizon", "forecast", "q0.025", "q0.975"]
    np.testing.assert_allclose(pd.read_csv(saved)[numbers], expected.predict()[numbers], rtol=1e-9)
    others = (user.download(label, folder) for label in ("Model (.json)", "Report (.html)"))
    assert_the_script_writes(user, saved, *others)

    user.field("Date column").select_option("cases")
    user.follow("Forecast", "main")
    expect(user["#forecast_time_field .fault"]).to_contain_text("cases")
    user.field("Date column").select_option("")
    user.tick("forecast_value", "date")
    user.follow("Forecast", "main")
    expect(user["#forecast_value_field .fault"]).to_contain_text("date")
    expect(user[".results a"]).to_have_text(["who-forecast"])


def test_each_fit_is_kept_under_its_own_name_and_the_latest_is_used(user, folder):
    user.open(written(ward(), folder / "ward.csv"))
    user.follow("Predict a column")
    with user.page.expect_event("load"):
        user.control("Fit a model").dblclick()
    user.follow("Explore the rules")
    expect(user["#dials label"]).to_have_text(["glucose", "age"])
    user.turn_to("Fit")
    user.tick("fit_drop", "age")
    user.follow("Fit a model")
    expect(user[".results a"]).to_have_text(["ward-fit-2", "ward-fit"])

    names = []
    user.page.on("download", note := lambda download: names.append(download.suggested_filename))
    for label in ("Predictions (.csv)", "Report (.html)", "Model (.json)"):
        user.press(label)
    while len(names) < 3:
        user.page.wait_for_event("download")
    user.page.remove_listener("download", note)
    assert sorted(names) == [
        "ward-fit-2-predictions.csv",
        "ward-fit-2-report.html",
        "ward-fit-2.json",
    ]

    user.turn_to("Rules")
    expect(user["#heading h1"]).to_have_text("ward-fit-2")
    expect(user["#dials label"]).to_have_text(["glucose"])
    user["#rule_text"].fill(f"# Seen on Monday.\n{user['#rule_text'].input_value()}")
    user.turn_to("Score")
    expect(user["#model_picker :checked"]).to_have_text("ward-fit-2")
    user.follow("Score", "main")
    expect(user["#result > .notices"]).to_contain_text("trained on")
    scored = pd.read_csv(user.download("Predictions (.csv)", folder))
    model = fit_table(ward(), Selection("died", drop=["age"])).model
    assert list(scored["prediction"]) == list(model.predict(ward()[["glucose"]]))


def test_a_word_is_made_missing_and_the_fit_outlasts_a_refusal_and_a_comparison(user, folder):
    table = ward(50).astype({"glucose": object})
    table.loc[3, "glucose"] = word = "pending"
    user.open(written(table, folder / "ward.csv"))
    user.follow(f"Treat “{word}” as missing")
    expect(user["#preview .notices"]).to_have_count(0)
    user.follow("Predict a column")
    user.follow("Fit a model")
    scored = pd.read_csv(user.download("Predictions (.csv)", folder))
    model = load(user.download("Model (.json)", folder))
    assert scored["glucose"][3] == word
    gap = pd.DataFrame({"glucose": [np.nan], "age": table["age"][3]})
    assert scored["probability_yes"][3] == pytest.approx(model.predict_proba(gap)[0, 1])

    user.unfold("More options")
    for typed in ("a few", "0"):
        user.field("Number of rules").fill(typed)
        user.press("Fit a model")
        expect(user["#fit_n_rules_field .fault"]).to_contain_text("“Number of rules”")
        expect(user["#fit_n_rules_field .fault"]).to_contain_text(typed)
        expect(user.field("Number of rules")).to_be_focused()
        expect(user[".results a"]).to_have_text(["ward-fit"])

    user.field("Number of rules").fill("2")
    user.follow("Compare models")
    expect(user[".results a"]).to_have_text(["ward-comparison", "ward-fit"])
    board = pd.read_csv(user.download("Leaderboard (.csv)", folder))
    expect(user["#result table"].first.locator("td:first-child")).to_have_text(list(board["model"]))
    assert user.download("Report (.html)", folder).name == "ward-comparison-report.html"


def test_a_renamed_column_is_matched_and_cells_come_back_as_typed(user, folder):
    save(model := fit_table(ward(), Selection("died")).model, folder / "risk.json")
    (folder / "new.csv").write_text("seen,sugar,age\n30/01/2024,150,61\n31/01/2024,,7e1\n")
    user.open(folder / "risk.json")
    user.open(folder / "new.csv")
    user.follow("Score with a model")
    user.press("Score", "main")
    expect(user["#score_input\\%3Aglucose_field .fault"]).to_contain_text(
        "no column named “glucose”"
    )
    user.field("glucose").select_option("sugar")
    user.follow("Score", "main")
    saved = user.download("Predictions (.csv)", folder)

    first, second = saved.read_text().splitlines()[1:]
    assert first.startswith("30/01/2024,150,61,")
    assert second.startswith("31/01/2024,,7e1,")
    expected = model.predict_proba(pd.DataFrame({"glucose": [150, np.nan], "age": [61, 70]}))
    np.testing.assert_allclose(pd.read_csv(saved)["probability_yes"], expected[:, 1])
    assert_the_script_writes(user, saved)


def test_from_the_risk_rules_to_a_moved_slider_and_an_edited_rule(user, folder):
    user.open_risk_rules()
    for name, value in CASE.items():
        user.slider(name).fill(str(value))
    before = number(covid_risk().predict(CASE)[0])
    expect(user["#answer b"]).to_have_text(before)
    expect(user["#figure"]).to_contain_text(f"risk: {before}")

    text = user["#rule_text"].input_value().rstrip()
    user["#rule_text"].fill(faulty := f"{text}\nif age is hihg then risk is low")
    expect(user[".fault"]).to_contain_text(f"line {len(text.splitlines()) + 1}")
    user.page.reload()
    expect(user["#answer b"]).to_have_text(before)
    saved = user.download("Rule text (.rules)", folder)
    assert saved.read_text() == faulty
    user.open(saved)
    expect(user["#rule_text"]).to_have_value(faulty)
    expect(user[".fault"]).to_contain_text("did you mean high?")

    text += "\nif age is high then risk is low  # it's ''' \\ mended"
    user["#rule_text"].fill(text)
    edited = FuzzySystem.from_text(text)
    for name, value in CASE.items():
        user.slider(name).fill(str(value))
    assert number(edited.predict(CASE)[0]) != before
    expect(user["#answer b"]).to_have_text(number(edited.predict(CASE)[0]))
    expect(user[".findings li"]).to_have_text(str(edited.check()).splitlines())
    saved = user.download("Rule text (.rules)", folder)
    assert saved.read_text() == text
    assert_the_script_writes(user, saved, user.download("Model (.json)", folder))

    user.follow("Fill the gaps")
    expect(user["#heading"]).to_contain_text(f"{edited.complete().n_rules} rules")
    assert user["#rule_text"].input_value().startswith("# NOT FOR CLINICAL USE")
    user.page.go_back()
    expect(user["#rule_text"]).to_have_value(text)


def test_tuned_rules_are_the_ones_that_the_rules_screen_then_gives(user, folder):
    file = written(simulate_patients(60), folder / "patients.csv")
    user.open(file)
    user.open_risk_rules()
    user.field("Class that matters").select_option("mild")
    user.follow("Tune the rules")
    user.turn_to("Rules")
    saved = user.download("Rule text (.rules)", folder)

    selection = Selection("outcome", positive="mild")
    assert saved.name == "covid_risk-tuned.rules"
    assert load(saved) == fit_table(read_table(file), selection, start=covid_risk()).system


def test_an_expert_starts_from_a_table_or_a_blank_page_and_a_lost_connection_loses_nothing(
    user, folder
):
    user.open(written(ward(), folder / "ward.csv"))
    user.turn_to("Rules")
    user.follow("The columns of ward.csv")
    expect(user["#dials label"]).to_have_text(["glucose", "age"])
    user.unfold("Start new rules from…")
    user.follow("Blank page")

    user.page.context.set_offline(True)
    text = "input x in [0, 1]\noutput y in [0, 9]\n  seven = 7\nalways y is seven"
    user["#rule_text"].fill(text)
    expect(user["#offline"]).to_be_visible()
    user.page.context.set_offline(False)
    expect(user["#answer b"]).to_have_text("7")
    expect(user["#offline"]).to_be_hidden()
    user.page.reload()
    expect(user["#rule_text"]).to_have_value(text)
    user.faults[:] = [fault for fault in user.faults if "DISCONNECTED" not in str(fault)]


def test_markup_in_names_stays_text_on_every_screen(user, folder):
    script, maths, image = "<script>", "$x^$", "<img src=x>"
    x = np.random.default_rng(0).uniform(size=(60, 2))
    table = pd.DataFrame({script: x[:, 0], maths: x[:, 1], "ward": [image, "b"] * 30})
    table["<i>y"] = x[:, 0] + x[:, 1] + (table["ward"] == image)
    user.open(written(table, folder / "it's <i> #1?.csv"))
    markup = user["main script, main img, main i"]
    expect(user["#preview th"]).to_have_text(list(table))
    expect(markup).to_have_count(0)
    user.follow("Predict a column")
    user.follow("Fit a model")
    expect(user["#fit_inputs_field [role=group] label"]).to_have_text(list(table))
    expect(user["#result h1"]).to_contain_text("<i>y")
    assert load(user.download("Model (.json)", folder)).n_features_in_ == 3
    expect(markup).to_have_count(0)
    user.follow("Explore the rules")
    expect(user["#dials label"]).to_have_text([script, maths, "ward"])
    user.field("Surface").check()
    user.field("Across").select_option(maths)
    user.field("Against").select_option(script)
    expect(user["#figure"]).to_contain_text(maths)
    expect(user["#figure"]).to_contain_text(script)
    expect(markup).to_have_count(0)
    user.turn_to("Score")
    user.follow("Score", "main")
    expect(markup).to_have_count(0)


def test_a_refused_file_changes_nothing_and_a_reread_keeps_the_forms(user, scratch, folder):
    user.open(written(ward(), folder / "good.csv"))
    user.follow("Predict a column")
    user.tick("fit_drop", "age")
    user.turn_to("Workspace")
    (folder / "empty.csv").touch()
    (folder / "bad.json").write_text("{}")
    with (folder / "huge.csv").open("wb") as huge:
        huge.truncate(MAX_FILE_BYTES + 1)
    for name, cause in {
        "empty.csv": "empty",
        "bad.json": "Cannot load",
        "huge.csv": "200 MB",
    }.items():
        user.upload(folder / name)
        expect(user[".status.error"].filter(has_text=name)).to_contain_text(cause)
        user.press("Close")
    user.unfold("How the file is read")
    user.field("Line of the column names").fill("1")
    user.follow("Read it again")
    expect(user["#preview h1"]).to_have_text("good.csv")
    expect(user.field("Line of the column names")).to_have_value("1")
    user.turn_to("Fit")
    expect(user["#fit_drop"]).to_have_text("age")
    assert [path for path in scratch.rglob("*") if path.is_file()] == []


def test_from_a_monotone_fit_to_a_threshold_and_an_export(user, folder):
    user.open(written(ward(200), folder / "ward.csv"))
    user.follow("Predict a column")
    user.unfold("Inputs with a known direction")
    user.tick("fit_rising", "glucose", "age")
    user.follow("Fit a model")
    model = load(user.download("Model (.json)", folder))
    assert model.monotone == {"glucose": 1, "age": 1}
    user.follow("Explore the rules")
    user.slider("glucose").fill("190")
    expect(user["#figure"]).to_contain_text("glucose is 190")
    user.field("Curves").check()
    expect(user["#figure"]).to_contain_text("effect on log-odds")

    new = ward(150, seed=1)
    user.open(written(new, folder / "new.csv"))
    user.follow("Score with a model")
    user.follow("Score", "main")
    user.slider("Flag from a risk of").fill("0.2")
    flagged = model.predict_proba(new[["glucose", "age"]])[:, 1] >= 0.2
    shares = flagged.mean(), flagged[new["died"] == "yes"].mean()
    for k, share in enumerate(shares):
        expect(user["#decision dd"].nth(k)).to_have_text(percent(share))
    mark = "mark => parseFloat(getComputedStyle(mark, '::after').left) / mark.offsetWidth"
    validation = validate(model, new, new["died"])
    top = validation.decision_curve["threshold"].max()
    assert user["#decision .mark"].evaluate(mark) == pytest.approx(0.2 / top, abs=0.01)
    user.follow("Score at this threshold")
    files = [user.download(label, folder) for label in ("Predictions (.csv)", "Measures (.csv)")]
    decisions = list(np.where(flagged, "yes", "no"))
    assert list(pd.read_csv(files[0])["prediction"]) == decisions
    auc = pd.read_csv(files[1]).set_index("measure")["value"]["auc"]
    assert auc == pytest.approx(validation["auc"].value)
    assert_the_script_writes(user, *files)

    query = user.download("SQL (.sql)", folder)
    with closing(sqlite3.connect(":memory:")) as database:
        new.to_sql("data", database)
        assert list(pd.read_sql(query.read_text(), database)["prediction"]) == decisions
    assert_the_script_writes(
        user, query, user.download("Workbook (.xlsx)", folder), place="#exports"
    )


def test_a_mamdani_set_is_drawn_and_messages_cover_nothing(user, address, folder):
    (folder / "tip.rules").write_text(
        "use centroid for outputs\ninput food in [0, 10]\n  good = ramp_up(0, 10)\n"
        "output tip in [0, 30]\n  fair = triangle(10, 15, 20)\nif food is good then tip is fair\n"
    )
    user.open(folder / "tip.rules")
    expect(user["#answer b"]).to_have_text("15")
    expect(user["#figure"]).to_contain_text("all rules together")

    for name in ("a.json", "b.json", "c.json"):
        user.page.request.post(f"{address}/data/upload/{name}", data="{}")
    expect(user["#status .error"]).to_have_count(3)
    user.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    last, messages = (user[part].bounding_box() for part in ("#files", "#status"))
    assert last["y"] + last["height"] <= messages["y"]


def test_a_hub_submission_with_names_a_threshold_and_a_ceiling(user, folder):
    days = pd.date_range("2024-01-06", periods=30, freq="7D")
    series = {"date": days, "location": "01", "value": np.linspace(40, 98, 30).round()}
    round_ = f"{days[-1] + pd.Timedelta(weeks=1):%Y-%m-%d}"
    ids = {"reference_date": [round_], "target": ["beds"], "horizon": [0, 1], "location": ["01"]}
    task = {
        "task_ids": {name: {"required": values, "optional": None} for name, values in ids.items()},
        "output_type": {"quantile": {"output_type_id": {"required": [0.5, 0.99]}, "value": {}}},
        "target_metadata": [
            {"target_id": "beds", "target_keys": {"target": "beds"}, "is_step_ahead": True}
        ],
    }
    tasks = {"round_id": "reference_date", "round_id_from_variable": True, "model_tasks": [task]}
    (folder / "tasks.json").write_text(json.dumps({"rounds": [tasks]}))
    (folder / "names.csv").write_text("location,name\n01,Northshire\n")
    for file in (folder / "names.csv", written(pd.DataFrame(series), folder / "beds.csv")):
        user.open(file)
    user.open(folder / "tasks.json")
    for fold in ("Thresholds and names", "Hub submission", "More options"):
        user.unfold(fold)
    user.field("Hub").select_option(label="tasks")
    user.field("Names of places").select_option(label="names.csv")
    user.field("Thresholds").fill("99")
    user.field("Ceiling").fill("100")
    user.follow("Forecast", "main")
    expect(user["#result header"]).to_contain_text("Northshire")
    expect(user["#result header"]).to_contain_text("passing 99")

    saved = user.download("Submission (.csv)", folder)
    rows = pd.read_csv(saved, dtype={"location": str})
    assert saved.name.startswith(round_)
    assert list(rows["location"]) == ["01"] * 4
    assert rows["value"].between(80, 100).all()
    assert_the_script_writes(user, saved)


def test_each_screens_job_is_done_by_keyboard_alone_on_a_dark_phone(user, folder):
    user.page.set_viewport_size({"width": 360, "height": 700})
    user.page.emulate_media(color_scheme="dark")
    keyboard = user.page.keyboard

    def tab_to(locator):
        element = locator.element_handle()
        for _ in range(80):
            if element.evaluate("element => element === document.activeElement"):
                return
            keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {locator}")

    def enter(label, within="main"):
        tab_to(user.control(label, within))
        with user.page.expect_event("load"):
            keyboard.press("Enter")
        assert user.page.evaluate("document.documentElement.scrollWidth") <= 360

    def tick(id_, choice):
        tab_to(user[f"#{id_}"])
        keyboard.press("Enter")
        tab_to(user[f"#{id_}_field"].get_by_role("checkbox", name=choice, exact=True))
        keyboard.press("Space")
        keyboard.press("Escape")

    enter("Patients (simulated) Predict")
    enter("Predict a column")
    tick("fit_inputs", "age")
    enter("Fit a model")
    enter("Explore the rules")
    before = user["#answer b"].text_content()
    tab_to(user.slider("age"))
    keyboard.press("End")
    expect(user["#answer b"]).not_to_have_text(before)
    enter("Score", "#menu")
    enter("Score")

    user.open(written(places(), folder / "places.csv"))
    enter("Forecast", "#menu")
    ticked = user["#forecast_value_field :checked"].evaluate_all("all => all.map(e => e.value)")
    for place in {"India", "Peru"} ^ set(ticked):
        tick("forecast_value", place)
    tab_to(user.field("Steps ahead"))
    keyboard.type("2 days")
    enter("Forecast")
    tab_to(user.control("Forecast (.csv)"))
    with user.page.expect_download() as started:
        keyboard.press("Enter")
    assert list(pd.read_csv(started.value.path())["series"]) == ["India", "India", "Peru", "Peru"]


def ask(address, path="/", method="GET", **headers):
    """Send only headers, and always to the test's own server, whatever they say."""
    place = urlsplit(address)
    headers = {name: value.format(port=place.port) for name, value in headers.items()}
    with closing(HTTPConnection(place.hostname, place.port, timeout=120)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse()


@pytest.mark.parametrize(
    ("headers", "is_served"),
    [
        ({}, True),
        ({"Origin": "http://127.0.0.1:{port}"}, True),
        ({"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, True),
        ({"Host": "other.invalid:{port}"}, False),
        ({"Host": "other.invalid:{port}", "Origin": "http://other.invalid:{port}"}, False),
        ({"Origin": "http://other.invalid"}, False),
        ({"Origin": "http://127.0.0.1:1"}, False),
        ({"Origin": "null"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, False),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, True),
    ],
)
def test_only_its_own_host_and_origin_are_served(address, headers, is_served):
    assert ask(address, **headers).status == (200 if is_served else 403)
    assert ask(address, "/data/status", "POST", **headers).status == (410 if is_served else 403)


def test_an_upload_is_refused_before_its_body_is_read(address):
    def status(**headers):
        return ask(address, "/data/upload/a.csv", "POST", **headers).status

    assert status(**{"Content-Length": str(MAX_FILE_BYTES + 1)}) == 413
    assert status(**{"Transfer-Encoding": "chunked"}) == 411
    assert status(**{"Content-Length": str(MAX_FILE_BYTES)}) == 410  # past the guard


def test_the_page_may_load_only_from_the_studio(address):
    policy = ask(address).headers["Content-Security-Policy"]
    directives = dict(part.strip().split(" ", 1) for part in policy.split(";"))
    assert directives["default-src"] == "'self'"
    assert "unsafe" not in directives["script-src"]
    assert directives["frame-ancestors"] == "'none'"


# Last, since a cancel starts a new worker, which takes seconds to warm up.
def test_jobs_queue_and_browsers_are_apart(user, folder):
    user.open(written(ward(30_000), folder / "large.csv"))
    user.follow("Predict a column")
    user.press("Compare models")
    user.press("Fit a model")
    expect(user[".working p"]).to_have_text(["Comparing…", "Fitting is waiting its turn."])
    user.open(written(ward(), folder / "meanwhile.csv"))
    expect(user[".working"]).to_have_count(2)

    stranger = build_opener(ProxyHandler({}))  # it has no cookie
    page = stranger.open(user.page.url).read().decode()
    assert "Start with a table" in page
    assert "meanwhile" not in page
    assert "Comparing" not in page
    for left in (1, 0):
        user.control("Cancel").last.click()
        expect(user[".working"]).to_have_count(left)
