import numpy as np
import pandas as pd
import polars as pl
import pytest

from anfiskit.errors import DataWarning, InputError
from anfiskit.formats.tables import read_table
from anfiskit.notices import Option
from anfiskit.workflows.preparation import prepare
from anfiskit.workflows.selection import Selection

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")


def csv(*lines):
    return read_table("\n".join(lines).encode())


def ward(n=24):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "Unnamed: 0": np.arange(n),
            "VisitID": rng.permutation(n) * 7,
            "admitted": pd.date_range("2021-03-01", periods=n).astype(str),
            "note": [f"seen by doctor {k} today" for k in range(n)],
            "onset": 20210301 + np.arange(n) % 9,
            "site": "north",
            "blank": np.nan,
            "age": rng.permutation(n) + 40,
            "uric acid": rng.integers(3, 9, n),
            "sex": ["f", "m"] * (n // 2),
            "died": [0, 0, 1] * (n // 3),
        }
    )


def test_identifiers_dates_free_text_and_constants_are_left_out_by_name():
    dataset = prepare(ward(), Selection("Died"))
    assert dataset.inputs == ["age", "uric acid", "sex"]
    assert set(dataset.left_out) == set(ward().columns[:7])
    assert all(name in dataset.choices[2] for name in dataset.left_out)
    assert dataset.choices[0].startswith("Classification")
    assert (dataset.cases.classes, dataset.cases.groups) == ((0, 1), None)


def test_the_user_chooses_columns_and_rows():
    chosen = Selection("age", inputs=["visitid,9"], categorical=["uric acid"], where=["sex=f"])
    dataset = prepare(ward(), chosen)
    assert dataset.inputs == ["VisitID", "uric acid"]
    assert (len(dataset.cases), dataset.cases.task) == (12, "regression")
    assert isinstance(dataset.cases.X["uric acid"][0], str)
    assert prepare(ward(), Selection("died", drop=["age", "sex"])).inputs == ["uric acid"]


def test_a_row_number_is_an_input_only_when_there_is_no_other():
    table = pd.DataFrame({"x": range(20), "y": np.arange(20) ** 2})
    assert prepare(table, Selection("y")).inputs == ["x"]


def test_rows_with_no_target_are_dropped_and_counted():
    with pytest.warns(DataWarning, match=r"Dropped 2 rows.* with no y: lines 3, 5"):
        dataset = prepare(csv("x,y", "1,2.5", "2,", "4,3.5", "7,NA", "9,1"), Selection("y"))
    assert dataset.cases.y.tolist() == [2.5, 3.5, 1]


def test_spellings_of_a_level_are_one_in_inputs_target_and_test():
    table = csv("sex,y", "Male,yes", "Male,yes", "male ,YES", "female,no")
    dataset = prepare(table, Selection("y"), csv("SEX,Y", "MALE,No", "Female,Yes"))
    assert dataset.cases.X["sex"].tolist() == ["Male"] * 3 + ["female"]
    assert (dataset.cases.classes, dataset.cases.positive_label) == (("no", "yes"), "yes")
    assert dataset.test[0]["sex"].tolist() == ["Male", "female"]
    assert dataset.test[1].tolist() == ["no", "yes"]


def test_numbers_and_words_can_mean_missing():
    table = csv("dose,brand,y", "0,9,1.5", "unknown,1,2", "3,2,3", "4.5,2,4", "5,1,-1")
    chosen = Selection("y", missing=["dose=0,Unknown", "brand=9", "y=-1"], categorical=["brand"])
    assert prepare(table, chosen).cases.X.isna().to_numpy().T.tolist() == [
        [1, 1, 0, 0],
        [1, 0, 0, 0],
    ]


def test_an_identifier_that_repeats_becomes_the_group_even_if_written_once():
    ids = [name if visit == 0 else None for name in range(1, 13) for visit in range(3)]
    table = pd.DataFrame({"patient": ids, "visit": [1, 2, 3] * 12, "y": np.arange(36) / 2})
    table["drug_id"], table["sample_id"] = np.arange(36) % 11, [*range(35), None]
    dataset = prepare(table, Selection("y", where=["visit>1"]))
    assert dataset.cases.groups.tolist() == [str(name) for name in range(1, 13) for _ in "ab"]
    assert "patient repeats" in dataset.choices[-1]
    assert len(set(prepare(table, Selection("y", drop=["patient"])).cases.groups)) == 12
    assert prepare(table, Selection("y", group="None")).cases.groups is None


def test_a_patient_of_the_training_table_is_not_tested():
    table = csv("who,x,y", "ann,1,1.5", "bob,2,2.5")
    dataset = prepare(table, Selection("y", group="who"), csv("who,x,y", "Bob,3,4", "eve,5,6"))
    assert dataset.test[1].tolist() == [6]
    assert "1 test row whose who" in dataset.notices[0]


def test_lags_go_by_date_within_each_series():
    days = [1, 2, 3, 5, 6, 7, 8]  # the 4th is absent
    sizes = {"a": 1, "b": 100}
    rows = [f"2021-03-0{day},{place},{day * sizes[place]}" for day in days for place in sizes]
    table = csv("date,place,cases", *reversed(rows))
    cases = prepare(table, Selection("cases", lags=[0, 1], ahead=2, group="place")).cases
    found = sorted(np.column_stack([cases.X[["cases_lag1", "cases_lag0"]], cases.y]).tolist())
    assert found == [[2, 3, 5], [5, 6, 8], [200, 300, 500], [500, 600, 800]]
    with pytest.raises(InputError, match=r"one value for each day.*group"):
        prepare(table, Selection("cases", lags=[0]))


def test_lags_count_steps_of_a_time_in_fractions():
    table = csv("t,y", "0.1,1", "0.2,2", "0.3,3", "0.5,5", "0.6,6")
    cases = prepare(table, Selection("y", lags=[0], time="t")).cases
    assert (cases.X["y_lag0"].tolist(), cases.y.tolist()) == ([1, 2, 5], [2, 3, 6])


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["x,y", "1,0", "2,1", "4,2/21/2020", "5,0"], {}, "mixes numbers and dates.*line 4"),
        (["x,y", "1,0", "2,2/21/2020", "4,1"], {"task": "classification"}, "numbers and dates"),
        (["x,y", "1,2021-03-01", "2,2021-03-02"], {}, "holds dates"),
        (["x,y", "1,1", "high,2", "3,3"], {}, "'high' .line 3(.|\n)*categorical"),
        (["x,y", "1,1", "2,2", "3,many"], {}, "'many' .line 4"),
        (["x,y", *(f"{k % 3},name{k}" for k in range(12))], {}, "Classes must repeat"),
        (["x,y", "1,7", "2,7"], {}, "y is 7 in every row"),
        (["x,y", "1,a", "2,b"], {"task": "regression"}, "target of numbers"),
        (["id,y", "1,1", "2,3"], {}, "No column is left.*id is an identifier"),
        (["x,y", "1,1", "2,3"], {"inputs": ["x,y"]}, "y is the target"),
        (["x,y", "2021-03-01,1", "2021-03-02,3"], {"inputs": ["x"]}, "date cannot be an input"),
        (["x,y", "1,1", "2,3"], {"missing": ["x"]}, "like glucose=0"),
        (["x,y", "1,1", "2,3"], {"ahead": 2}, "ahead needs lags"),
        (["x,y", "1,1", "2,3"], {"lags": [-1]}, "from 0 up"),
        (["x,y", "1,1", "2,3"], {"lags": [5]}, "No row is left"),
    ],
)
def test_what_cannot_be_learned_from_is_refused_with_its_cause(lines, options, message):
    with pytest.raises(InputError, match=message):
        prepare(csv(*lines), Selection("y", **options))


def test_spellings_of_yes_and_no_are_one_level_each_in_inputs_and_target():
    cells = ["Yes", "Yes", "Y", "TRUE", "No", "No", "n", "0"]
    table = pd.DataFrame({"smoker": [*cells[1:], "unsure"], "wind": list("NSEWNSEY"), "y": cells})
    dataset = prepare(table, Selection("y"))
    assert dataset.cases.balance() == {"No": 4, "Yes": 4}
    assert dataset.cases.X.nunique().to_dict() == {"smoker": 3, "wind": 5}
    assert "Y as Yes" in dataset.notices[1]


def test_a_wild_target_is_named_by_its_line_and_dropped_unless_it_is_kept():
    table = csv("x,stay", *(f"{k % 7},{k % 11}.5" for k in range(30)), "3,99999")
    dataset = prepare(table, Selection("stay"))
    assert "stay is otherwise from 0.5 to 10.5, so 99999 in line 32" in dataset.notices[0]
    assert dataset.notices[0].changes_answer
    assert dataset.index.tolist() == list(range(30))
    assert len(prepare(table, Selection("stay", keep_outliers=True)).cases) == 31


def test_a_heap_of_zeros_is_named_but_a_count_of_zero_is_not():
    steps = np.arange(90)
    table = pd.DataFrame({"glucose": (70 + steps) * (steps % 9 > 0), "visits": steps % 30})
    (notice,) = prepare(table.assign(y=steps % 2), Selection("y")).notices
    assert notice.options == [Option("missing", ["glucose=0"])]


def test_amounts_that_are_often_zero_are_not_named():
    steps = np.arange(90)
    table = pd.DataFrame(
        {"ash": (70 + steps) * (steps % 3 == 0), "dose": 9 + steps, "y": steps % 2}
    )
    table.loc[::4, "dose"] = 0
    assert not prepare(table, Selection("y")).notices


def test_a_spreadsheets_serial_dates_are_left_out_but_amounts_of_their_size_are_not():
    steps = np.arange(30)
    table = pd.DataFrame({"seen": 44206 + steps // 2, "pay": 31000 + 700 * steps, "y": steps % 2})
    assert prepare(table, Selection("y")).left_out == {"seen": "a date"}


def test_a_row_filter_is_told_first_and_rows_keep_their_labels():
    table = ward().set_axis([f"case {k}" for k in range(24)])
    dataset = prepare(table, Selection("died", where=["sex=m"]))
    assert dataset.notices[0] == "Kept 12 of 24 rows, where sex=m."
    assert dataset.index.equals(table.index[1::2])


def test_a_level_whose_rows_are_all_dropped_is_not_known():
    table = pl.DataFrame({"ward": [1, 2, 1, 2, 3], "y": [0.5, 1.5, 2.5, 1.0, None]})
    assert prepare(table, Selection("y", categorical=["ward"])).schema["ward"].levels == ("1", "2")


def test_too_many_inputs_are_refused_before_any_is_read():
    with pytest.raises(InputError, match="1,001 columns to learn from"):
        prepare(pd.DataFrame(np.eye(2, 1002)), Selection("0"))


def test_no_training_target_lies_after_the_first_test_row():
    selection = Selection("step", lags=[0], ahead=4)
    cases = prepare(pd.DataFrame({"step": np.arange(40.0)}), selection).cases
    for train, test in cases.folds():
        assert cases.y[train].max() == cases.X["step_lag0"][test].min()


def test_tongji_keeps_patients_whole_and_dates_out(data):
    table = read_table(data / "patients/time_series_375_prerpocess_en.xlsx")
    dataset = prepare(table, Selection("outcome"))
    cases = dataset.cases
    assert set(dataset.left_out) == {"PATIENT_ID", "RE_DATE", "Admission time", "Discharge time"}
    assert (len(cases), len(set(cases.groups)), len(set(cases.groups[cases.y == 1]))) == (
        6120,
        375,
        174,
    )
    assert not any(set(cases.groups[a]) & set(cases.groups[b]) for a, b in cases.folds())
