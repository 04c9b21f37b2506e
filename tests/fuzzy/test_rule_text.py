import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from strategies import systems

from anfiskit import FuzzySystem, InputError, load, save
from anfiskit.errors import NoRuleWarning
from anfiskit.fuzzy import Column, LevelSet, parser
from anfiskit.fuzzy.text import antecedent_text, consequent_text, write_rules

read = FuzzySystem.from_text

HEAD = """\
input fever in [35, 42]
  low = ramp_down(36, 39)
input cough in [0, 1]
  low  = ramp_down(0, 1)
  high = ramp_up(0, 1)
output risk in [0, 1]
  low  = 0.1
  high = 0.9
"""
RULE = "if fever is not low and cough is high then risk is high"

EVERY_FIELD = """\
system "every field"
use min for and
use max for or
use sum for outputs
use logistic link

input age in [0, 100] limits [-100, 200] missing 52.5 missing when [-1, 999]
  young = trapezoid(0, 0, 20, 40)
  old   = gaussian(center=85, width=15)
input brand in {Moderna, Pfizer, "Sputnik V"} missing [0.25, 0.5, 0.25] missing when {unknown}
  mRNA = {Moderna, Pfizer}
output risk in [0, 1]
  low    = -2
  raised = 0.4 - 0.005 * age + 1e-07 * (brand is "Sputnik V") + 2 * (age is missing)
output cost in [0, 1]
  some = 3

if age is not old and brand is mRNA then risk is low and cost is some  # rule 1
if age is old or brand is not mRNA then risk is raised with 0.8  # rule 2
if either age is young then cost is some (inferred)  # rule 3
always risk is low with 0.001  # rule 4
never nothing  # rule 5"""


@given(systems())
def test_text_reads_back_as_the_same_system_whatever_the_names(system):
    assert read(str(system)) == system
    assert all(line.isprintable() for line in str(system).split("\n"))


def test_every_field_is_read_and_written():
    system = read(EVERY_FIELD)
    age, brand = system.inputs
    assert (system.name, system.link) == ("every field", "logistic")
    assert (system.and_method, system.or_method, system.output_method) == ("min", "max", "sum")
    assert (age.limits, age.missing, brand.missing) == ((-100, 200), 52.5, (0.25, 0.5, 0.25))
    assert (age.missing_codes, brand.missing_codes) == ((-1, 999), ("unknown",))
    raised = system.outputs[0].terms[1]
    assert raised.columns == (
        Column("age"),
        Column("brand", "Sputnik V"),
        Column("age", None, True),
    )
    assert (raised.intercept, raised.slopes) == (0.4, (-0.005, 1e-7, 2))
    assert system.antecedents.tolist() == [[-2, 1], [2, -1], [1, 0], [0, 0], [0, 0]]
    assert system.consequents.tolist() == [[1, 1], [2, 0], [0, 1], [1, 0], [0, 0]]
    assert system.weights.tolist() == [1, 0.8, 1, 0.001, 1]
    assert np.flatnonzero(system.uses_or).tolist() == [1, 2, 4]
    assert np.flatnonzero(system.inferred).tolist() == [2]
    assert str(system) == EVERY_FIELD


@pytest.mark.parametrize(
    "rule",
    [
        "IF Fever IS NOT Low AND Cough IS High THEN Risk IS High  # shouted",
        " % MATLAB's\nif cough is high and fever is not low, then risk is high.  // C's",
        "if fever is not low\n  # why\n  and cough is high then\n  risk is high\n  with weight 1",
        "1. If (fever is not low) and (cough is high) then (risk is high) (1)",
        "if \u201cfever\u201d is not 'low'\u00a0and\tcough is high then risk is high, with 1\r\n",
    ],
)
def test_a_rule_may_be_typed_in_many_ways(rule):
    assert read(HEAD + rule) == read(rule + "\n" + HEAD) == read(HEAD + RULE)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("Gaussian(WIDTH=2, center=36)", "gaussian(36, 2)"),
        ("gaussmf(2, 36)", "gaussian(36, 2)"),
        ("bell(\u221236, width=+2.,\n slope=.5e1,)", "bell(-36, 2, 5)"),
    ],
)
def test_a_shape_may_be_typed_in_many_ways(typed, plain):
    one, other = (HEAD.replace("ramp_down(36, 39)", shape) + RULE for shape in (typed, plain))
    assert read(one) == read(other)


def test_a_formula_is_any_sum_of_products():
    system = read(HEAD + "  mixed = -fever + cough*2 + -3\n + 0.5 \u00d7 2\n" + RULE)
    mixed = system.outputs[0].terms[2]
    assert (mixed.intercept, mixed.slopes) == (-2, (-1, 2))


@pytest.mark.parametrize(
    ("declared", "typed"),
    [("fi\u00e8vre", "FIE\u0300VRE"), ("\u092c\u0941\u0916\u093e\u0930",) * 2],
)
def test_names_with_accents_need_no_quotes(declared, typed):
    system = read(HEAD.replace("fever", declared) + RULE.replace("fever", typed))
    assert system.inputs[0].name == declared


def test_a_level_is_a_term_without_being_defined():
    system = read(HEAD + "input dose in {0, 1, Many}\nif dose is many then risk is low")
    assert system.inputs[2].terms == (LevelSet("Many", ("Many",)),)


def test_any_rule_may_spell_out_a_ramp_or_a_set_of_levels():
    head = f"use sum for outputs.\n{HEAD}input ward in {{a, b, c}}\n"
    system = read(head + "if fever rises from 37 to 41 and ward is in {a, c} then risk is high")
    assert system.predict({"fever": 38, "cough": 0, "ward": "c"}) == pytest.approx(0.9 / 4)
    assert read(str(system)) == system


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("if cough is hgih then risk is low", "hgih is not a term of cough: did you mean high"),
        ("if cuogh is high then risk is low", "cuogh is not an input: did you mean cough"),
        ("if cough is high then rsik is low", "did you mean risk"),
        ("if cough is high risk is low", "found 'risk'. Is 'then' left out"),
        ("if cough > 0.5 then risk is low", "Define a term"),
        ("if cough then risk is low", "each clause in full"),
        ("if cough = high then risk is low", "A rule says 'is'"),
        ("if cough is high then low", "name the output too"),
        ("else risk is low", "always risk is low with"),
        ("  mid = 40%", "10% as 0.1"),
        ("  mid: 0.4", "mid = 0.4"),
        ("input heart rate in [0, 200]", 'needs quotes: "heart rate"'),
        ("input age in 0-100", "Write a range as"),
        ("if dry cough is high then risk is low", "needs quotes"),
        ('if "cough is high then risk is low', "never closed"),
        ("if cough is low and cough is high then risk is low", "cough comes twice"),
        ("if either cough is low and fever is low then risk is low", "cannot mix"),
        ("if cough is low then risk is not low", "cannot have 'not'"),
        ("if cough is low then risk is low with 80", "from 0 to 1, not 80"),
        ("if cough is low then risk is low with 0,8", "Write 0.5"),
        ("if cough is low and", "the line ends"),
        ("  mid = 0,5", "Write 0.5"),
        ("  mid = 1e999", "finite"),
        ("  mid = fever * cough", "cannot multiply"),
        ("  mid = __import__('os')", "__import__ is not a shape"),
        ("  low = 0.2", "low is already a term of risk"),
        ("input fever in [0, 1]", "already an input"),
        ("input age", "Give its range"),
        ("input age in [100, 0]", "low to high"),
        ("input age in [0, 1,5]", "2 numbers"),
        ("input sex in {f, m} missing [30, 70]", "each from 0 to 1, not 30"),
        ("input age in [0 100]", "a comma before"),
        ("input band in {18-29, 30+}", "Quote a level"),
        ("input grade in {-1, 0, 1}", "Quote a level"),
        ("use 20 samples or so", "found 'or'"),
        ("if cough is low or high then risk is low", "each clause in full"),
        ("  mid = fever / 2", "Multiply instead"),
        ("inptu age in [0, 100]", "Did you mean input"),
        ("use minimum for and", "did you mean min for and"),
    ],
)
def test_a_fault_gives_its_line_and_the_way_out(line, message):
    with pytest.raises(InputError, match=f"^line 9: .*{message}"):
        read(f"{HEAD}{line}\n{RULE}")


def test_faults_are_reported_together_and_only_where_they_were_made():
    text = HEAD.replace("ramp_up", "rampup").replace("[35, 42]", "[35 42]")
    with pytest.raises(InputError) as caught:
        read(f"{text}{RULE}\nif cough is low\n and fever is lwo then risk is low")
    heading, *faults = str(caught.value).split("\n  ")
    assert heading == "3 faults:"
    assert [fault.split(":")[0] for fault in faults] == ["line 1", "line 5", "line 11"]
    assert "did you mean ramp_up" in faults[1]


def test_a_file_of_another_kind_is_given_up_early():
    with pytest.raises(InputError, match="stopped after 20 faults"):
        read("a,b,c\n" * 1000)


@pytest.mark.parametrize("limit", ["MAX_RULES", "MAX_INPUTS", "MAX_CELLS"])
def test_text_beyond_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(parser, limit, 1)
    with pytest.raises(InputError, match="beyond the limit of 1 "):
        read(f"{HEAD}{RULE}\n{RULE}")


def test_a_rounded_view_says_so():
    text = write_rules(read(EVERY_FIELD), digits=1)
    assert text.startswith("# Rounded to 1 significant digit")
    assert "missing 50 " in text


def test_rules_in_words():
    system = read(EVERY_FIELD.replace("some", "rule1"))
    assert antecedent_text(system, 1) == "age is old or brand is not mRNA"
    assert consequent_text(system, 2) == "log-odds of cost = 3"
    assert consequent_text(system, 3) == "log-odds of risk is low (-2)"


def test_a_point_between_two_terms_has_no_answer():
    system = read(
        "input x in [0, 10]\n low = triangle(0, 0, 5)\n high = triangle(5, 10, 10)\n"
        "output y in [0, 9]\n a = 1\n b = 7\nif x is low then y is a\nif x is high then y is b"
    )
    with pytest.warns(NoRuleWarning, match="1 of 3") as caught:
        np.testing.assert_allclose(system.predict([2, 5, 8]), [1, np.nan, 7])
    assert len(caught) == 1


@pytest.mark.parametrize(
    "condition", ["fever is not low and cough is high", "cough is high and fever is not low"]
)
def test_not_binds_to_its_own_clause_in_any_order(condition):
    system = read(f"use sum for outputs\n{HEAD}  one = 1\nif {condition} then risk is one")
    assert system.predict({"fever": 38, "cough": 0.25}) == pytest.approx(2 / 3 * 0.25)


def test_a_bare_missing_lets_an_input_be_absent_and_yes_has_many_spellings():
    system = read(
        f"input smoker in {{yes, no}} missing\n{HEAD.replace('42]', '42] missing')}{RULE}"
    )
    assert [variable.missing for variable in system.inputs] == [(0.5, 0.5), 38.5, None]
    smoker = read(f"input smoker in {{yes, no}}\n{HEAD}if smoker is yes then risk is high")
    grades = smoker.memberships({"smoker": ["Y", True, 0, "n"], "fever": 37, "cough": 0})
    assert grades["smoker"].ravel().tolist() == [1, 1, 0, 0]


COMMENTED = """\
# NOT FOR CLINICAL USE
#
#   From the ward's handbook.

input x in [0, 10]  # mmol/L
  # The handbook's limit
  low  = triangle(0, 1, 3)
  high = triangle(7, 9, 10)
output y in [0, 1]
  a = 0

# Agreed in May
if x is low then y is a  # rule 1  # weak evidence

# The end"""


def test_comments_keep_their_places_through_files_and_completing(tmp_path):
    system = read(COMMENTED)
    assert str(system) == COMMENTED
    assert system == read(re.sub("#.*", "", COMMENTED))
    save(system.complete(), tmp_path / "m.json")
    lines = str(load(tmp_path / "m.json")).splitlines()
    assert [line for line in COMMENTED.splitlines() if "#" in line and line not in lines] == []


def test_a_comment_whose_place_has_gone_moves_to_the_top():
    system = read(COMMENTED)
    renamed = replace(system, inputs=(replace(system.inputs[0], name="z"),))
    assert "# mmol/L\n# The handbook's limit\n\ninput z" in str(renamed)
