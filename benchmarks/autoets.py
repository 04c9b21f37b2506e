"""Run statsforecast's AutoETS for forecasting.py, in an environment of its own.

    python autoets.py HISTORIES.csv FORECASTS.csv HORIZON SEASON

The histories have the columns unique_id, ds and y. The CPU seconds spent forecasting are printed.
"""

import sys
import time
import warnings

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

INTERVALS = [10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98]


def main(source: str, destination: str, horizon: str, season: str) -> None:
    """Forecast every history, on one thread."""
    warnings.simplefilter("ignore")
    histories = pd.read_csv(source)
    model = StatsForecast([AutoETS(season_length=int(season))], freq=1, n_jobs=1)
    first = histories[histories["unique_id"] == histories["unique_id"].iloc[0]]
    model.forecast(df=first, h=int(horizon), level=INTERVALS)  # loading code is not timed

    started = time.process_time()
    forecasts = model.forecast(df=histories, h=int(horizon), level=INTERVALS)
    print(time.process_time() - started)

    names = {"AutoETS": "q0.5"}
    for share in INTERVALS:
        names[f"AutoETS-lo-{share}"] = f"q{(100 - share) / 200}"
        names[f"AutoETS-hi-{share}"] = f"q{(100 + share) / 200}"
    forecasts.rename(columns=names).to_csv(destination, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
