import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from anfiskit import (
    ANFISClassifier,
    ANFISRegressor,
    FuzzySystem,
    InputError,
    load,
    read_table,
    save,
    validate,
)
from anfiskit.errors import DataWarning
from anfiskit.reports import fit_report, validation_report
from anfiskit.wording import number
from anfiskit.workflows import Predictor, Selection, fit_table, validate_table

pytestmark = pytest.mark.filterwarnings("ignore::anfiskit.errors.AnfisWarning")

EXPERT = """
input age in [20, 90]
  old = ramp_up(30, 80)
output risk in [0, 1]
  low = 0.1
  high = 0.6
if age is not old then risk is low
if age is old then risk is high
"""
MAMDANI = EXPERT.replace("0.1", "triangle(0, 0.1, 0.3)").replace("0.6", "triangle(0.4, 0.6, 1)")


def ward(n=600, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.uniform(20, 90, n), "weight": rng.normal(75, 10, n)})
    table["sex"] = rng.choice(["F", "M"], n)
    score = (table["age"] - 65) / 15 + (table["weight"] - 75) / 15 + (table["sex"] == "M") + shift
    table["stay"] = 10 + score + rng.normal(size=n)
    table["died"] = np.where(rng.logistic(size=n) < score, "yes", "no")
    table["grade"] = np.array(["a", "b", "c"])[np.digitize(table["stay"], [9, 11])]
    return table


@cache
def fitted(target, partition="auto"):
    kind, table = ANFISRegressor if target == "stay" else ANFISClassifier, ward()
    settings = {} if partition == "auto" else {"partition": partition, "n_rules": 2, "max_iter": 2}
    return kind(**settings).fit(table[["age", "weight", "sex"]], table[target])


@pytest.mark.parametrize("site", ["switzerland", "hungarian"])
def test_clevelands_model_elsewhere_matches_statsmodels_and_dcurves(site, data):
    import statsmodels.api as sm

    dcurves = pytest.importorskip("dcurves")
    home, away = (read_table(data / f"clinical/{name}.csv.gz") for name in ("cleveland", site))
    model = ANFISClassifier().fit(home.drop(columns="disease"), home["disease"])
    result = validate_table(model, away)
    y, risk = away["disease"].to_numpy(float), model.predict_proba(away)[:, 1]
    ones, binomial = np.ones((len(y), 1)), sm.families.Binomial()
    for name, regression in {
        "calibration_intercept": sm.GLM(y, ones, binomial, offset=logit(risk)),
        "calibration_slope": sm.GLM(y, np.c_[ones, logit(risk)], binomial),
    }.items():
        found = regression.fit(cov_type="HC0")
        assert result[name].value == pytest.approx(found.params[-1], abs=1e-6)
        assert result[name][1:] == pytest.approx(found.conf_int()[-1], abs=0.03 * found.bse[-1])
    assert result["brier"].value == pytest.approx(np.mean((risk - y) ** 2))
    assert result["observed_over_expected"].value == pytest.approx(y.mean() / risk.mean())
    curve = result.decision_curve[::10]
    theirs = dcurves.dca(pd.DataFrame({"y": y, "p": risk}), "y", ["p"], list(curve["threshold"]))
    for ours, name in (("net_benefit", "p"), ("net_benefit_all", "all")):
        np.testing.assert_allclose(curve[ours], theirs["net_benefit"][theirs["model"] == name])
    if site == "switzerland":
        summary = " ".join(result.summary)
        assert "do not rely on it" in summary
        assert "underestimates the risk: disease is 1 in 93% of the rows (46% in" in summary
        assert "ca is missing in 118 of 123 rows" in " ".join(result.notices)


def test_a_subgroup_is_measured_as_its_rows_alone_would_be():
    table = ward(seed=1)
    table.loc[:9, "sex"], table.loc[10:11, "sex"] = None, "X"
    result = validate(fitted("died"), table, table["died"], by=["sex", "age"])
    women = table[table["sex"] == "F"]
    alone = validate(fitted("died"), women, women["died"]).subgroups["all"]
    np.testing.assert_allclose(list(result.subgroups["sex=F"].values()), list(alone.values()))
    assert list(result.measures) == ["subgroup", "measure", "value", "lower", "upper"]
    rows = result.measures.query("measure == 'rows'").set_index("subgroup")["value"]
    assert rows.index[:4].tolist() == ["all", "sex=F", "sex=M", "sex missing"]
    assert (len(rows), rows.filter(like="age").sum()) == (8, 600)
    assert "sex missing (" in result.notices[-1]


def test_an_identifier_that_repeats_widens_the_intervals():
    once = ward(100, seed=1).rename_axis("patient_id").reset_index()
    visits = once.loc[once.index.repeat(4)]
    single, grouped = (validate_table(fitted("died"), table) for table in (once, visits))
    assert grouped["auc"] == pytest.approx(single["auc"])
    assert "patient_id repeats" in grouped.choices[0]
    assert validate_table(fitted("died"), visits, group="none")["auc"].lower > single["auc"].lower


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"weight": lambda t: 2.2 * t["weight"]}, "shifted_input far_from_training", "other units"),
        ({"age": lambda t: t["age"].where(t.index < 50)}, "more_missing", "250 of 300 rows"),
        ({"age": lambda t: t["age"] + 25}, "beyond_range", "outside the model's range"),
        ({"sex": lambda t: t["sex"].replace("M", "man")}, "unseen_levels", "man"),
    ],
)
def test_how_the_cohort_differs_is_named(change, kind, words):
    same = ward(300, seed=2)
    assert not validate(fitted("died"), same, same["died"]).notices
    with pytest.warns(DataWarning, match=words):
        (notice,) = validate(fitted("died"), same.assign(**change), same["died"]).notices
    assert notice.kind in kind
    assert [notice.facts["column"]] == list(change)


def test_validating_on_the_training_rows_is_pointed_out():
    with pytest.warns(DataWarning, match="was trained on"):
        validate(fitted("stay"), ward()[::-1], ward()["stay"][::-1])


@pytest.mark.parametrize("what", ["intercept", "slope"])
@pytest.mark.parametrize(
    ("model", "target"),
    [
        (lambda: fitted("died"), "died"),
        (lambda: fitted("died", "kmeans"), "died"),
        (lambda: fitted("stay"), "stay"),
        (lambda: FuzzySystem.from_text(EXPERT), "died"),
        (lambda: FuzzySystem.from_text(MAMDANI), "died"),
    ],
)
def test_a_recalibrated_model_is_calibrated_and_the_original_is_unchanged(
    model, target, what, tmp_path
):
    site, model = ward(seed=3, shift=1.5), model()
    before = validate(model, site, site[target], recalibrate=what)
    save(before.recalibrated, tmp_path / "new.json")
    after = validate(load(tmp_path / "new.json"), site, site[target])
    assert before["calibration_intercept"].lower > 0.5
    assert after["calibration_intercept"].value == pytest.approx(0, abs=0.005)
    terms = before.recalibrated.system_.outputs[0].terms if hasattr(model, "system_") else ()
    assert all(float(f"{term.intercept:.5g}") == term.intercept for term in terms)
    if what == "slope":
        assert after["calibration_slope"].value == pytest.approx(1, abs=0.005)
    if target == "stay":
        assert before["coverage"].upper < 0.8
        assert after["coverage"].value == pytest.approx(0.9, abs=0.02)
    assert validate(model, site, site[target]).measures.equals(before.measures)


def test_recalibrating_log_odds_adds_the_calibration_intercept_and_keeps_the_rules():
    site, model = ward(seed=3, shift=1), fitted("died")
    result = validate(model, site, site["died"], recalibrate="intercept", sensitivity=0.9)
    expected = expit(logit(model.predict_proba(site)[:, 1]) + result["calibration_intercept"].value)
    assert result.recalibrated.predict_proba(site)[:, 1] == pytest.approx(expected, rel=0.005)
    assert result.recalibrated.system_.n_rules == model.system_.n_rules
    found = result.recalibrated.predict(site[site["died"] == "yes"]) == "yes"
    assert found.mean() == pytest.approx(0.9, abs=0.01)


def test_a_new_slope_scales_each_curve_with_its_band():
    site, model = ward(seed=3), fitted("stay")
    halved = validate(model, site, site["stay"] / 2, recalibrate="slope").recalibrated
    before, after = (each.effect("age")[["effect", "lower", "upper"]] for each in (model, halved))
    scale = after["effect"].iloc[0] / before["effect"].iloc[0]
    assert scale == pytest.approx(0.5, abs=0.05)
    np.testing.assert_allclose(after, scale * before, atol=0.01)


def test_a_weighted_sum_with_no_intercept_gains_one():
    rules = replace(FuzzySystem.from_text(EXPERT), output_method="sum")
    site = ward(seed=3)
    shifted = validate(rules, site, site["stay"], recalibrate="intercept").recalibrated
    assert shifted.n_rules == 3
    assert shifted.predict(site).mean() == pytest.approx(site["stay"].mean(), abs=0.01)


def test_several_classes_are_scored_together_and_each_against_the_rest():
    site, model = ward(seed=4, shift=1), fitted("grade")
    result = validate(model, site, site["grade"], recalibrate="slope")
    assert result["accuracy"].value == pytest.approx(model.score(site, site["grade"]))
    assert result["auc"].value == pytest.approx(np.mean([result[f"auc_{c}"].value for c in "abc"]))
    assert result["auc_c"] == validate(model, site, site["grade"], positive="C")["auc"]
    after = validate(result.recalibrated, site, site["grade"])
    ratios = [after[f"observed_over_expected_{c}"].value for c in "abc"]
    assert ratios == pytest.approx([1] * 3, abs=0.005)
    assert "Each class against the rest" in str(validation_report(result))


def test_rules_give_a_risk_or_a_score_and_rows_without_an_answer_are_counted():
    site, risks = ward(), FuzzySystem.from_text(EXPERT)
    points = FuzzySystem.from_text(EXPERT.replace("[0, 1]", "[0, 10]").replace("0.6", "6"))
    site.loc[:4, "age"], site.loc[5:6, "died"] = np.nan, None
    as_risk, as_score = (validate(rules, site, site["died"]) for rules in (risks, points))
    assert as_risk["expected"].value == pytest.approx(risks.predict(site[7:]).mean())
    assert as_risk["auc"] == pytest.approx(as_score["auc"])
    assert "brier" not in set(as_score.measures["measure"])
    assert as_score.decision_curve is None
    assert "2 rows of 600 with no died" in as_risk.notices[0]
    assert "5 rows of 600 with no answer" in as_risk.notices[1]
    assert "scores, not risks" in " ".join(str(validation_report(as_score)).split())


def test_bare_rules_of_a_classifier_score_as_the_classifier_does():
    site, model = ward(seed=5), fitted("died")
    recoded = (site["died"] == "yes").astype(int)
    expected = validate(model, site, site["died"]).measures
    pd.testing.assert_frame_equal(validate(model.system_, site, recoded).measures, expected)


def test_a_model_with_lags_is_scored_on_the_values_ahead():
    table = pd.DataFrame({"level": np.sin(np.arange(200) / 3)})
    model = fit_table(table[:100], Selection("level", lags=[0, 1], ahead=2), cv=2).model
    errors = Predictor(model).predict(table[100:])["prediction"] - table["level"].shift(-2)
    result = validate_table(model, table[100:])
    assert (result["rows"].value, result["mae"].value) == pytest.approx((97, errors.abs().mean()))


def test_fit_stores_a_threshold_that_the_test_table_has_no_say_in(tmp_path):
    chosen, site = Selection("died", drop=["stay", "grade"]), ward(300, seed=6, shift=2)
    alone = fit_table(ward(), chosen, sensitivity=0.9, by=["grade"], cv=2)
    tested = fit_table(ward(), chosen, sensitivity=0.9, test=site, by=["grade"], cv=2)
    assert alone.performance["sensitivity"].value == pytest.approx(0.9, abs=0.01)
    assert alone.performance.subgroups["grade=a"]["events"].value == len(
        ward().query("grade == 'a' and died == 'yes'")
    )
    assert tested.model.threshold == alone.model.threshold
    save(tested.model, tmp_path / "m.json")
    scored = Predictor(load(tmp_path / "m.json")).predict(site)
    flagged = scored["probability_yes"] >= alone.model.threshold
    assert flagged.tolist() == (scored["prediction"] == "yes").tolist()
    assert tested.performance.measures.equals(
        validate_table(tested.model, site, by=["grade"]).measures
    )
    assert "underestimates the risk" in " ".join(fit_report(tested).opening)


@pytest.mark.parametrize("index", [np.tile(np.arange(100), 2), [f"p{k}" for k in range(200)]])
def test_a_fits_subgroups_are_the_right_rows_whatever_the_index(index):
    table = ward(200).set_axis(index)
    result = fit_table(table, Selection("stay", inputs=["age"]), by=["sex"], cv=2)
    women = result.performance.subgroups["sex=F"]["observed"].value
    assert women == pytest.approx(table["stay"][table["sex"] == "F"].mean())
    pooled = number(result.performance["rmse"].value)
    assert f"(RMSE {pooled} against" in " ".join(fit_report(result).opening)


def test_the_starting_rules_count_a_missing_input_as_typical():
    table = ward(100).assign(age=np.tile([30, 30, 30, 80, np.nan], 20))
    start = FuzzySystem.from_text(EXPERT)
    result = fit_table(table, Selection("died"), start=start, test=table[:5])
    risks = result.validation["starting rules"].held_out.probabilities[:, 1]
    assert risks == pytest.approx([0.1, 0.1, 0.1, 0.6, 0.75 * 0.1 + 0.25 * 0.6])


def test_a_rare_outcome_is_never_reported_by_its_accuracy():
    result = fit_table(ward(1500, shift=-4), Selection("died", drop=["stay", "grade"]), cv=2)
    report = fit_report(result)
    assert "AUC" in report.opening[0]
    assert "accuracy" not in str(report)
    assert "sensitivity=0.8" in " ".join(report.opening)


def test_the_card_is_in_a_reviewers_order_and_holds_no_row():
    site = ward(seed=7).assign(weight=lambda table: table["weight"].round(6))
    result = validate(fitted("died"), site, site["died"], by="sex")
    report = validation_report(result)
    titles = [section.title for section in report.sections if section.blocks]
    assert titles[:2] + titles[-5:-1] == [
        *("The data", "The rules"),
        *("Performance", "Thresholds", "Subgroups", "Limits"),
    ]
    page = replace(report, sections=report.sections[:1] + report.sections[-5:]).html()
    assert "net benefit</text>" in page
    assert not [weight for weight in site["weight"] if f"{weight:.4f}" in page]


def test_validating_a_saved_model_imports_no_scikit_learn(tmp_path):
    save(fitted("died"), tmp_path / "m.json")
    ward().to_csv(tmp_path / "t.csv")
    command = [sys.executable, "-X", "importtime", "-m", "anfiskit", "validate", "m.json", "t.csv"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "all,auc,0." in run.stdout
    assert "sklearn" not in run.stderr


def test_a_version_1_classifier_is_validated_without_a_training_summary():
    folder = Path(__file__).parents[1] / "formats/stored/version_1"
    model = load(folder / "classifier.json")
    rng = np.random.default_rng(0)
    X = {
        v.name: rng.choice(v.levels, 50) if hasattr(v, "levels") else rng.uniform(*v.range, 50)
        for v in model.system_.inputs
    }
    result = validate(model, X, model.predict(X))
    assert result["auc"].value > 0.95
    assert result.differences["missing_in_training"].isna().all()
    assert "in training" not in validation_report(result).sections[0].blocks[0].frame


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"y": ["maybe"] * 600}, "classes that the model lacks: maybe"),
        ({"y": ["yes"]}, "each of the 600 rows"),
        ({"by": "sx"}, "did you mean sex"),
        ({"by": np.arange(600).astype(str)}, "at most 200"),
        ({"threshold": 20}, "such as 0.9"),
        ({"threshold": 0.2, "sensitivity": 0.9}, "not both"),
        ({"recalibrate": "all"}, "intercept"),
        ({"y": ["yes"] * 600, "recalibrate": "intercept"}, "too few of a class"),
        (
            {"y": ward()["died"].map({"yes": "no", "no": "yes"}), "recalibrate": "slope"},
            "lower out",
        ),
    ],
)
def test_bad_input_is_refused_by_name(options, words):
    with pytest.raises(InputError, match=words):
        validate(fitted("died"), ward(), **{"y": ward()["died"], **options})


def test_rows_that_the_model_separates_set_no_slope():
    rows = pd.DataFrame({"age": [30, 40, 50, 70, 80, 85], "weight": 75, "sex": "F"})
    with pytest.raises(InputError, match="separates the classes"):
        validate(fitted("died"), rows, ["no"] * 3 + ["yes"] * 3, recalibrate="slope")


def test_a_constant_fitted_to_noise_is_neither_worse_than_a_guess_nor_too_extreme():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)), columns=["x", "y"])
    said = " ".join(fit_table(noise, Selection("y")).performance.summary)
    assert "not shown to beat a guess" in said
    assert "too extreme" not in said
