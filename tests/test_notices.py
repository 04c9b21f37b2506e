import ast
import pickle
import re
from pathlib import Path

import anfiskit
from anfiskit.cli.phrasing import as_flag
from anfiskit.errors import DataWarning, InputError
from anfiskit.notices import Notice, Option, Private, as_notice, by_weight, joined
from anfiskit.reports import Report
from anfiskit.reports.report import data_section

SOURCE = Path(anfiskit.__file__).parent
TOTALS = Notice(
    "{column} holds totals, as {cell} shows. If not, give {option}.",
    kind="totals",
    changes_answer=True,
    column="{cumulative=False}",
    cell=Private("'Ada' (line 3)", "line 3"),
    option=Option("cumulative", False),
)


def test_a_front_end_rewords_options_and_never_the_users_text():
    assert TOTALS.endswith("give cumulative=False.")
    assert TOTALS.worded(as_flag) == (
        "{cumulative=False} holds totals, as 'Ada' (line 3) shows. If not, give --no-cumulative."
    )


def test_facts_survive_errors_warnings_nesting_and_other_processes():
    for carrier in (InputError(TOTALS), DataWarning(TOTALS), InputError(joined(["{a}.", TOTALS]))):
        notice = as_notice(pickle.loads(pickle.dumps(carrier)))
        assert notice.options == [Option("cumulative", False)]
        assert notice.changes_answer
        assert notice.worded(as_flag).endswith("--no-cumulative.")


def test_what_changes_the_answer_comes_first_and_once():
    assert by_weight(["A gap.", TOTALS, "A gap.", "A zero."]) == [TOTALS, "A gap.", "A zero."]


def test_a_page_leads_with_what_changes_the_answer_and_quotes_no_cell():
    notices = ["A gap.", TOTALS]
    report = Report("Beds", ["Enough."], [data_section([], notices)], notices=notices)
    page = report.worded(as_flag).html()
    assert page.index("--no-cumulative") < page.index("Enough.") < page.index("A gap.")
    assert "Ada" not in page
    assert "Ada" not in report.html()


def test_no_template_is_an_f_string():
    # Braces in a user's column name would be taken for a fact.
    offenders = [
        f"{path.name}:{call.lineno}"
        for path in SOURCE.rglob("*.py")
        if path.name != "notices.py"
        for call in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(call, ast.Call)
        and re.fullmatch(r"Notice|\w+Error", getattr(call.func, "id", ""))
        and {word.arg for word in call.keywords} - {"kind", "changes_answer"}
        and any(isinstance(part, ast.JoinedStr) for arg in call.args for part in ast.walk(arg))
    ]
    assert offenders == []
