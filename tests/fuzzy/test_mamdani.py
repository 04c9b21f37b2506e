import itertools
import shutil
import subprocess
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import reference

from anfiskit import FuzzySystem, load, save
from anfiskit.errors import InputError, NoRuleWarning
from anfiskit.formats.fis_reading import read_fis
from anfiskit.formats.fis_writing import write_fis
from anfiskit.fuzzy import Output, Term

METHODS = ["centroid", "bisector", "mom", "som", "lom"]
TIPPER = FuzzySystem.from_text("""
use min for and
use max for or
input service in [0, 10]
  poor      = gaussian(0, 1.5)
  good      = gaussian(5, 1.5)
  excellent = gaussian(10, 1.5)
input food in [0, 10]
  rancid    = trapezoid(0, 0, 1, 3)
  delicious = trapezoid(7, 9, 10, 10)
output tip in [0, 30]
  cheap    = triangle(0, 5, 10)
  average  = triangle(10, 15, 20)
  generous = triangle(20, 25, 30)
if service is poor or food is rancid then tip is cheap
if service is good then tip is average
if service is excellent or food is delicious then tip is generous
""")
GAPPED = """
input x in [0, 10]
  low  = ramp_down(1, 3)
  mid  = triangle(2, 5, 8)
  high = ramp_up(7, 9)
output y in [0, 100]
  large  = triangle(60, 80, 100)
  small  = triangle(0, 20, 40)
  medium = triangle(30, 50, 70)
if x is low then y is small
if x is high then y is large
"""


def random_system(seed, **methods):
    """Every shape on both sides, NOT and OR, weights, gaps, and two outputs."""
    shapes = tuple(Term(name, name, numbers) for name, (_, numbers) in reference.FORMULAS.items())
    base = reference.mixed_system(seed, and_method="min", or_method="max")
    return replace(
        base,
        outputs=(Output("y", (0, 10), shapes), Output("z", (-2, 7), shapes)),
        consequents=np.random.default_rng(seed).integers(-2, len(shapes) + 1, (base.n_rules, 2)),
        weights=base.weights / 4,
        **methods,
    )


def test_tipper_gives_the_answers_that_mathworks_prints():
    answers = TIPPER.predict([[2, 1], [4, 5], [7, 8]])
    assert answers.round(4).tolist() == [7.0169, 14.4585, 20.3414]
    assert TIPPER.compile()(np.array([2.0, 1.0])) == pytest.approx(answers[0], rel=1e-14)


@pytest.mark.parametrize("aggregation", ["max", "sum", "probor"])
@pytest.mark.parametrize("implication", ["min", "product"])
def test_every_method_agrees_with_plain_numpy(implication, aggregation):
    X = reference.mixed_rows(1, 70)
    X[:, 0] = X[:, 0].clip(0.5, 9.5)
    for seed, method in enumerate(METHODS):
        system = random_system(
            seed, output_method=method, implication=implication, aggregation=aggregation
        )
        system = replace(system, n_samples=101 + 7 * seed)
        ours = system.predict(reference.with_levels(X))
        np.testing.assert_allclose(ours, reference.mamdani(system, X), rtol=0, atol=1e-12)
        np.testing.assert_allclose(system.compile()(X[0]), ours[0], rtol=0, atol=1e-12)


def test_equal_plateaus_tie_although_their_strengths_were_rounded_differently():
    text = GAPPED.replace("ramp_down(1, 3)", "ramp_down(0, 0.6)").replace("(7, 9)", "(0.1, 0.5)")
    assert FuzzySystem.from_text("use mom for outputs" + text).predict([0.3]) == pytest.approx(50)


def test_a_set_with_no_area_has_no_answer_or_the_middle_of_the_range():
    system = FuzzySystem.from_text(GAPPED)
    with pytest.warns(NoRuleWarning):
        assert np.isnan(system.predict([5]))
    assert system.predict([5], no_rule="midpoint") == 50


def test_memory_does_not_grow_with_rows_times_samples():
    X = np.random.default_rng(0).uniform(0, 10, (50_000, 2))
    TIPPER.predict(X[:9])
    tracemalloc.start()
    TIPPER.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes


@pytest.mark.parametrize("suffix", ["json", "rules", "fis"])
def test_files_hold_every_method_and_negated_outputs(tmp_path, suffix):
    methods = {"implication": "product", "aggregation": "probor", "output_method": "lom"}
    system = replace(TIPPER, consequents=[[1], [-2], [0]], **methods)
    save(system, tmp_path / f"m.{suffix}")
    assert load(tmp_path / f"m.{suffix}") == system


def test_categories_go_to_a_fis_file_as_codes():
    text = (
        GAPPED + "input kind in {a, b, c}\n  outer = {a, c}\nif kind is outer then y is not large"
    )
    system = FuzzySystem.from_text(text)
    exported = read_fis(write_fis(system)[0]).predict([[2, 0], [2, 1], [5, 2]])
    assert exported == pytest.approx(system.predict({"x": [2, 2, 5], "kind": list("abc")}))


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("use average for outputs", "terms of y must all be numbers"),
        ("output z in [0, 1]\n flat = 1", "terms of z must all be shapes"),
        ("use logistic link", "cannot have a logistic link"),
        ("use 1 samples", "from 2 to 10,001 samples"),
    ],
)
def test_what_has_no_mamdani_meaning_is_refused(extra, message):
    with pytest.raises(InputError, match=message):
        FuzzySystem.from_text(GAPPED + extra)


def test_check_finds_gaps_and_empty_shapes_and_complete_goes_by_centroids():
    system = FuzzySystem.from_text(GAPPED)
    assert system.check().gaps[0].region == "3 <= x <= 7"
    completed = system.complete()
    assert completed.check().ok
    assert completed.predict([5]) == pytest.approx(50)
    outside = FuzzySystem.from_text(GAPPED.replace("(60, 80, 100)", "(100, 120, 140)"))
    assert outside.check().empty_terms == (("y", "large"),)


def test_a_rule_whose_shape_has_no_area_covers_nothing():
    rules = "if x is mid then y is medium"
    system = FuzzySystem.from_text(GAPPED.replace("(60, 80, 100)", "(100, 120, 140)") + rules)
    assert [gap.region for gap in system.check().gaps] == ["x >= 8"]
    assert system.check([5, 9]).unanswered_rows == (1,)
    assert system.complete().predict([9]) == pytest.approx(50)


def test_an_explanation_names_the_shapes_and_adds_up():
    explanation = TIPPER.explain([[2, 1], [7, 8]])
    assert (
        explanation.reasons(1)[0] == "88% rule 1: service is poor or food is rancid -> tip is cheap"
    )
    assert explanation.conclusions[0, :, 0] == pytest.approx([5, 15, 25], abs=0.01)
    assert explanation.contributions.sum(axis=(1, 2)) == pytest.approx(explanation.prediction)
    total = explanation.baseline + explanation.effects.sum(axis=1)
    assert total == pytest.approx(explanation.prediction)


def test_conversion_puts_constants_at_the_centroids_and_finds_the_largest_difference():
    sugeno, largest, output, at = TIPPER.to_sugeno()
    assert [t.intercept for t in sugeno.outputs[0].terms] == pytest.approx([5, 15, 25], abs=0.01)
    assert abs(sugeno.predict(at) - TIPPER.predict(at)) == pytest.approx(largest)
    grid = list(itertools.product(np.linspace(0, 10, 101), repeat=2))
    assert largest >= abs(sugeno.predict(grid) - TIPPER.predict(grid)).max() - 1e-3
    assert output == "tip"
    negated = replace(TIPPER, consequents=[[-1], [2], [3]]).to_sugeno().system
    assert negated.outputs[0].terms[negated.consequents[0, 0] - 1].name == "not cheap"


def test_octave_agrees_within_its_sampling(tmp_path):
    if not shutil.which("octave-cli"):
        pytest.skip("needs Octave and its toolkit: apt install octave-fuzzy-logic-toolkit")
    choices = [(m, "min", "max") for m in METHODS]
    choices += [("centroid", "product", "sum"), ("bisector", "min", "probor")]
    rows, systems = [[2, 1], [4, 5], [7, 8]], []
    script = [
        "try; pkg load fuzzy-logic-toolkit; catch; exit(77); end",
        "function y = probor(x); y = algebraic_sum(x); end",
    ]
    for n, (method, implication, aggregation) in enumerate(choices):
        methods = {"output_method": method, "implication": implication, "aggregation": aggregation}
        systems.append(replace(TIPPER, **methods))
        # Octave takes no vertical edge.
        text = write_fis(systems[-1])[0].replace("[0 0 1", "[-1 0 1").replace("10 10]", "10 11]")
        (tmp_path / f"{n}.fis").write_text(text)
        script.append(f"y = evalfis([2 1; 4 5; 7 8], readfis('{n}.fis')); save -ascii {n}.out y")
    command = ["octave-cli", "--no-init-file", "--no-history", "--eval", "\n".join(script)]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    if run.returncode == 77:
        pytest.skip("needs Octave's toolkit: apt install octave-fuzzy-logic-toolkit")
    assert run.returncode == 0, run.stderr
    for n, system in enumerate(systems):
        theirs = np.loadtxt(tmp_path / f"{n}.out")
        if system.output_method == "bisector":  # Octave gives the sample's number, from 1
            theirs = (theirs - 1) * 0.3
        np.testing.assert_allclose(system.predict(rows), theirs, atol=0.3, err_msg=str(choices[n]))
