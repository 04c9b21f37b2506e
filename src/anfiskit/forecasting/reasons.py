"""Why a forecast differs from the latest value, in an analyst's terms."""

from collections.abc import Sequence

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.errors import count_of
from anfiskit.forecasting.batch import ForecastBatch
from anfiskit.tables.series.panel import interpolated

# Each reason's column, and its words.
REASONS = {
    "pace": "adding at the present pace",
    "revision": "revision or repair of the latest value",
    "noise": "noise in the latest value",
    "level": "usual from this level",
    "growth": "its own growth",
    "others": "other series",
    "season": "usual for the season",
    "covariates": "covariates",
}
# The inputs of these reasons are set to zero, and then brought back in this order.
_IN_TURN = ("noise", "growth", "others", "season", "covariates")
_NEAR_RECORD, _HIGH = 0.7, 1.5  # times the recent history's highest value, and times its mean


def reasons(batch: ForecastBatch, top: int | None) -> dict[str, Floats]:
    """Return the columns that `ANFISForecaster.explain` describes, shaped (series, horizons)."""
    latest, amounts = _amounts(batch)
    forecast = latest + sum(amounts.values())
    # A share of nothing, or of a value that can be negative, would say nothing.
    relative = (latest > 0) & (batch.features.scales.lift == 0)[:, None]
    base = np.where(relative, latest, np.nan)
    period, counts, reasons = batch.history.panel.period, batch.features.counts, dict(REASONS)
    if period.span > 1:
        reasons["season"] = "usual for the weekday and season"
    high = np.maximum(_NEAR_RECORD * counts.max(axis=1), _HIGH * counts.mean(axis=1))
    held_back = (counts[:, -1] > high)[:, None] & (amounts["level"] < 0)
    # A short series has no record to speak of.
    brake = "already near its record" if counts.shape[1] > 52 else "waves slow down"
    names = [list(reasons.values()), list((reasons | {"level": brake}).values())]
    sizes = np.stack(list(amounts.values()), axis=-1) / np.where(relative, latest, 1)[..., None]
    words = np.empty(batch.shape, object)
    for at in np.ndindex(batch.shape):
        when, parts = count_of(at[1] + 1, period.name), names[int(held_back[at])]
        least = None if relative[at] else float(batch.features.scales.unit[at[0]]) / 10
        words[at] = _sentence(sizes[at].tolist(), parts, when, least, top)
    columns = {"forecast": forecast, "latest": latest, "change": forecast / base - 1}
    return columns | {name: amount / base for name, amount in amounts.items()} | {"reason": words}


def _amounts(batch: ForecastBatch) -> tuple[Floats, dict[str, Floats]]:
    """Go from the latest value to the forecast in stages. A reason is what its stages add."""
    features, cases, median = batch.features, batch.cases, np.array([0.5])
    reported = np.nan_to_num(interpolated(batch.nowcast.reported))[:, -1:]
    latest = np.repeat(reported, batch.shape[1], axis=1)
    periods = cases.steps.astype(float) if features.cumulative else np.ones(len(cases.steps))
    as_now = (
        periods if features.cumulative else features.factor(cases._replace(steps=0 * cases.steps))
    )
    last = features.scales.roots(features.counts[cases.series, cases.origins], cases.series)
    stages = [
        ("pace" if features.cumulative else "revision", last[:, None], periods),
        ("noise", features.inputs(cases, ["level"]), as_now),
        ("level", batch.roots(median, _IN_TURN), as_now),
    ]
    for k, reason in enumerate(_IN_TURN, start=1):
        stages.append((reason, batch.roots(median, _IN_TURN[k:]), as_now))
    stages.append(("season", stages[-1][1], features.exposure(cases)))

    amounts, before = {reason: np.zeros(batch.shape) for reason in REASONS}, latest
    for reason, roots, exposure in stages:
        after = batch.values(roots, exposure)[..., 0]
        amounts[reason] += after - before
        before = after
    if (total := batch.total) is not None:
        amounts = {reason: batch.summed(amount) for reason, amount in amounts.items()}
        # The median of a sum is not quite the sum of the medians.
        summed = latest[total] + sum(amount[total] for amount in amounts.values())
        amounts["level"][total] += batch.quantiles(median)[total, :, 0] - summed
    # What all the series share is the own growth of their total, or of one that is alone.
    whole = np.arange(batch.shape[0]) == (0 if batch.shape[0] == 1 else total)
    amounts["growth"][whole] += amounts["others"][whole]
    amounts["others"][whole] = 0
    return latest, amounts


def _sentence(
    sizes: list[float], names: Sequence[str], when: str, least: float | None, top: int | None
) -> str:
    """Word a change and its reasons, largest first, with figures that add up.

    They are percentages or, given the `least` amount that matters, in the data's units.

    >>> _sentence([0.224, -0.05, 0.003, 0.094], ["a", "b", "c", "d"], "2 weeks", None, None)
    'Up 27% in 2 weeks: a +22%, d +9%, b -5%, the rest +1%.'
    """
    unit = 0.01 if least is None else 10 ** np.floor(np.log10(max(*np.abs(sizes) / 10, least)))
    change = round(sum(sizes) / unit)
    ranked = sorted(zip(names, sizes, strict=True), key=lambda pair: -abs(pair[1]))
    parts = [(name, round(size / unit)) for name, size in ranked[:top]]
    parts.append(("the rest", change - sum(size for _, size in parts)))

    def figure(size: int) -> str:
        return f"{size:+,}%" if least is None else f"{size * unit:+,.10g}"

    opening = f"{'Up' if change > 0 else 'Down'} {figure(change)[1:]}" if change else "Level"
    listed = ", ".join(f"{name} {figure(size)}" for name, size in parts if size)
    return f"{opening} in {when}{': ' * bool(listed)}{listed}."
