"""Draw the README's picture: past forecasts of influenza admissions, over what then happened.

Run it as ``python examples/readme_picture.py docs/images``. It needs the FluSight files, as
docs/backtests.md describes.
"""

import sys
from pathlib import Path

from anfiskit import ANFISForecaster, backtest, plots, read_table
from anfiskit.datasets import fetch

admissions = read_table(fetch("flusight/revisions.csv.gz"), text=["location"])
result = backtest(
    ANFISForecaster(horizon=4),
    admissions,
    time="date",
    value="value",
    series="location",
    published="vintage",
    start="2023-10-07",
)
figure = plots.past_forecasts(result, "US")
figure.axes[0].set_title("Weekly influenza admissions in the United States (CDC)", loc="left")
figure.savefig(Path(sys.argv[1]) / "influenza.png", dpi=130)
