import shutil
import subprocess
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from strategies import lattice, modest_system, systems

from anfiskit import ANFISClassifier, ANFISRegressor, FuzzySystem, InputError, load, save
from anfiskit.errors import ExportWarning
from anfiskit.formats.fis_reading import read_fis
from anfiskit.formats.fis_writing import write_fis

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.NoRuleWarning")

DEMO = """\
[System]
Name='demo'
Type='sugeno'
Version=2.0
NumInputs=1
NumOutputs=1
NumRules=2
AndMethod='prod'
OrMethod='probor'
ImpMethod='prod'
AggMethod='sum'
DefuzzMethod='wtaver'

[Input1]
Name='x'
Range=[0 10]
NumMFs=1
MF1='high':'trimf',[0 10 20]

[Output1]
Name='y'
Range=[0 30]
NumMFs=2
MF1='line':'linear',[2 1]
MF2='flat':'constant',[4]

[Rules]
1, 1 (1) : 1
-1, 2 (0.5) : 1
"""


def with_catch_all(system):
    return FuzzySystem.from_text(f"{system}\nalways f is line and g is line with 0.01")


def as_codes(system, rows):
    """The rows as a .fis file takes them: integer levels as they are, others counted from 0."""
    columns = []
    for variable in system.inputs:
        column = np.asarray(rows[variable.name])
        if hasattr(variable, "levels") and not all(map(str.isdigit, variable.levels)):
            column = np.array([variable.levels.index(level) for level in column])
        columns.append(column.astype(float))
    return np.column_stack(columns)


def test_a_file_is_read_as_worked_by_hand_and_written_back():
    system = read_fis(DEMO)
    assert system.predict([5]) == pytest.approx((0.5 * 11 + 0.25 * 4) / 0.75)
    assert write_fis(system) == (DEMO, [])


@pytest.mark.parametrize(
    "changes",
    [
        {"\n": "\r\n", "=": " = ", "':'": "' : '", "[System]": "% Octave\n# too\n[System]"},
        {"AndMethod='prod'": "AndMethod='algebraic_product'", "'probor'": "'algebraic_sum'"},
        {"'probor'": "''", "-1, 2 (0.5) : 1": "# fuzzylite\n-1.000 , 2.000 (0.500) : 1"},
        {"NumMFs=2": "Enabled=1\nDefault=nan\nLockPrevious=0\nLockRange=0\nNumMFs=2"},
        {"[0 10 20]": "[0, 1e1, 20.0]", "sugeno": "Sugeno", "Version=2.0\n": ""},
        {"'demo'": "'demo' % its name", "NumRules=2": "NumRules=2  # so far"},
    ],
)
def test_dialects_mean_the_same(changes):
    text = DEMO
    for old, new in changes.items():
        text = text.replace(old, new)
    assert read_fis(text) == read_fis(DEMO)


@pytest.mark.parametrize("written", ["'tank #1'", "tank #1"])
def test_a_name_may_hold_a_comments_marker(written):
    assert read_fis(DEMO.replace("'demo'", written)).name == "tank #1"


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("'gaussmf',[2 4]", np.exp(-1 / 8)),
        ("'gbellmf',[2 3 4]", 1 / (1 + 0.5**6)),
        ("'sigmf',[2 4]", 1 / (1 + np.exp(-2))),
        ("'gauss2mf',[1 2 4 3]", np.exp(-1 / 8)),
        ("'trapmf',[-Inf -Inf 4 8]", 0.75),
        ("'trapmf',[-Inf -Inf 5 5]", 1),
        ("'trapmf',[4 8 Inf Inf]", 0.25),
    ],
)
def test_parameters_come_in_matlabs_order(term, expected):
    system = read_fis(DEMO.replace("'trimf',[0 10 20]", term))
    assert system.memberships([5])["x"] == pytest.approx(expected)


def test_names_may_repeat_or_be_empty():
    system = read_fis(DEMO.replace("'x'", "''").replace("'flat'", "'line'"))
    assert system.inputs[0].name == "input1"
    assert [term.name for term in system.outputs[0].terms] == ["line", "line_2"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[4]", "[4 5]", "line 25: the constant term flat needs 1 number, not 2"),
        ("[2 1]", "[2]", "line 24: the linear term line needs 2 numbers, not 1"),
        ("[0 10 20]", "[10 0 20]", "line 18: .*high.*ascend"),
        ("sugeno", "tsukamoto", "Tsukamoto system, which is another kind of model"),
        ("sugeno", "mamdani", "line 24: line is a linear"),
        ("[0 10 20]", "[0 10 20 1]", "line 18: .*takes 3 numbers"),
        ("[0 10 20]", "[0 10 exit(1)]", "line 18: expected numbers"),
        ("Version=2.0", "TypeReductionMethod='karnikmendel'", "Type-2"),
        ("trimf", "cosinemf", "line 18: high is a cosinemf"),
        ("'constant',[4]", "'function',[exit(1)]", "line 25: flat is a function"),
        ("wtaver", "centroid", "line 12: DefuzzMethod='centroid'"),
        ("-1, 2", "-1.2, 2", "line 29: .*hedge"),
        ("-1, 2", "-1, -2", "y is negated"),
        ("-1, 2", "2, 2", "line 29: x has no term 2"),
        ("-1, 2", "-1 1, 2", "line 29: expected 1 term number"),
        ("(0.5)", "(5)", "line 29: a weight"),
        ("-1, 2 (0.5) : 1\n", "", "NumRules is 2, but 1 follow"),
        ("NumMFs=2", "NumMFs=1", "line 23: NumMFs is 1, but 2 follow"),
        ("NumMFs=2", "LockPrevious=1\nNumMFs=2", "LockPrevious=1"),
        ("NumRules=2", "NumRules=1e9", "limit of 100,000"),
        ("NumInputs=1", "NumInputs=1e9", "limit of 5,000"),
        ("[Rules]", "[Input2]\n[Rules]", "Input2] is not among"),
    ],
)
def test_a_fault_or_a_foreign_feature_is_refused_by_name(old, new, message):
    with pytest.raises(InputError, match=message):
        read_fis(DEMO.replace(old, new))


def test_a_foreign_operator_is_refused_where_a_rule_uses_it():
    text, _ = write_fis(replace(modest_system(0, categories=False), antecedents=[[1, 1]] * 4))
    with pytest.raises(InputError, match="einstein_product"):
        read_fis(text.replace("AndMethod='", "AndMethod='einstein_product"))


@given(systems(st.text("ab_ 1%#\u00e9", min_size=1, max_size=3), plain=True))
def test_whatever_the_format_holds_survives_the_round_trip(system):
    assume(all(v.range[0] < v.range[1] for v in (*system.inputs, *system.outputs)))
    text, notices = write_fis(system)
    assert (read_fis(text), notices) == (system, [])


def test_names_that_the_format_cannot_hold_are_changed_with_a_notice():
    system = FuzzySystem.from_text(str(read_fis(DEMO)).replace("high", '"it\'s 1:2\\n"'))
    text, (notice,) = write_fis(system)
    assert read_fis(text).inputs[0].terms[0].name == "it_s 1_2_"
    assert "it_s 1_2_" in notice


@pytest.mark.parametrize("seed", range(12))
def test_categories_export_as_codes_with_the_same_answers(seed):
    system = with_catch_all(modest_system(seed, uses_or=False))
    rows = lattice(system, step=2.5)
    text, notices = write_fis(system)
    exported = read_fis(text).predict(as_codes(system, rows))
    np.testing.assert_allclose(exported, system.predict(rows), rtol=1e-9, atol=1e-12)
    assert "u is an integer code: p = 0, q = 1, r = 2." in notices[0]


def test_an_export_says_what_it_leaves_out(tmp_path):
    system = FuzzySystem.from_text(
        "use logistic link\ninput x in [0, 1] limits [-1, 2] missing 0.5 missing when [9]\n"
        "output p in [0, 1]\n line = 1 + 2 * x + 9 * (x is missing)\nalways p is line (inferred)"
    )
    with pytest.warns(ExportWarning) as caught:
        save(system, tmp_path / "m.fis")
    said = " ".join(str(warning.message) for warning in caught)
    for part in ("limits of x", "missing values in x", "9 in x", "log-odds", "1 inferred rule"):
        assert part in said
    assert load(tmp_path / "m.fis").predict([-1, 2]) == pytest.approx([-1, 5])


def test_what_would_change_an_answer_is_refused_by_name():
    with pytest.raises(InputError, match=r"'or' .* the category [uv]"):
        write_fis(replace(modest_system(0), uses_or=[True] * 4))


def test_rules_that_no_complete_row_fires_are_refused_by_name():
    text = "input ward in {a, b}\noutput y in [0, 1]\n one = 1\nif ward is missing then y is one"
    with pytest.raises(InputError, match="rows with no missing value"):
        write_fis(FuzzySystem.from_text(text))


def test_old_files_may_pad_parameters_repeat_a_key_and_use_pi():
    old = DEMO.replace("[0 10 20]", "[-pi/4 2*pi 40/2 0]").replace("MF2=", "MF1=")
    system = read_fis(old)
    assert system.inputs[0].terms[0].parameters == (-np.pi / 4, 2 * np.pi, 20)
    assert system.outputs == read_fis(DEMO).outputs


def test_every_published_file_loads_and_survives_the_round_trip(data):
    paths = sorted(data.glob("*fis/**/*.fis"))
    assert len(paths) == 35
    refused = {"hedges": "line 37: -2.3 has a hedge", "aleexiisscv": "write NumRules=42"}
    for path in paths:
        if path.stem in refused:
            with pytest.raises(InputError, match=refused[path.stem]):
                load(path)
        else:
            system = load(path)
            assert read_fis(write_fis(system)[0]) == FuzzySystem.from_text(str(system)) == system
    tips = load(data / "fis" / "tipper.fis").predict([[2, 1], [4, 5], [7, 8]])
    assert tips.round(4).tolist() == [7.0169, 14.4585, 20.3414]


def test_answers_match_those_that_matlab_recorded(data):
    folder = data / "fis" / "matlab_evalfis"
    rows = pd.read_csv(folder / "Input_939.csv.gz").to_numpy()[:, 1:]
    recorded = pd.read_csv(folder / "Output_939.csv.gz", header=None).to_numpy()[:, :3]
    answers = load(folder / "Fuzzy_3fac_939.fis").predict(rows, no_rule="midpoint")
    np.testing.assert_allclose(answers, recorded, rtol=0, atol=2e-15)


def learned_models():
    """A default regressor and classifier, each with rows and its scores for them."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.uniform(-2, 2, (300, 3)), columns=["dose", "body mass", "age"])
    X["ward"] = random.choice(["north", "south", "east"], len(X))
    y = np.sin(2 * X["dose"]) + X["age"] * (X["ward"] == "south") + random.normal(0, 0.2, len(X))
    X.loc[280:, "age"] = np.nan
    regressor, classifier = ANFISRegressor().fit(X, y), ANFISClassifier().fit(X, y > 0)
    log_odds = np.diff(np.log(classifier.predict_proba(X[:6])))
    return [(regressor, X[:6], regressor.predict(X[:6])), (classifier, X[:6], log_odds)]


def test_octave_reads_our_files_and_gives_our_answers(tmp_path):
    if not shutil.which("octave-cli"):
        pytest.skip("needs Octave and its toolkit: apt install octave-fuzzy-logic-toolkit")
    cases = learned_models()
    for seed in range(10):
        system = modest_system(seed, categories=seed < 2, uses_or=seed >= 2)
        # Octave clips this shape where MATLAB takes its absolute value, and needs a rule to fire.
        text = str(system).replace("sigmoid_difference", "sigmoid_product")
        system = with_catch_all(text.replace("flat", '"very flat"'))
        rows = pd.DataFrame(lattice(system)).sample(4, random_state=seed)
        cases.append((system, rows, system.predict(rows)))

    script = [
        "try; pkg load fuzzy-logic-toolkit; catch; exit(77); end",
        "function y = probor(x); y = algebraic_sum(x); end",  # it lacks MATLAB's name for this
    ]
    for n, (model, rows, _) in enumerate(cases):
        with warnings.catch_warnings(action="ignore", category=ExportWarning):
            save(model, tmp_path / f"{n}.fis")
        np.savetxt(tmp_path / f"{n}.in", as_codes(getattr(model, "system_", model), rows))
        script.append(
            f"y = evalfis(load('{n}.in'), readfis('{n}.fis')); save -ascii -double {n}.out y"
        )
    command = ["octave-cli", "--no-init-file", "--no-history", "--eval", "\n".join(script)]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    if run.returncode == 77:
        pytest.skip("needs Octave's toolkit: apt install octave-fuzzy-logic-toolkit")
    assert run.returncode == 0, run.stderr
    for n, (_, _, ours) in enumerate(cases):
        theirs = np.loadtxt(tmp_path / f"{n}.out").reshape(ours.shape)
        np.testing.assert_allclose(theirs, ours, rtol=1e-9, atol=1e-12, err_msg=f"{n}.fis")
