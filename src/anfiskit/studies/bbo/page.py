"""The report on the turnout study."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from anfiskit import plots
from anfiskit.datasets import clinic_predictions, clinic_turnout
from anfiskit.notices import Notice, Option
from anfiskit.reports import Chart, Report, Section, Table
from anfiskit.reports.blocks import decimals_for
from anfiskit.studies.bbo import paper
from anfiskit.studies.bbo.staffing import LEVEL, Plan
from anfiskit.studies.bbo.study import DEFAULT, SEARCHED, SHRUNK, Clinic, Result
from anfiskit.studies.sections import model_table, study_report
from anfiskit.wording import listed, number

_DRAWN_ROWS = 22
_PUBLISHED = {"published RMSE": "{:.3f}", "published MAPE": "{:.3f}%"}


def report(result: Result) -> Report:
    """Recompute the published errors, set ours beside them, and end with the plan."""
    sections = [
        *[_recomputed()] * result.as_published,
        *(_scores(clinic, result.as_published) for clinic in result.clinics),
        Section("The searched system", list(_figures(result.clinics[-1]))),
    ]
    opening = list(map(_verdict, result.clinics))
    if result.plan is None:
        ask = Notice("To plan staff, give the coming slots with {option}.", option=Option("slots"))
        return study_report(paper, result, [*opening, ask], sections)
    opening.append(_staffing(result.plan, result.clinics[0]))
    return study_report(paper, result, opening, sections, _plan(result.plan, result))


def _verdict(clinic: Clinic) -> str:
    rmse = clinic.scores["rmse"]
    return (
        f"On {len(clinic.actual)} rows of {clinic.name}, the paper's method has a cross-validated "
        f"RMSE of {number(rmse[SEARCHED])}, the default regressor {number(rmse[DEFAULT])}, and "
        f"the mean {number(rmse['mean'])}. The least is {number(rmse.min())} ({rmse.idxmin()})."
    )


def _staffing(plan: Plan, clinic: Clinic) -> str:
    expected, busy = plan.table[["staff", "staff_if_busy"]].max()
    rmse = clinic.scores["rmse"]
    doubt = (
        " The plan's model did no better than the mean, so give it more past slots to learn from."
    )
    return (
        f"At {plan.rate:g} people each, the fullest slot of {plan.name} needs {number(expected)} "
        f"staff, or {number(busy)} if it is busy."
    ) + doubt * int(rmse[DEFAULT] >= rmse["mean"])


def _recomputed() -> Section:
    ours = paper.recomputed()
    table = pd.DataFrame(
        {
            "published RMSE": paper.PUBLISHED["rmse"],
            "recomputed RMSE": ours["rmse"],
            "published MAPE": paper.PUBLISHED["mape"],
            "recomputed MAPE": ours["mape"],
            "RMSE without one row": ours["rmse_without_lowest"],
        },
        index=ours.index,
    )
    formats = {name: "{:.1f}%" if "MAPE" in name else "{:.1f}" for name in table}
    caption = (
        "From the paper's predictions for its 22 test rows. The last column leaves out the row "
        "with a turnout of 32. The mean is that of the same rows."
    )
    lines = dict(clinic_predictions()[["trapezoid", "SVR", "LSSVM", "GRNN"]].items())
    actual = clinic_turnout()["vaccinated"]
    return Section(
        "The published errors, recomputed",
        [
            model_table(table, caption, formats | _PUBLISHED),
            Chart(partial(plots.fits, actual, lines, label="vaccinated"), "As printed."),
            Chart(partial(plots.errors, actual, lines), "The errors of the printed predictions."),
        ],
    )


def _scores(clinic: Clinic, beside_published: bool) -> Section:
    whole, single = clinic.scores, clinic.folds[0].scores()
    table = pd.DataFrame(
        {
            "published RMSE": paper.PUBLISHED["rmse"] if beside_published else None,
            "RMSE, one split": single["rmse"],
            "RMSE, all folds": whole["rmse"],
            "MAPE, one split": single["mape"],
            "MAPE, all folds": whole["mape"],
        },
        index=whole.index,
    )
    formats = {k: "{:.1%}" if "MAPE" in k else decimals_for(whole["rmse"]) for k in table}
    n_tested = clinic.folds[0].tested.sum()
    counts = listed(list(search.best_params_["n_terms"]) for search in clinic.searches)
    caption = (
        f"One split is the paper's protocol: {len(clinic.actual) - n_tested} rows train and "
        f"{n_tested} test. It is the first of {len(clinic.searches)} folds. "
        + "The published errors come from other training rows. "
        * beside_published
        + f"BBO chose the counts of terms {counts}; the paper's were "
        f'[3, 3, 3, 3]. "{SHRUNK}" is the same grid with the library\'s default training, which '
        "shrinks each rule towards one linear model."
    )
    shown = clinic.predicted[[SEARCHED, "SVR", DEFAULT]].head(_DRAWN_ROWS)
    pair = clinic.actual[shown.index], dict(shown.items())
    label, board = str(clinic.actual.name), whole.sort_values("rmse").reset_index()
    return Section(
        f"The whole method, on {clinic.name}",
        [
            model_table(table, caption, formats | _PUBLISHED, SEARCHED, DEFAULT),
            Chart(partial(plots.fits, *pair, label=label), "The first rows, each when held out."),
            Chart(partial(plots.errors, *pair), "Their errors."),
            Chart(partial(plots.histogram, clinic.actual), "The target."),
            Chart(partial(plots.leaderboard, board, "rmse", highlight=DEFAULT), "Over all folds."),
        ],
    )


def _figures(clinic: Clinic) -> Iterator[Chart]:
    search = clinic.searches[0]
    source = f"the first fold of {clinic.name}"
    yield Chart(partial(plots.structure, search.system_), f"The grid that BBO chose on {source}.")
    yield Chart(partial(plots.surfaces, search.system_), "Its answers, over each pair of inputs.")
    curves = {"BBO": [-search.history_ for search in clinic.searches]}
    yield Chart(
        partial(plots.convergence, curves, ylabel="RMSE of the best habitat"),
        "The search, with a run for each fold.",
    )


def _plan(plan: Plan, result: Result) -> Section:
    past = f"{result.n_past:,} rows of {result.clinics[0].name}"
    caption = (
        f"By the default regressor, fitted to {past}. "
        f"Turnout should fall between lower and upper in {LEVEL:.0%} of slots. Staff are for the "
        f"expected turnout and, if busy, for the upper, at {plan.rate:g} people each in a slot."
    )
    added = ["expected", "lower", "upper", "staff", "staff if busy"]
    frame = plan.table.rename(columns={"staff_if_busy": "staff if busy"})
    table = Table(frame, caption, formats=dict.fromkeys(added, "{:,.0f}"))
    return Section(f"Staff for {plan.name}", [table])
