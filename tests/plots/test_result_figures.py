import numpy as np
import pandas as pd
import pytest
from drawn import fitted, forecasted, line, texts

from anfiskit import InputError, plots
from anfiskit.comparison.held_out import Histogram


def heights(band):
    return set(band.get_paths()[0].vertices[:, 1])


def test_convergence_draws_the_median_within_the_middle_half():
    runs = np.outer([1, 2, 3, 4, 5], [100, 1])
    (ax,) = plots.convergence({"rsa": runs, "evaluations": [25, 50]}).axes
    assert [drawn.get_ydata().tolist() for drawn in ax.lines] == [[300, 3]]
    assert heights(ax.collections[0]) == {200, 400, 2, 4}
    assert ax.get_yscale() == "log"


def test_convergence_takes_the_curves_of_a_race():
    curves = pd.DataFrame(
        {"solver": "ga", "evaluations": [25, 50], "median": [3, 2], "q25": 1, "q75": 4}
    )
    (ax,) = plots.convergence(curves).axes
    assert line(ax, "ga").get_xydata().tolist() == [[25, 3], [50, 2]]
    assert ax.get_xlabel() == "evaluations"


def test_run_errors_has_a_bar_for_each_run_and_score():
    (ax,) = plots.run_errors({"RMSE": [3, 4], "_MAE": [1, 2]}).axes
    assert [bars.datavalues.tolist() for bars in ax.containers] == [[3, 4], [1, 2]]
    assert [text.get_text().strip() for text in ax.get_legend().texts] == ["RMSE", "_MAE"]


def test_spread_boxes_the_middle_half():
    (box,) = plots.spread({"rsa": [0, 1, 2, 3, 10]}).axes[0].patches
    assert (box.get_x(), box.get_width()) == (1, 2)


def test_predictions_stand_against_the_actual_values():
    (ax,) = plots.predicted_vs_actual([1, 2], [3, 5]).axes
    assert ax.collections[0].get_offsets().tolist() == [[1, 3], [2, 5]]
    assert ax.get_xlim() == ax.get_ylim()
    assert line(plots.errors([1, 2], {"SVR": [3, 5]}).axes[0], "SVR").get_ydata().tolist() == [
        -2,
        -3,
    ]
    with pytest.raises(InputError, match="2 actual values, but 3"):
        plots.fits([1, 2], {"SVR": [1, 2, 3]})


def test_fits_shades_the_test_dates():
    days = pd.date_range("2020-02-01", periods=4)
    (ax,) = plots.fits([1, 2, 3, 4], {"SVR": [np.nan, 1, 2, 3]}, x=days, split="2020-02-03").axes
    assert ax.patches[0].get_width() == 1
    assert [text.get_text() for text in ax.texts] == ["actual", "SVR", "test"]


@pytest.mark.parametrize("n_values", [1, 7, 120])
def test_a_histogram_of_evenly_spread_whole_numbers_has_no_comb(n_values):
    counts = Histogram.of(np.arange(n_values)).counts
    assert counts.sum() == n_values
    assert len(set(counts[:-1])) <= 1


def test_density_has_actual_values_across():
    (ax,) = plots.density(Histogram(np.array([[0, 7], [0, 0]]), np.array([0.0, 10, 20]))).axes
    (cell,) = ax.collections[0].get_paths()
    assert cell.get_extents().bounds == (0, 10, 10, 10)


def test_a_histogram_counts_every_known_value():
    (ax,) = plots.histogram(pd.Series([1, 1, 5, np.nan], name="beds")).axes
    assert (ax.containers[0].datavalues.sum(), ax.get_xlabel()) == (3, "beds")


def test_confusion_puts_actual_classes_down():
    (ax,) = plots.confusion(pd.DataFrame([[3, 1], [0, 2]], ["no", "yes"], ["no", "yes"])).axes
    assert {text.get_position(): text.get_text() for text in ax.texts}[1, 0] == "1 (25%)"
    assert ax.yaxis_inverted()


def test_roc_and_calibration_draw_the_held_out_curves():
    held = fitted().validation["ANFIS"].held_out
    curve = plots.roc({"ANFIS": held.roc()}).axes[0].lines[0].get_xydata()
    np.testing.assert_array_equal(curve, held.roc()[["false_positive_rate", "true_positive_rate"]])
    bins = plots.calibration(held.calibration()).axes[0].lines[0].get_xydata()
    np.testing.assert_array_equal(bins, held.calibration()[["predicted", "observed"]])


def test_hits_and_misses_shows_no_row_unless_asked():
    x, y = np.random.default_rng(0).normal(size=(2, 300))
    figure = plots.hits_and_misses(x, y, x > 0)
    hits, misses = (marks.get_offsets().data for marks in figure.axes[0].collections)
    assert not np.isin(np.vstack([hits, misses]), [x, y]).any()
    assert hits[:, 0].mean() > 0 > misses[:, 0].mean()
    hits = plots.hits_and_misses(x, y, x > 0, binned=False).axes[0].collections[0]
    np.testing.assert_array_equal(hits.get_offsets()[:, 0], x[x > 0])


def test_a_leaderboard_keeps_anfis_and_is_not_squeezed_by_one_bad_score():
    board = pd.DataFrame({"model": ["a", "b", "c", "ANFIS"], "rmse": [1, 2, 3, 99], "rmse_sd": 0.5})
    (ax,) = plots.leaderboard(board, "rmse", top=2).axes
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["a", "b", "ANFIS"]
    assert ax.collections[0].get_segments()[1].tolist() == [[1.5, 1], [2.5, 1]]
    assert ax.get_xlim()[1] < 4
    assert {"99", "The best 2 of 4"} <= set(texts(ax))


def test_importance_is_ranked_and_cut():
    (ax,) = plots.importance(pd.Series({"a": 0.1, "b": 0.6, "c": 0.3}), top=2).axes
    assert ax.containers[0].datavalues.tolist() == [0.6, 0.3]
    assert {"60%", "The largest 2 of 3"} <= set(texts(ax))


def one_series(values, **columns):
    history = pd.DataFrame({"series": "s", "date": range(len(values)), "value": values, **columns})
    ahead = {"series": "s", "date": [len(values)], "forecast": 8.0, "q0.05": 6.0, "q0.95": 11.0}
    return history, pd.DataFrame(ahead | {"q0.3": 7.0})


def test_a_fan_opens_from_the_last_value_and_marks_repairs():
    (ax,) = plots.fan(*one_series([4, 5, 7], reported=[4, 0, 7])).axes
    assert line(ax, "forecast").get_xydata().tolist() == [[2, 7], [3, 8]]
    assert [heights(band) for band in ax.collections] == [{6, 7, 11}]
    assert line(ax, "reported").get_xydata().tolist() == [[1, 0]]
    assert texts(ax)[:4] == ["6", "8", "11", "Bands: 90%. Circles: as reported, before repair."]


def test_an_old_peak_does_not_flatten_the_fan():
    (ax,) = plots.fan(*one_series([5000] * 5 + [7] * 15)).axes
    assert line(ax, "history").get_ydata().tolist() == [7] * 15


def test_fans_are_of_the_largest_series_and_say_so():
    result = forecasted()
    figure = plots.fans(result.history, result.fan, top=1)
    assert [ax.get_title("left") for ax in figure.axes] == [r"\$x^\$"]
    assert "The largest 1 of 2 series" in texts(figure)
    with pytest.raises(InputError, match="did you mean north"):
        plots.fan(result.history, result.fan, "nroth")


def test_rules_in_charge_marks_each_spell():
    history, _ = one_series([1, 2, 3, 4])
    shares = history.assign(rule=[5, 5, 2, 5], antecedent=["up", "up", "down", "up"])
    _, lanes = plots.rules_in_charge(history, shares).axes
    spells = [(*ends[:, 0], int(ends[0, 1])) for ends in lanes.collections[0].get_segments()]
    assert spells == [(-0.5, 1.5, 1), (1.5, 2.5, 0), (2.5, 3.5, 1)]
    assert [text.get_text() for text in lanes.texts] == ["rule 2: down", "rule 5: up"]


def test_past_forecasts_do_not_overlap_and_end_with_the_latest():
    backtest = forecasted().backtest
    (ax,) = plots.past_forecasts(backtest, "north").axes
    fans = [drawn for drawn in ax.lines if drawn.get_label() == "forecast"]
    made = backtest.forecasts.query("series == 'north'")
    latest = made[made["origin"] == made["origin"].max()]
    np.testing.assert_array_equal(fans[0].get_ydata()[1:], latest["forecast"])
    assert len(fans) > 1
    assert (np.diff(np.concatenate([fan.get_xydata()[:, 0] for fan in fans[::-1]])) >= 0).all()


def test_skill_and_coverage_follow_the_scores_by_horizon():
    backtest = forecasted().backtest
    own = backtest.by_horizon.query("model == 'ANFIS'")
    drawn = line(plots.skill(backtest).axes[0], "ANFIS").get_xydata()
    np.testing.assert_array_equal(drawn, own[["horizon", "relative_wis"]])
    wide, narrow = (drawn.get_ydata() for drawn in plots.coverage(backtest).axes[0].lines[:2])
    np.testing.assert_array_equal([wide, narrow], own[["coverage_95", "coverage_50"]].T)
