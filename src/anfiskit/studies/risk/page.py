"""The report on the risk study. Of real patients it holds counts and means, and no row."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from anfiskit import plots
from anfiskit.comparison.results import Comparison
from anfiskit.datasets import covid_risk
from anfiskit.errors import count_of
from anfiskit.notices import as_notice
from anfiskit.reports import Chart, Report, Section, Table, compare_report, fit_report, rule_list
from anfiskit.reports.rules import terms_section
from anfiskit.studies.risk import paper
from anfiskit.studies.risk.classifiers import COUNTS, SOUND, Patients, Places, most_accurate
from anfiskit.studies.risk.expert import FREE, TUNED, Expert
from anfiskit.studies.risk.study import Result
from anfiskit.studies.sections import AS_PRINTED, model_table, study_report
from anfiskit.wording import number, score_name

ANFIS, MAJORITY = "ANFIS", "majority class"
_SHARE = "{:.1%}"


def report(result: Result) -> Report:
    """Set the published figures beside those of both protocols, and draw the paper's figures."""
    opening, sections = [], list[Section]()
    if result.places:
        opening.append(_places_verdict(result.places))
        sections.extend(_places_sections(result.places))
    opening.append(
        "The paper does not link its classifiers to its rules. None of its seven patients fires "
        "a printed rule, so every score of theirs rests on inferred rules. Not for clinical use."
    )
    sections += _expert_sections(result.expert)
    if result.patients:
        notices = map(as_notice, result.patients.protocols[SOUND].notices)
        opening += [_patients_verdict(result.patients), *(n for n in notices if n.kind == "leak")]
        sections += _patients_sections(result.patients)
    return study_report(paper, result, opening, sections)


def _places_verdict(places: Places) -> str:
    protocols = list(places.protocols.values())
    name = most_accurate(protocols[0]).name
    own, honest, sound = (comparison[name].scores["accuracy"] for comparison in protocols)
    return (
        f"On {places.name}, the paper's protocol chooses the {name}, with {own:.1%} right "
        f"(published: linear SVM, 100%). Without the two columns that define the class it gets "
        f"{honest:.1%}, and on places that it has not seen {sound:.1%}. Always guessing the "
        f"commoner class gets {protocols[-1][MAJORITY].scores['accuracy']:.1%}."
    )


def _places_sections(places: Places) -> Iterator[Section]:
    leaky, honest, sound = places.protocols.values()
    chosen, deaths = most_accurate(leaky), leaky.duplicates.balance_before["death"]
    table = _side_by_side(
        {
            "published accuracy": paper.ACCURACY / 100,
            "paper's protocol": _score(leaky, "accuracy"),
            "without the leak": _score(honest, "accuracy"),
            "sound protocol": _score(sound, "accuracy"),
            "its AUC": _score(sound, "auc"),
        },
        f"Accuracy on {places.name}: {places.n_rows:,} rows, {leaky.n_rows:,} of them distinct, "
        f'{deaths:,} of those "death" (deaths outnumber recoveries); {leaky.validation}. The leak '
        "is the columns Deaths and Recovered. The sound protocol leaves them out, and also keeps "
        "each place on one side of every split.",
        chosen.name,
    )
    yield Section("Stage 1: fifteen classifiers", [table])

    held = chosen.held_out
    rows = places.X.iloc[held.rows]
    curves = {
        chosen.name: held.roc(),
        f"{chosen.name}, sound": sound[chosen.name].held_out.roc(),
        "fine KNN": leaky["fine KNN"].held_out.roc(),
    }
    scatter = partial(
        plots.hits_and_misses, rows["Deaths"], rows["Recovered"], held.actual == held.predicted
    )
    charts = [
        Chart(partial(plots.roc, curves), "ROC: nearer the top left is better."),
        Chart(scatter, f"Where the {chosen.name} is right, over the two leaking columns."),
        Chart(partial(plots.confusion, held.confusion()), f"The answers of the {chosen.name}."),
        *(
            Chart(partial(plots.histogram, np.log10(1 + counts), label=f"log10(1 + {name})"))
            for name, counts in places.X[COUNTS].clip(lower=0).items()
        ),
    ]
    yield Section("Stage 1: every measure, under the paper's protocol", [_measures(leaky), *charts])


def _measures(comparison: Comparison) -> Table:
    shares = ["accuracy", "sensitivity", "specificity", "precision", "f1"]
    board = comparison.leaderboard[["model", "tp", "fp", "fn", "tn", *shares, "auc"]]
    return Table(
        board.rename(columns=score_name),
        f'The positive class is "death". Counts are totals over the folds, and scores are means. '
        f"F1 is the F-measure. The published AUC of the fine KNN is {paper.FINE_KNN_AUC}.",
        formats=dict.fromkeys(map(score_name, shares), _SHARE) | {"AUC": "{:.3f}"},
    )


def _expert_sections(expert: Expert) -> Iterator[Section]:
    split, system = expert.split, expert.completed
    errors = split.scores()[["training_rmse", "rmse"]].map(number)
    published = pd.DataFrame([paper.TUNING_ERRORS], ["published"], errors.columns)
    errors = pd.concat([published.map(AS_PRINTED.format), errors])
    rows = pd.DataFrame({"actual": split.y, "tuned": split.predicted[TUNED]})
    training, test = (rows[part].sort_values(list(rows)) for part in (~split.tested, split.tested))
    tuning = model_table(
        errors.set_axis(["training error", "test error"], axis=1),
        f"RMSE on {len(training)} and {len(test)} simulated patients, whose risk is "
        f'0 or 1. The published scale is not stated. "{FREE}" is MATLAB\'s grid, in which every '
        "rule has coefficients of its own: it shows how a gap like the published one comes about.",
        {},
        TUNED,
    )
    fits = [
        Chart(
            partial(plots.fits, own["actual"], {"tuned": own["tuned"]}, label="risk"),
            f"The fit to the simulated {part} rows, sorted by their risk.",
        )
        for part, own in (("training", training), ("test", test))
    ]
    yield Section("Stage 2: the expert's rules, tuned on simulated rows", [tuning, *fits])

    printed = expert.patients["printed"].map(lambda risk: number(risk) or "no rule")
    seven = Table(
        expert.patients.assign(printed=printed).rename(columns=score_name),
        "Risk by the 13 printed rules, by all 243, and after tuning on simulated rows. The paper "
        "prints no risk for these patients.",
        formats=dict.fromkeys(expert.patients.columns[:5], "{:g}")
        | {"inferred share": "{:.0%}", "completed": "{:.2f}", "tuned": "{:.2f}"},
    )
    case = expert.patients.iloc[0][[variable.name for variable in system.inputs]].to_dict()
    viewer = Chart(
        partial(plots.rule_viewer, system, case), "The rule viewer, for the first patient."
    )
    yield Section("Stage 2: the seven patients", [seven, viewer])

    figures = [
        Chart(partial(plots.structure, system), "The five layers of the completed system."),
        Chart(partial(plots.surfaces, system), "The surface viewer, before tuning."),
    ]
    yield Section("Stage 2: the system", figures)
    yield terms_section(split.models[TUNED].system_, before=system)
    rules = rule_list(covid_risk(), most=13)
    yield Section("The printed rules", [rules], page_only=True, folded=True)


def _patients_verdict(patients: Patients) -> str:
    sound = patients.protocols[SOUND]
    own, rival = sound[ANFIS].scores, most_accurate(sound)
    rules = count_of(patients.fit.system.n_rules, "rule")
    return (
        f"On {patients.name}, with every row kept, the default classifier ({rules}) "
        f"has an AUC of {own['auc']:.3f} and {own['accuracy']:.1%} right. The most accurate of "
        f"the paper's fifteen, the {rival.name}, has {rival.scores['auc']:.3f} and "
        f"{rival.scores['accuracy']:.1%}."
    )


def _patients_sections(patients: Patients) -> Iterator[Section]:
    distinct, sound = patients.protocols.values()
    table = _side_by_side(
        {
            "accuracy, no duplicates": _score(distinct, "accuracy"),
            **{
                score_name(score): _score(sound, score)
                for score in ("accuracy", "sensitivity", "specificity", "auc", "log_loss")
            },
        },
        f"On {patients.name}. The first column is the paper's protocol, in {distinct.validation}. "
        f"The rest keep every row, and are scored on {sound.validation}. "
        + " ".join(sound.notices),
        ANFIS,
    )
    (trust,) = (s for s in compare_report(sound).sections if s.title == "How far to trust it")
    yield Section("Patients: the comparison", [table, *trust.blocks])
    for section in fit_report(patients.fit).sections:
        if section.title in ("The rules", "How it answers"):
            yield replace(section, title=f"Patients: {section.title.lower()}")


def _side_by_side(columns: dict[str, pd.Series], caption: str, highlight: str) -> Table:
    """Join scores by model: the paper's fifteen in its order, and then the others."""
    table = pd.DataFrame(columns)
    table = table.reindex(paper.ACCURACY.index.union(table.index, sort=False))
    formats = {name: "{:.3f}" if name.endswith(("AUC", "loss")) else _SHARE for name in columns}
    return model_table(table, caption, formats, highlight)


def _score(comparison: Comparison, score: str) -> pd.Series:
    return comparison.leaderboard.set_index("model")[score]
