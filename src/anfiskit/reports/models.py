"""Reports on a model by itself: what it says, and what an audit of its rules found."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from anfiskit import plots
from anfiskit.errors import count_of
from anfiskit.fuzzy import FuzzySystem
from anfiskit.plots.space import system_in
from anfiskit.reports.blocks import Bullets, Chart
from anfiskit.reports.forecasts import RULES_EXPLAINED
from anfiskit.reports.report import Report, Section
from anfiskit.reports.rules import behaviour_section, rule_list, terms_section, text_section
from anfiskit.wording import listed

if TYPE_CHECKING:
    from anfiskit.fuzzy.audit import Audit

_MOST_RULES = 20


def model_report(model: Any) -> Report:
    """Describe a system, a fitted estimator or a forecaster, without any data.

    In a terminal this is a sentence and the rule text.
    """
    if hasattr(model, "systems_"):
        return _forecaster_report(model)
    system = system_in(model)
    layers = Chart(partial(plots.structure, system), "The rules as a network of five layers.")
    return Report(
        system.name or f"Rules for {listed((output.name for output in system.outputs), 3)}",
        [_describe(system), "This shows what it says, and not whether it is right."],
        [
            Section("The rules", [rule_list(system, most=_MOST_RULES)], page_only=True),
            terms_section(system),
            behaviour_section(model),
            Section("Structure", [] if system.is_additive or system.is_mamdani else [layers]),
            text_section(system, page_only=False),
        ],
    )


def audit_report(audit: Audit) -> Report:
    """Give what `FuzzySystem.check` found."""
    first, *rest = str(audit).splitlines()
    found = Section("Findings", [Bullets(rest)] if rest else [])
    return Report("Check of the rules", [first], [found, terms_section(audit.system)])


def _describe(system: FuzzySystem) -> str:
    """Say in a sentence what a system gives, and from what."""
    outputs = listed(output.name for output in system.outputs)
    answer = outputs if system.link == "identity" else f"the probability of {outputs}"
    inputs = listed((variable.name for variable in system.inputs), 8)
    rules = count_of(system.n_rules, "rule")
    if system.inferred.any():
        rules += f" ({system.inferred.sum():,} inferred to fill gaps)"
    return f"The model has {rules}, and gives {answer} from {inputs}."


def _forecaster_report(model: Any) -> Report:
    system, period = model.systems_[0], model.period_.name
    opening = (
        f"The model forecasts {count_of(len(model.series_), 'series', 'series')} "
        f"({listed(model.series_)}) up to {count_of(len(model.systems_), period)} ahead, with "
        f"{count_of(system.n_rules, 'rule')} for each {period}."
    )
    sections = [
        Section(f"The rules, one {period} ahead", [RULES_EXPLAINED, rule_list(system)]),
        terms_section(system),
        text_section(system, f"Rule text, one {period} ahead"),
    ]
    return Report("A forecaster's rules", [opening], sections)
