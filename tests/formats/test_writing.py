import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from anfiskit.errors import InputError
from anfiskit.formats.tables import read_chunks, read_table
from anfiskit.formats.writing import write_csv


def csv_text(table):
    text = io.StringIO()
    write_csv(table, text)
    return text.getvalue()


def written(cell):
    text = csv_text(pd.DataFrame({cell: [cell], "n": [1]}))
    header, row = csv.reader(io.StringIO(text, newline=""))
    assert header[0] == row[0]
    return row[0]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n+A1"])
def test_a_formula_stays_text(cell):
    assert written(cell) == f"'{cell}"


@pytest.mark.parametrize(
    "cell", ["-2", "-1,5", "-1e-3", "+4", "-5%", "-", "a=b", "007", "a\r=1", 'a "b", c']
)
def test_numbers_and_other_text_are_unharmed(cell):
    assert written(cell) == cell


def test_what_is_written_is_read_back_and_guarded_only_once():
    frame = pd.DataFrame({"=sign": ["+ve", "-ve", "'t Zandt"], "n": [1, 2, 3]})
    text = csv_text(frame)
    assert read_table(text.encode()).to_dict("list") == frame.to_dict("list")
    assert csv_text(read_chunks(text.encode())) == text


def test_dates_are_iso_and_floats_keep_their_digits():
    frame = pd.DataFrame({"date": pd.to_datetime(["2021-01-31"] * 2), "x": [-1 / 3, np.nan]})
    assert csv_text(frame) == "date,x\n2021-01-31,-0.3333333333333333\n2021-01-31,\n"


def test_chunks_pass_through_as_typed(tmp_path):
    text = b'id,note,x\n007,NA,1.50\n1e5," a, b ",-0\n12345678901234567891,,None\n'
    write_csv(read_chunks(text), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == text


def test_a_pipe_gets_utf8_in_any_locale():
    pipe = io.TextIOWrapper(io.BytesIO(), "ascii")
    write_csv(pd.DataFrame({"a": ["é"]}), pipe)
    assert pipe.buffer.getvalue() == "a\né\n".encode()


def test_the_name_chooses_tabs_and_packing(tmp_path):
    chunk = pd.DataFrame({"a": [1], "b": ["é"]})
    write_csv([chunk, chunk], tmp_path / "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode() == "a\tb\n1\té\n1\té\n"
    with pytest.raises(InputError, match="written as CSV"):
        write_csv(chunk, tmp_path / "out.xlsx")


def test_a_fault_in_a_late_chunk_leaves_the_old_output(tmp_path):
    def chunks():
        yield pd.DataFrame({"a": [1]})
        raise InputError("a late fault")

    path = tmp_path / "out.csv"
    path.write_bytes(b"old")
    with pytest.raises(InputError, match="a late fault"):
        write_csv(chunks(), path)
    assert path.read_bytes() == b"old"
