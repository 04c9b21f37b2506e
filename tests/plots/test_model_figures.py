from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawn import FEVER, line, texts

from anfiskit import FuzzySystem, InputError, plots
from anfiskit.datasets import covid_risk
from anfiskit.fuzzy import Term
from anfiskit.fuzzy.shape import Shape

BRANDS = FuzzySystem.from_text("""
input brand in {A, B, C} missing [0.2, 0.7, 0.1]
  mRNA = {B, C}
output y in [0, 1]
  no = 0
  yes = 1
if brand is mRNA then y is yes
if brand is not mRNA then y is no
""")


def test_terms_draws_each_membership_over_the_data():
    (ax,) = plots.terms(FEVER, "AGE", data=pd.DataFrame({"age": [10, 10, 90]})).axes
    x, y = line(ax, "old").get_data()
    np.testing.assert_allclose(y, x / 100)
    heights, edges, _ = ax.patches[0].get_data()
    assert (edges[0], edges[-1], heights[0] / heights[-1]) == (9.5, 94.5, 2)
    assert [text.get_text() for text in ax.texts] == ["young", "old"]


def test_terms_dashes_only_those_that_training_moved():
    fever, age = FEVER.inputs
    earlier = replace(age, terms=(age.terms[0], Term("old", "ramp_up", (0, 50))))
    (ax,) = plots.terms(FEVER, "age", before=replace(FEVER, inputs=(fever, earlier))).axes
    (dashed,) = [drawn for drawn in ax.lines if drawn.is_dashed()]
    np.testing.assert_allclose(dashed.get_ydata(), np.minimum(dashed.get_xdata() / 50, 1))
    assert dashed.get_color() == line(ax, "old").get_color()


def test_rule_viewer_gives_the_answer_and_the_shares_strongest_first():
    # By hand, the strengths are 0.2, 0.8 * 0.9 and 0.8 * 0.1.
    shown = texts(plots.rule_viewer(FEVER, {"fever": 8, "age": 90}, top=2))
    assert "risk: 0.676" in shown
    assert [text for text in shown if text.startswith("rule")] == ["rule 2", "rule 1"]
    assert [text for text in shown if text.endswith("%")] == ["72%", "20%"]
    assert "not high" in shown
    assert "The 2 leading rules of 3, with 92% of the firing." in shown


def viewer_heights(figure):
    """The heights along each cell's outline, and along each cell's filled part."""
    for shapes in figure.axes[0].collections[:2]:
        x, y = shapes.get_paths()[0].vertices.T
        yield np.split(-y, np.flatnonzero(np.isnan(x)) + 1)[:-1]


def test_rule_viewer_fills_each_term_to_its_membership():
    outlines, fills = viewer_heights(plots.rule_viewer(FEVER, {"fever": 8, "age": 90}, top=2))
    shares = [np.ptp(fill) / np.ptp(whole) for fill, whole in zip(fills, outlines, strict=True)]
    np.testing.assert_allclose(shares, [0.8, 0.9, 0.2])


def test_rule_viewer_says_when_there_is_no_answer():
    patient = {"temperature": 100, "cough": 0.3, "breath": 0.4, "immunity": 0.9, "age": 20}
    assert "No rule fires for this case" in texts(plots.rule_viewer(covid_risk(), patient))
    assert "No answer: an input is missing" in texts(plots.rule_viewer(FEVER, {"age": None}))


def test_rule_viewer_has_few_artists_however_many_rules():
    system = covid_risk().complete()
    (ax,) = plots.rule_viewer(system).axes
    assert system.n_rules == 243
    assert len(ax.get_children()) < 120


def test_a_case_may_be_a_whole_row_but_a_mistyped_input_is_refused():
    row = pd.Series({"fever": 8, "age": 90, "outcome": 1})
    assert "risk: 0.676" in texts(plots.rule_viewer(FEVER, row))
    with pytest.raises(InputError, match="did you mean fever"):
        plots.rule_viewer(FEVER, {"fevre": 8})


def test_typical_case_is_the_middle_or_the_commonest_level():
    assert plots.typical_case(FEVER) == {"fever": 5, "age": 50}
    assert plots.typical_case(BRANDS) == {"brand": "B"}


def test_a_curve_holds_the_other_inputs_still():
    x, y = plots.surface(FEVER, "fever", at={"age": 50}).axes[0].lines[0].get_data()
    np.testing.assert_allclose(y, 0.1 + 0.04 * x)


def test_a_category_is_drawn_flat_across_each_named_level():
    (ax,) = plots.surface(BRANDS).axes
    assert ax.lines[0].get_ydata().tolist() == [0, 0, 1, 1, 1, 1]
    assert [tick.get_text() for tick in ax.get_xticklabels()] == ["A", "B", "C"]


def test_contours_follow_the_answers():
    ax = plots.surface(FEVER, "age", "fever").axes[0]
    bands, _ = ax.collections
    age, fever = bands.get_paths()[-1].vertices.T
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("age", "fever")
    assert FEVER.predict({"age": age, "fever": fever}).min() == pytest.approx(
        bands.levels[-2], abs=1e-3
    )


def test_a_surface_says_where_no_rule_fires():
    assert "Blank: no rule fires" in texts(plots.surface(covid_risk()))


def test_surfaces_of_every_pair_share_one_scale():
    axes = plots.surfaces(covid_risk().complete(), ["age", "cough", "breath"], kind="3d").axes
    pairs = [(ax.get_xlabel(), ax.get_ylabel()) for ax in axes]
    assert pairs == [("age", "cough"), ("age", "breath"), ("cough", "breath")]
    assert len({ax.get_zlim() for ax in axes}) == 1


def test_structure_links_each_clause_and_says_what_it_leaves_out():
    (links,) = plots.structure(FEVER).axes[0].collections
    # Terms, clauses, strengths to shares, shares to consequents, those to the sum, and the output.
    assert len(links.get_paths()) == 3 + 5 + 9 + 3 + 3 + 1
    assert any("9 of 13 rules" in text for text in texts(plots.structure(covid_risk())))


SUM = FuzzySystem.from_text("""
input age in [0, 100]
input smoker in {no, yes} missing [0.75, 0.25]
output cost in [0, 20]
always add 1
if smoker is yes add 8
if age rises from 40 to 80 add 4 (50% true if missing)
""")


def test_effects_draws_each_inputs_curve_on_one_scale_in_the_order_of_the_rules():
    smoker, age = plots.effects(SUM).axes
    assert smoker.lines[0].get_ydata().tolist() == [-2, 6]
    x, y = age.lines[0].get_data()
    np.testing.assert_allclose(y, np.interp(x, [40, 80], [-2, 2]))
    assert smoker.get_ylim() == age.get_ylim()


def test_a_waterfall_steps_from_the_baseline_to_the_answer():
    (ax,) = plots.waterfall(SUM, {"age": 50, "smoker": "yes"}).axes
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(5, 6), (11, -1)]
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["typical case", "smoker is yes", "age is 50", "this case"]


def test_a_waterfall_has_no_bar_for_a_rounding_error():
    (ax,) = plots.waterfall(SUM, {"age": 60 + 1e-13, "smoker": "yes"}).axes
    assert [bar.get_width() for bar in ax.patches] == [6]


def test_long_names_leave_room_for_a_waterfalls_values():
    name = "mean_arterial_pressure_on_the_third_day"
    system = FuzzySystem.from_text(
        f"output cost_of_{name} in [0, 9]\nif {name} rises from 0 to 100 add 8"
    )
    (ax,) = plots.waterfall(system, {name: 75}).axes
    assert ax.get_yticklabels()[1].get_text() == "mean_arterial_pre… is 75"
    assert ax.get_title("left").endswith("…: 6")


def test_a_ramp_is_drawn_with_no_kernel(monkeypatch):
    monkeypatch.setattr(Shape, "_compiled", property(lambda _: pytest.fail("compiled")))
    assert len(plots.terms(FEVER).axes) == 2


def test_the_viewer_draws_a_mamdani_systems_aggregated_set():
    system = FuzzySystem.from_text(
        "input x in [0, 1]\n high = ramp_up(0, 1)\noutput y in [0, 10]\n"
        " small = triangle(0, 2, 4)\n large = triangle(6, 8, 10)\n"
        "if x is high then y is large\nif x is not high then y is small"
    )
    _, fills = viewer_heights(plots.rule_viewer(system, {"x": 0.25}))
    heights = fills[-1][1:102]
    heights -= heights.min()
    assert heights[20] / heights[80] == pytest.approx(3)
    assert plots.terms(system).axes[1].get_title("left") == "y"
