"""Draw the pictures in docs/figures.md, from the built-in examples.

Run it as ``python examples/gallery.py docs/images``.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from anfiskit import ANFISForecaster, plots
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


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    for draw in (outbreak, viewer, surfaces):
        draw().savefig(folder / f"{draw.__name__}.png", dpi=130)
