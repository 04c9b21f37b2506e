import pytest

from anfiskit import FuzzySystem, load, save


def test_what_show_prints_reads_back_as_the_same_system(run):
    for screen in (False, True):
        assert FuzzySystem.from_text(run("show risk.rules", screen=screen).out) == load(
            "risk.rules"
        )
    assert run("show risk.rules --digits 1").out.startswith("# Rounded")


def test_show_writes_a_report_that_names_its_command(run, folder):
    (folder / "one.rules").write_text(
        "input x in [0, 1]\n low = ramp_down(0, 1)\noutput y in [0, 1]\n a = 1\n"
        "if x is low then y is a\n",
        encoding="utf-8",
    )
    run("show one.rules --report one.html")
    page = (folder / "one.html").read_text(encoding="utf-8")
    assert "<svg" in page
    assert "anfiskit show one.rules --report one.html" in page


def test_check_finds_gaps_and_complete_fills_them(run):
    found = run("check risk.rules seven.csv --complete full.rules")
    assert found.code == 0
    assert "Gap: " in found.out
    assert "No answer for 7 of 7 rows" in found.out
    assert run("check risk.rules --strict").code == 1
    assert run("check full.rules --strict").code == 0
    assert run("predict full.rules seven.csv").table["prediction"].notna().all()


def test_convert_goes_round_all_three_formats(run):
    for line in ("risk.rules a.fis", "a.fis b.json", "b.json c.rules"):
        assert run(f"convert {line}").code == 0
    assert run("predict c.rules patients.csv").out == run("predict risk.rules patients.csv").out


def test_an_export_is_the_librarys_own_and_never_rebuilds_the_estimator(run, folder, monkeypatch):
    run("fit clinic.csv --target vaccinated --cv 2 --rules 2 --out m.json")
    save(load("m.json"), "expected.sql")
    monkeypatch.delattr("anfiskit.formats.models.load")
    assert run("convert m.json m.sql").code == 0
    assert (folder / "m.sql").read_bytes() == (folder / "expected.sql").read_bytes()


def test_convert_makes_a_sugeno_system_and_says_how_far_it_differs(run, folder):
    (folder / "m.rules").write_text(
        "input x in [0, 1]\n high = ramp_up(0, 1)\noutput y in [0, 10]\n large = ramp_up(0, 10)\n"
        "if x is high then y is large"
    )
    assert "largest difference found in y is 1.6" in run("convert m.rules s.fis --sugeno").err
    assert load("s.fis").predict([0.5]) == pytest.approx(6.7)
