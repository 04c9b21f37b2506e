"""Reports on a comparison of models, and on a race between solvers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.reports.blocks import Block, Chart, Format, Table, decimals_for
from anfiskit.reports.report import Report, Section, data_section
from anfiskit.wording import number, percent, score_name

if TYPE_CHECKING:
    import pandas as pd

    from anfiskit.comparison.held_out import HeldOut
    from anfiskit.comparison.results import Comparison, Entry
    from anfiskit.comparison.standings import Race
    from anfiskit.workflows.comparing import CompareResult

MODEL = "ANFIS"
_SHARES = ("accuracy", "sensitivity", "specificity", "precision", "mape")
_LEADING = ("log_loss", "auc", "accuracy", "sensitivity", "specificity", "rmse", "mae", "r2")
_ERRORS = ("rmse", "mae", "log_loss")
_MOST_CURVES = 4


def compare_report(result: CompareResult | Comparison | Race) -> Report:
    """Report a leaderboard of models, or a race between solvers."""
    from anfiskit.comparison.standings import Race

    found = result.outcome if hasattr(result, "outcome") else result
    target = result.dataset.target if hasattr(result, "dataset") else ""
    choices = getattr(result, "choices", ())
    data = data_section(choices, result.notices)
    if isinstance(found, Race):
        report = _race_report(found, target, data)
    else:
        report = _leaderboard_report(found, target, data)
    return replace(report, notices=[*choices, *result.notices])


def score_table(comparison: Comparison, leading: Sequence[str] = _LEADING) -> Table:
    """Tabulate the leading scores, the one that ranks the models first."""
    board, rank = comparison.leaderboard, comparison.rank_by
    scores = dict.fromkeys([rank, f"{rank}_sd", *leading])
    shown = ["model", *(name for name in scores if name in board and board[name].notna().any())]
    caption = f"On held-out rows ({comparison.validation}), best first by {score_name(rank)}."
    if f"{rank}_sd" in shown:
        caption += " Scores are means over the folds, and ± is a standard deviation."
    if comparison.positive is not None:
        caption += f" The positive class is {comparison.positive}."
    return _table(board, rank, shown, caption)


def prediction_charts(
    held: HeldOut, label: str, curves: Callable[[], Any] | None = None
) -> list[Block]:
    """Draw one model's predictions from counts and means, which are made only for a page."""
    if not held.classes:
        caption = "Perfect predictions would lie on the dashed line."
        return [
            Chart(lambda: plots.density(held.density(), label=label), caption),
            Chart(lambda: plots.residuals(held.residuals(), label=label), "The errors."),
        ]
    caption = "ROC: nearer the top left is better. The dashed line is chance."
    charts: list[Block] = [Chart(lambda: plots.roc((curves or held.roc)()), caption)]
    if held.has_probabilities:
        caption = "Calibration: true probabilities lie on the dashed line."
        charts.append(Chart(lambda: plots.calibration(held.calibration()), caption))
    if curves or held.positive is None:
        caption = "The answers, counted in rows."
        charts.append(Chart(lambda: plots.confusion(held.confusion()), caption))
    return charts


def _roc_curves(comparison: Comparison, entry: Entry) -> Any:
    others = [e for e in comparison.entries if e is not entry and e.name != "majority class"]
    if comparison.positive is None or not others:
        return entry.held_out.roc()
    return {model.name: model.held_out.roc() for model in (entry, *others[: _MOST_CURVES - 1])}


def _score_text(entry: Entry, score: str) -> str:
    """Write one score with its name, as in "RMSE 4.52"."""
    write = percent if score in _SHARES else number
    return f"{score_name(score)} {write(entry.scores[score])}"


def _leaderboard_report(comparison: Comparison, target: str, data: Section) -> Report:
    board, rank = comparison.leaderboard, comparison.rank_by
    featured = next((entry for entry in comparison.entries if entry.name == MODEL), comparison.best)
    further = [c for c in board if c not in (*_LEADING, "note") and not c.endswith("_sd")]
    dots = partial(plots.leaderboard, board, rank, top=12)
    trust: list[Block] = [
        Chart(dots, "Best first. Where scores are close, the order may be chance."),
        f"The predictions of {featured.name}:",
        *prediction_charts(featured.held_out, target, partial(_roc_curves, comparison, featured)),
    ]
    return Report(
        f"Models of {target}, compared" if target else "Models compared",
        _standing(comparison, featured),
        [
            Section("Leaderboard", [score_table(comparison)]),
            Section("How far to trust it", trust, page_only=True),
            data,
            Section("Further scores", [_table(board, rank, further)], page_only=True, folded=True),
        ],
        f"{count_of(comparison.n_rows, 'row')}, {comparison.validation}",
    )


def _standing(comparison: Comparison, featured: Entry) -> list[str]:
    best, rank, count = comparison.best, comparison.rank_by, len(comparison.entries)
    sentences = [
        f"Of {count_of(count, 'model')}, {best.name} did best, with {_score_text(best, rank)}."
    ]
    if featured is not best:
        place = comparison.entries.index(featured) + 1
        sentences.append(f"{featured.name} is number {place}, with {_score_text(featured, rank)}.")
    if count > 1:
        other = comparison.entries[1] if featured is best else featured
        is_real = comparison.gap(best.name, other.name).is_real
        verdict = "is more than chance" if is_real else "may be chance"
        sentences.append(f"The gap between {best.name} and {other.name} {verdict}.")
    return sentences


def _table(board: pd.DataFrame, rank: str, columns: list[str], caption: str = "") -> Table:
    formats: dict[str, Format] = {score_name(name): "{:.1%}" for name in _SHARES}
    formats |= {"AUC": "{:.3f}", "R²": _r2, "rules": "{:.3g}"}
    formats |= {score_name(name): _error_format(board[name]) for name in _ERRORS if name in board}
    formats["±"] = formats.setdefault(score_name(rank), decimals_for(board[rank][:2]))
    frame = board[columns].rename(columns={f"{rank}_sd": "±"}).rename(columns=score_name)
    own = board.index[board["model"] == MODEL].tolist()
    return Table(frame, caption, formats=formats, highlight=own)


def _race_report(race: Race, target: str, data: Section) -> Report:
    metric = score_name(race.metric)
    headings = {
        "solver": "solver",
        "test": f"test {metric}",
        "test_q25": "25%",
        "test_q75": "75%",
        "train": f"training {metric}",
        "p_vs_best": "p against best",
        "p_vs_random": "p against random",
        "seconds": "seconds",
    }
    formats = dict.fromkeys(list(headings.values())[1:5], _error_format(race.summary["test"]))
    table = Table(
        race.summary[list(headings)].rename(columns=headings),
        "Medians over the runs, with the quartiles of the test error. A p-value above 0.05 means "
        "that the difference may be chance.",
        formats=formats | dict.fromkeys(["p against best", "p against random"], _p_value),
    )
    tests = {
        name: race.runs.loc[race.runs["solver"] == name, "test"] for name in race.summary["solver"]
    }
    curves = partial(plots.convergence, race.curves, ylabel=f"training {metric}")
    boxes = partial(plots.spread, tests, label=f"test {metric}")
    charts = [
        Chart(curves, "The least training error so far, on equal budgets."),
        Chart(boxes, "Test errors over the runs: the range, the middle half and the median."),
    ]
    return Report(
        f"Solvers for {target}, compared" if target else "Solvers compared",
        [race.verdict],
        [Section("Standings", [table]), Section("The runs", charts), data],
        race.validation,
    )


def _error_format(errors: pd.Series) -> Format:
    """Keep the least error's digits, with points in line unless the sizes differ widely."""
    return number if errors.max() > 20 * errors.min() else decimals_for(errors.nsmallest(2))


def _r2(score: float) -> str:
    return "<-99" if score < -99 else f"{score:z.3f}"


def _p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
