import html
import re
import subprocess
import sys
import warnings
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest
from drawn import FEVER, fitted, forecasted, patients

from anfiskit import ANFISRegressor, FuzzySystem, plots, race, read_table, reports
from anfiskit.datasets import covid_risk
from anfiskit.notices import Notice
from anfiskit.reports import Bullets, Chart, Code, Report, Section, Table
from anfiskit.workflows.comparing import compare_table
from anfiskit.workflows.fitting import fit_table
from anfiskit.workflows.selection import Selection
from anfiskit.workflows.summary import summarize


def words(report):
    """What a terminal shows, on one line."""
    return " ".join(str(report).split())


def without_charts(report):
    sections = [
        replace(section, blocks=[block for block in section.blocks if not isinstance(block, Chart)])
        for section in report.sections
    ]
    return replace(report, sections=sections)


@cache
def fit_page():
    return reports.fit_report(fitted()).html(command="anfiskit fit '<a>.csv'")


def test_a_table_lines_up_numbers_and_writes_dates():
    frame = pd.DataFrame(
        {"date": pd.to_datetime(["2024-03-04"] * 3), "beds": [1200.5, np.nan, 1.0], "full": 0.25}
    )
    table = Table(frame, "Wards.", formats={"full": "{:.0%}"}, most=2)
    assert [column.cells for column in table.columns] == [
        ["4 Mar 2024"] * 2,
        ["1,200", ""],
        ["25%"] * 2,
    ]
    assert table.footnote == "The first 2 of 3 rows. Wards."


def test_every_block_keeps_text_as_text():
    text = "<i>[red]x[/red]\x1b[2J"
    blocks = [text, Bullets([text]), Code(text), Table(pd.DataFrame({text: [text]}), text)]
    report = Report(text, [text], [Section(text, blocks)], text)
    assert str(report).count("<i>[red]x[/red] [2J") == 8
    page = report.html(command=text)
    assert "<i>" not in page
    assert page.count("&lt;i&gt;[red]") == 12


def test_a_terminal_leaves_out_charts_and_sections_for_the_page():
    sections = [Section("A", [Chart(pytest.fail)]), Section("B", ["b"], page_only=True)]
    assert words(Report("T", ["Yes."], [*sections, Section("C", ["c"])])) == "Yes. C c"


def test_a_terminal_report_imports_no_matplotlib():
    script = (
        "import sys; from anfiskit import FuzzySystem, reports;"
        "print(reports.model_report(FuzzySystem.from_text(sys.stdin.read())));"
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=str(FEVER), encoding="utf-8", capture_output=True
    )
    assert "if fever is not high then risk is low" in run.stdout
    assert run.returncode == 0, run.stderr


def test_a_wide_chart_is_drawn_again_for_a_phone():
    page = Report("T", (), [Section("S", [Chart(partial(plots.fits, [1, 2]))])]).html()
    assert re.findall(r'viewBox="0 0 (\d+)', page) == ["576", "280"]


def test_panels_side_by_side_are_stacked_for_a_phone():
    page = Report("T", (), [Section("S", [Chart(partial(plots.effects, FEVER))])]).html()
    assert re.findall(r'viewBox="0 0 (\d+)\S* (\d+)', page) == [("561", "144"), ("280", "288")]


def test_a_failed_page_leaves_the_old_file(tmp_path):
    (path := tmp_path / "report.html").write_text("old", encoding="utf-8")
    with pytest.raises(ZeroDivisionError):
        Report("T", (), [Section("S", [Chart(lambda: 1 / 0)])]).write(path)
    assert path.read_text(encoding="utf-8") == "old"


def test_a_page_is_self_contained_and_says_what_made_it():
    page = fit_page()
    assert not re.search(r"<script|<link|<img|https?:|@import|url\((?!#)|href=\"(?!#)", page)
    assert "default-src 'none'" in page
    assert "Made with anfiskit 0." in page
    assert "anfiskit fit '<a>.csv'" in html.unescape(page)
    assert {"&lt;script&gt;", "$x^$"} <= set(re.findall(r"<text[^>]*>(.*?)</text>", page))


def test_a_fit_opens_with_its_held_out_scores():
    found, opening = fitted().performance, reports.fit_report(fitted()).opening
    assert f"AUC of {found['auc'].value:.3f} ({found['auc'].lower:.3f} to" in opening[0]
    assert f"finds {found['sensitivity'].value:.0%} of those where [bold]died is yes" in opening[-2]
    assert opening[-1].startswith("It has 4 rules, and leans most on <script>")


def test_a_fit_that_loses_to_a_guess_says_so():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcy"))
    result = fit_table(
        noise, Selection("y"), settings={"partition": "grid", "alpha": 0, "max_iter": 0}, cv=2
    )
    assert "do not rely on it" in reports.fit_report(result).opening[0]
    assert "do not rely on it" not in words(reports.fit_report(fitted()))


def test_no_chart_on_patients_is_handed_a_value_for_each_row(monkeypatch):
    given = []
    for name in plots.__all__:
        monkeypatch.setattr(
            plots, name, lambda *args, **more: given.extend([*args, *more.values()])
        )
    for section in reports.fit_report(fitted()).sections:
        for chart in (block for block in section.blocks if isinstance(block, Chart)):
            chart.draw()
    assert len(given) > 8
    assert len(patients()) not in [len(value) for value in given if hasattr(value, "shape")]


def test_notices_name_lines_without_quoting_a_patients_cells():
    table = patients().assign(age="70", admitted="2020-03-17")
    table.loc[3, ["age", "admitted"]] = "Mrs O'Hara", "2020-13-45"
    with warnings.catch_warnings(action="ignore"):
        read = read_table(table.to_csv(index=False).encode())
        selection = Selection("[bold]died", inputs=["<script>"])
        result = fit_table(read, selection, settings={"n_rules": 1, "partition": "kmeans"}, cv=2)
    page = html.unescape(without_charts(reports.fit_report(result)).html())
    for cell in ("O'Hara", "2020-13-45", "2020-03-17"):
        assert cell in " ".join(result.notices)
        assert cell not in page
    assert page.count("line 5") == 2


def test_rules_come_by_support_and_a_rule_of_few_rows_keeps_their_outcome_back():
    rows = {"fever": [0] + [10] * 9, "age": [0] + [100] * 9}
    often, seldom, _ = reports.rule_list(FEVER, summarize(FEVER, rows, [0] + [1] * 9)).items
    assert often[:3] == (2, "if fever is high and age is old", "risk is high (0.9)")
    assert "the mean risk is 1 (predicted: 0.9)" in often.remark
    assert seldom.remark == "Carries 10% of the firing."


def test_a_long_formula_keeps_the_parts_that_matter_most():
    system = FuzzySystem.from_text(
        "input a in [0, 1]\ninput b in [0, 1]\ninput c in [0, 1000]\ninput d in [0, 1]\n"
        "output y in [0, 1]\n  rule1 = 1 + 0.5 * a + 2 * b + 0.01 * c - 3 * d\nalways y is rule1"
    )
    rules = reports.rule_list(system)
    assert re.findall("[a-d]", rules.items[0].consequent) == ["b", "c", "d"]
    assert "3 leading parts" in rules.caption


def test_a_forecast_opens_with_its_headline_and_lists_each_date():
    result = forecasted()
    report, last = reports.forecast_report(result), result.forecast.iloc[-1]
    assert words(report).startswith(" ".join(result.headline))
    assert re.search(rf"north \d+ \S+% {last['forecast']:.0f} {last['q0.025']:.0f}", words(report))
    assert re.findall("<h2>(.*)</h2>", report.html())[:5] == [
        "The forecast",
        "By concern",
        "How far to trust it",
        "What was done to the data",
        "Every forecast",
    ]


def test_a_forecast_without_a_backtest_says_that_it_is_untested():
    report = reports.forecast_report(replace(forecasted(), backtest=None))
    assert "intervals are untested" in without_charts(report).html()


def test_a_backtest_gives_its_verdict_and_scores():
    backtest = forecasted().backtest
    shown = words(reports.backtest_report(backtest))
    assert shown.startswith(backtest.verdict)
    assert f"ANFIS {backtest.relative_wis:.3f}" in shown
    assert "flat 1.000" in shown


def test_a_comparison_names_the_winner_and_any_leak():
    comparison = fitted().validation
    first, *_ = reports.compare_report(comparison).opening
    assert first.startswith(f"Of 3 models, {comparison.best.name} did best, with log loss")
    leak = Notice("On its own, fee nearly gives the target.", changes_answer=True)
    assert reports.compare_report(replace(comparison, notices=(leak,))).cautions == [leak]


def test_a_comparison_of_a_table_names_its_target_and_draws_the_leaderboard():
    result = compare_table(patients(), Selection("$x^$"), models=["ridge", "mean"], cv=2)
    report = reports.compare_report(result)
    assert report.title == "Models of $x^$, compared"
    assert {"ridge", "mean", "predicted $x^$"} <= set(re.findall(">([^<]*)</text>", report.html()))


def test_a_race_gives_its_verdict_and_draws_each_solver():
    table = patients(40)
    found = race(table[["<script>"]], table["$x^$"], ["pso"], runs=2, max_evals=50)
    report = reports.compare_report(found)
    assert report.opening == [found.verdict]
    assert report.html().count(">pso</text>") == 2


def test_an_audit_lists_its_findings():
    audit = covid_risk().check()
    assert all(finding in words(reports.audit_report(audit)) for finding in audit.findings)


def test_a_notebook_shows_the_start_of_a_report():
    shown = FEVER._repr_html_()
    assert re.findall("<h2>(.*)</h2>", shown) == ["The rules", "What the words mean"]
    assert "<html" not in shown
    assert "60% rule 2" in FEVER.explain([[8, 75]])._repr_html_()
    assert "relative WIS" in forecasted().backtest._repr_html_()
    assert "text/html" not in ANFISRegressor()._repr_mimebundle_()
    assert "The model has 4 rules" in fitted().model._repr_mimebundle_()["text/html"]
