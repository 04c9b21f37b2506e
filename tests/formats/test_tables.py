import csv
import gzip
import io
import pickle
import zipfile
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anfiskit.errors import DataWarning, InputError
from anfiskit.formats.tables import read_chunks, read_table
from anfiskit.tables.columns.levels import factorize
from anfiskit.tables.reading import delimited, sources
from anfiskit.tables.reading.line_numbers import origin_of
from anfiskit.tables.reading.numbers import numbers

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.DataWarning")

HEADER = "date,place,cases,rate\n"
ROWS = "2021-01-13,São Paulo,1200,0.5\n2021-01-14,Zürich,7,-1.25\n2021-01-15,NA,0,3\n"
CLEAN = HEADER + ROWS
EXPECTED = {
    "date": list(pd.date_range("2021-01-13", periods=3)),
    "place": ["São Paulo", "Zürich", "NA"],
    "cases": [1200, 7, 0],
    "rate": [0.5, -1.25, 3.0],
}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, **options):
    return read_table(content.encode(), **options)


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_LETTERS", 64)


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("NA", '"NA"'),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1200", "1\u202f200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "typographic minus": CLEAN.replace("-1.25", "\u22121.25"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("ü", "u\u0308").replace("o P", "o\xa0P"),
    "title": "Cases by place, 2021\n\n" + CLEAN,
    "full title": "Weekly report,Health office,As of:,2021-02-01\n" + CLEAN,
    "full title of words": "Weekly report,Health office,Berlin,final\n" + CLEAN,
    "german total": EUROPEAN + "Gesamt;;1207;2,25\n",
    "any word for a total": CLEAN + "Yhteensä,,1207,2.25\n",
    "padded title": "Cases by place,,,\n,,,\n" + CLEAN,
    "export details": "Exported:,2021-02-01\n# Source: a ministry\n" + CLEAN,
    "group names": "Where,,What,\n" + CLEAN,
    "units": HEADER + ",,people,%\n" + ROWS,
    "no units": HEADER + ",,-,-\n" + ROWS,
    "separator line": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "separator at each end": CLEAN.replace("\n", ",\n"),
    "totals and notes": CLEAN + "Total,,1207,\nSource: a ministry\n",
    "repeated header": CLEAN.replace("2021-01-15", HEADER + "2021-01-15"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"a/b.csv": CLEAN, "README.txt": "Hello", "__MACOSX/._b.csv": ""}),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_file_as_people_save_it_gives_the_clean_table(content):
    table = read_table(content if isinstance(content, bytes) else content.encode())
    assert table.to_dict("list") == EXPECTED
    assert table.index.equals(pd.RangeIndex(3))


def test_a_path_a_file_and_standard_input_are_read_alike(tmp_path, monkeypatch):
    path = tmp_path / "cases.CSV"
    path.write_bytes(CLEAN.encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode()), "ascii"))
    for source in (path, str(path), "-", io.StringIO(CLEAN), io.BytesIO(CLEAN.encode())):
        table = read_table(source)
        assert table.to_dict("list") == EXPECTED
        assert table.attrs["notices"] == []


def test_rows_that_are_left_out_are_reported():
    with pytest.warns(DataWarning):
        table = read("A title\n" + CLEAN + "Total,,1207,\n", name="a.csv")
    assert table.attrs["notices"] == [
        "Left out line 1 above the data in a.csv.",
        "Left out line 6 of totals or notes below the data in a.csv.",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1,2.5\n-3,4\n",
        "   1.0e+00   2.5e+00\n  -3.0e+00   4.0e+00\n",
        "1 \t2.5 \n-3 \t4 \n",
        "% from MATLAB\n1 2.5\n-3 4\n",
    ],
)
def test_a_table_with_no_header_keeps_its_first_row(text):
    assert read(text).to_dict("list") == {"x1": [1, -3], "x2": [2.5, 4]}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("cases\n1\n2\n", ["cases"]),
        ("A title\n\nx,y\n1,2\n3,4\n", ["x", "y"]),
        ("# t x\n1 2\n3 4\n", ["t", "x"]),
        ("name,town\nAnn,Leeds\nBo,York\n", ["name", "town"]),
        ("country,2019,2020,2021\nPeru,5,6,9\nChad,1,2,4\n", ["country", "2019", "2020", "2021"]),
        (",age\n0,5\n1,7\n", ["x1", "age"]),
        ("a,a,,b\n1,2,3,4\n5,6,7,8\n", ["a", "a_2", "x3", "b"]),
        ("place,cases\nOhio,pending\nUtah,5\n", ["place", "cases"]),
        (",age,crp\n0,high,1\n1,50,2\n", ["x1", "age", "crp"]),
        (",name,town\n#1,Ann,Leeds\n#2,Bo,York\n", ["x1", "name", "town"]),
        ("name,sex,age\nAnn,F,30\nSum,M,41\n", ["name", "sex", "age"]),
        ("5,?,benign\n6,2,malignant\n", ["x1", "x2", "x3"]),
    ],
)
def test_the_header_is_found(text, names):
    table = read(text)
    assert (list(table.columns), len(table)) == (names, 2)


def test_options_overrule_what_is_found():
    assert list(read("10,20\n1,2\n", header=1).columns) == ["10", "20"]
    assert len(read("Ann,Leeds\nBo,York\n", header=0)) == 2
    assert read("a:b\n1:2\n", separator=":")["b"].tolist() == [2]
    assert read_table("a\nŁódź\n".encode("cp852"), encoding="cp852")["a"].tolist() == ["Łódź"]
    assert read("ward,n\n1.10,1\n1.1,2\n", text=["Ward"])["ward"].tolist() == ["1.10", "1.1"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("location", ["01", "02", "US"]),
        ("patient", ["007", "42", "1000"]),
        ("patient", ["12345678901234567891", "12345678901234567892", "5"]),
        ("country", ["NA", "None", "null"]),
        ("country", ["NA", "NA", "NA"]),
        ("sample_id", ["1e5", "1.10", "NA"]),
        ("answer", ["TRUE", "false", "True"]),
    ],
)
def test_identifiers_come_out_as_they_went_in(name, cells):
    text = f"{name},n\n" + "".join(f"{cell},1\n" for cell in cells)
    assert read(text)[name].tolist() == cells


def test_words_for_missing_are_missing_among_numbers():
    column = read("a,b\n1,x\nNA,x\nNone,x\nn/a,x\n,x\n2.5,x\n")["a"]
    np.testing.assert_array_equal(column, [1, np.nan, np.nan, np.nan, np.nan, 2.5])


def test_a_stray_word_is_kept_and_named_by_its_line():
    text = 'Title\n\nage,note\n30,"two\nlines"\n\n41,b\nforty,c\n52,d\n'
    with pytest.warns(DataWarning, match=r"'forty' \(line 8\)"):
        table = read(text)
    assert table["age"].tolist() == ["30", "41", "forty", "52"]
    with pytest.raises(InputError, match=r"'forty' \(line 8\)"):
        numbers(table[table["note"] != "b"]["age"])


def test_a_mark_that_could_be_either_is_not_guessed():
    text = "place;cases\nA;1.234\nB;987\n"
    with pytest.warns(DataWarning, match='decimal="comma"'):
        assert read(text)["cases"].tolist() == ["1.234", "987"]
    assert read(text, decimal="comma")["cases"].tolist() == [1234, 987]
    assert read(text, decimal=".")["cases"].tolist() == [1.234, 987]


def test_twelve_days_or_twelve_months_is_not_guessed():
    text = "date,n\n" + "".join(f"{part:02}/02/2021,1\n" for part in range(1, 13))
    with pytest.warns(DataWarning, match='date_format="dmy" or date_format="mdy"'):
        assert read(text)["date"].iloc[-1] == "12/02/2021"
    assert read(text, date_format="dmy")["date"].iloc[-1] == pd.Timestamp("2021-02-12")
    assert read(text, date_format="mdy")["date"].iloc[-1] == pd.Timestamp("2021-12-02")


def test_mixed_dates_are_named_by_line():
    with pytest.warns(DataWarning, match=r"'4/12/20' \(line 4\)"):
        read("date,n\n2020-04-10,1\n2020-04-11,2\n4/12/20,3\n")


def test_an_accent_far_down_a_file_sets_its_encoding():
    text = "place,n\n" + "Ohio,1\n" * 40_000 + "São Paulo,2\n"
    for encoding in ("utf-8", "cp1252"):
        assert read_table(text.encode(encoding))["place"].iloc[-1] == "São Paulo"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\n1,2\n3,4,5\n6,7\n8,9\n", "more cells .* line 3"),
        (b"rate\n1,5\n2,5\n", "more cells .* give separator"),
        (b'a,b\n1,x\n2,"open\n3,y\n', "line 3: a cell opens"),
        (b'a,b\n1,"open\n2,y\n3,"z"\n', "line 2: a cell opens"),
        (b"a," * 10_000 + b"a\n" + b"1," * 10_000 + b"1\n", "10,001 columns"),
        (gzip.compress(b"1,2\n" * 2**23, 4), "200 times its size"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (zipped(**{"a.csv": CLEAN, "b.csv": CLEAN}), "holds a.csv, b.csv"),
        (zipped(**{"xl/workbook.xml": "<"}), "not a readable workbook"),
        (b"PAR1 and nothing of use PAR1", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_clear_error(content, message):
    with pytest.raises(InputError, match=f"upload.*{message}"):
        read_table(content, name="upload")


def test_a_short_row_is_padded_with_a_notice():
    with pytest.warns(DataWarning, match="too few cells on line 3"):
        assert read("a,b,c\n1,2,3\n4,5\n6,7,8\n")["c"].isna().tolist() == [False, True, False]


def test_an_archive_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sources, "MAX_UNPACKED_BYTES", 1000)
    large = CLEAN.encode() * 20
    understated = gzip.compress(large) + gzip.compress(b"\n")
    for content in (gzip.compress(large), understated, zipped(**{"a.csv": large})):
        with pytest.raises(InputError, match="limit"):
            read_table(content)


def test_a_workbook_is_read_as_it_looks():
    book = openpyxl.Workbook()
    book.active.append(["About this workbook"])
    sheet = book.create_sheet("Visits")
    rows = [
        ["Visits in March"],
        [],
        ["patient", "seen", "crp", "pulse"],
        ["007", date(2021, 3, 1), 1.234, 60],
        [None, date(2021, 3, 2), 12.125, "#DIV/0!"],
        ["010", date(2021, 3, 2), 3, 70],
    ]
    for row in rows:
        sheet.append([None, *row])
    sheet.merge_cells("B1:E1")
    sheet.merge_cells("B4:B5")
    table = read_table(saved(book))
    assert table["patient"].tolist() == ["007", "007", "010"]
    assert table["seen"].dt.day.tolist() == [1, 2, 2]
    assert table["crp"].tolist() == [1.234, 12.125, 3]
    assert "fullest sheet, Visits" in table.attrs["notices"][0]
    assert "'#DIV/0!' (line 5)" in table.attrs["notices"][-1]
    with pytest.raises(InputError, match="did you mean Visits"):
        read_table(saved(book), sheet="visit")


def test_a_workbooks_percentages_are_read_as_they_are_shown():
    book = openpyxl.Workbook()
    for row in ["spo2", "rate", "mg"], [0.92, 0.57, 0.5], [1, 0.125, 2]:
        book.active.append(row)
    for column, shown in zip("ABC", ["0%", "0.0 %", '0" %"'], strict=True):
        for cell in book.active[column]:
            cell.number_format = shown
    typed = read("spo2,rate,mg\n92%,57%,0.5\n100%,12.5%,2\n")
    assert read_table(saved(book)).to_dict("list") == typed.to_dict("list")
    assert origin_of(typed).percent == ("spo2", "rate")


def test_a_binary_workbook_is_refused_by_name():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.bin", b"")
    with pytest.raises(InputError, match=r"\.xlsb.*Save it as \.xlsx"):
        read_table(file.getvalue())


def test_a_cell_at_a_sheets_far_end_is_named_and_harms_no_other_sheet():
    book = openpyxl.Workbook()
    for row in ["a", "b"], [1, 2], [3, 4]:
        book.active.append(row)
    book.create_sheet("Notes")["XFD1048576"] = "x"
    assert read_table(saved(book))["b"].tolist() == [2, 4]
    book.active["Z1048576"] = "x"
    with pytest.raises(InputError, match="stray cell at Z1048576"):
        read_table(saved(book))


@pytest.mark.parametrize("name", ["visits.ods", "visits.xls"])
def test_other_workbooks_are_read(name):
    table = read_table(Path(__file__).with_name("workbooks") / name)
    assert table[list(EXPECTED)].to_dict("list") == EXPECTED
    assert table["spo2"].tolist() == [92, 57, 100]


def test_a_cell_at_the_end_of_an_open_document_costs_no_memory():
    far = (
        '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/>'
        '</table:table-row><table:table-row><table:table-cell table:number-columns-repeated="999"/>'
        '<table:table-cell office:value-type="float" office:value="1"/></table:table-row>'
    )
    with zipfile.ZipFile(Path(__file__).with_name("workbooks") / "visits.ods") as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    parts["content.xml"] = parts["content.xml"].replace("</table:table>", far + "</table:table>")
    assert read_table(zipped(**parts))["cases"].dropna().tolist() == EXPECTED["cases"]


def test_an_origin_survives_pickling_and_does_not_hinder_parquet():
    table = read("Title\n\nage,n\n30,1\nforty,2\n52,3\n", name="a.csv")
    assert read_table(table.to_parquet()).equals(table)
    with pytest.raises(InputError, match=r"a.csv.*line 5") as caught:
        numbers(pickle.loads(pickle.dumps(table))["age"])
    assert "forty" not in caught.value.notice.worded(quoting=False)


def test_parquet_keeps_its_types_and_every_digit():
    frame = pd.DataFrame(EXPECTED).assign(id=pd.array([2**60 + 1, None, 3]))
    table = read_table(frame.set_axis([5, 9, 2]).to_parquet())
    assert table.drop(columns="id").to_dict("list") == EXPECTED
    assert table["id"].iloc[0] == 2**60 + 1


@pytest.mark.usefixtures("small_blocks")
def test_chunks_come_before_the_file_is_read_and_know_their_lines():
    text = "a;b\n" + "1,5;x\n" * 100 + "\n1.000;y\nodd;z\n"
    chunks = list(read_chunks(text.encode()))
    assert len(chunks) > 5
    assert pd.concat(chunks).index.tolist() == list(range(102))
    assert numbers(chunks[-1]["a"].iloc[:-1]).iloc[-1] == 1000
    with pytest.raises(InputError, match=r"'odd' \(line 104\)"):
        numbers(chunks[-1]["a"])
    assert len(next(read_chunks(text.encode() + b'"never closed'))) > 0


@given(
    st.lists(st.lists(st.text('a0 ,;"\n=é.', max_size=5), min_size=2, max_size=2), max_size=30),
    st.sampled_from(["\n", "\r\n"]),
)
def test_chunks_give_every_cell_back_as_typed(cells, line_end):
    rows = [[str(number), *row] for number, row in enumerate([["01", "NA"]] * 40 + cells)]
    file = io.StringIO()
    csv.writer(file, lineterminator=line_end).writerows([["n", "a", "b"], *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_LETTERS", 32)
        assert pd.concat(read_chunks(file.getvalue().encode())).to_numpy().tolist() == rows


@given(st.lists(st.tuples(st.integers(0, 90), st.sampled_from(list(b',;"\n\r 0.-/e\xff\0')))))
def test_a_damaged_file_gives_a_table_or_our_own_error(changes):
    content = bytearray(CLEAN.encode())
    for position, byte in changes:
        content[position] = byte
    with suppress(InputError):
        assert len(read_table(bytes(content))) > 0


def test_the_tongji_workbook_has_a_patient_on_every_row(data):
    table = read_table(data / "patients" / "time_series_375_prerpocess_en.xlsx")
    assert table.shape == (6120, 81)
    assert table.groupby("PATIENT_ID")["outcome"].first().agg(["size", "sum"]).tolist() == [
        375,
        174,
    ]
    assert table["PATIENT_ID"].notna().all()


def test_none_is_missing_throughout_the_israel_file(data):
    table = read_table(data / "patients" / "corona_tested_individuals_ver_006.english.csv.gz")
    assert table["cough"].dtype == np.float64
    assert factorize(table["gender"])[1] == ["female", "male"]


def test_a_header_that_may_be_under_a_full_row_of_title_is_named():
    text = "Audit,Ward 3,Draft\nage,pressure,outcome\n" + "61,120,died\n47,135,lived\n" * 3
    with pytest.warns(DataWarning, match="Line 2 .* If it names the columns, give header=2"):
        read(text)
    assert list(read(text, header=2)) == ["age", "pressure", "outcome"]
