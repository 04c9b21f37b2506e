import pytest

from anfiskit.errors import DataWarning, InputError
from anfiskit.formats.tables import read_table
from anfiskit.tables.columns.filters import filter_rows

TABLE = read_table(b"""date,age,place,fips,age>60
2021-03-01 09:00,30,"Korea, South",01,no
2021-03-02 18:00,60,Peru,02,no
2021-03-03 09:00,,Chad,10,
2021-03-04 09:00,75,Peru,01,yes
""")


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        (["AGE >= 60"], [1, 3]),
        (["age<60"], [0]),
        (["age=30.0,75"], [0, 3]),
        (["age="], [2]),
        (["age!="], [0, 1, 3]),
        (["place=korea, south"], [0]),
        (["place == 'Chad'"], [2]),
        (["place=peru,chad", "age>60"], [3]),
        (["place!=Peru"], [0, 2]),
        (["fips=01"], [0, 3]),
        (["age>60=yes"], [3]),
        (["date<=2021-03-02"], [0, 1]),
        (["date=2 Mar 2021"], [1]),
    ],
)
def test_conditions_keep_the_rows_that_meet_them(where, rows):
    assert filter_rows(TABLE, where).index.tolist() == rows


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("age", "no comparison"),
        ("aeg>3", "did you mean age"),
        ("place=Preu", "did you mean Peru"),
        ("age>old", "needs a number"),
        ("date>01/02/2021", "needs a date like"),
        ("age>100", "No row is left"),
    ],
)
def test_a_bad_condition_is_explained(condition, message):
    with pytest.raises(InputError, match=message):
        filter_rows(TABLE, [condition])


def test_leaving_out_a_mistyped_name_warns():
    with pytest.warns(DataWarning, match="did you mean Peru"):
        assert len(filter_rows(TABLE, ["place!=Preu"])) == 4
