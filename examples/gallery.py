"""Draw the pictures in the manual, from the built-in examples.

Run it as ``python examples/gallery.py docs/images``.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from anfiskit import ANFISForecaster, FuzzySystem, plots
from anfiskit.datasets import covid_risk, simulate_outbreak


def outbreak() -> Figure:
    """Forecast the largest region of a simulated outbreak."""
    table = simulate_outbreak()
    forecaster = ANFISForecaster(horizon=14)
    forecaster.fit(table, time="date", value="admissions", series="region")
    history = forecaster.repaired(table).to_frame()
    return plots.fan(history, forecaster.predict(), label="Admissions (simulated)")


def viewer() -> Figure:
    """Fire the published risk rules, with their gaps filled, for a made-up case."""
    case = {"temperature": 99, "cough": 0.7, "breath": 0.4, "age": 58, "immunity": 0.3}
    return plots.rule_viewer(covid_risk().complete(), case, top=5)


def surfaces() -> Figure:
    """Draw one surface of those rules both ways, on axes of our own."""
    system, figure = covid_risk().complete(), Figure((8, 3.1), layout="constrained")
    left, right = figure.subplots(1, 2)
    plots.surface(system, "age", "immunity", ax=left)
    return plots.surface(system, "age", "immunity", kind="3d", ax=right)


def effects() -> Figure:
    """Draw the curves of two made-up rules, and their sum for one case."""
    system = FuzzySystem.from_text("""
        use logistic link
        output died in [0, 1]
        always add -3
        if age rises from 40 to 80 add 2 (40% true if missing)
        if oxygen falls from 95 to 85 add 1.5 (10% true if missing)
        input age in [18, 99]
        input oxygen in [75, 100]
    """)
    left, right = Figure((9, 2.2), layout="constrained").subplots(1, 2, width_ratios=(2, 1))
    plots.effects(system, ax=left)
    return plots.waterfall(system, {"age": 70, "oxygen": 88}, ax=right)


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    for draw in (outbreak, viewer, surfaces, effects):
        draw().savefig(folder / f"{draw.__name__}.png", dpi=130)
