"""How errors go together over horizons and series, which puts quantiles in order as paths."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from anfiskit.arrays import Floats, Ints

# Before errors are seen, they are those of a random walk, and all series share this much of them.
_PRIOR_SHARED = 0.4
_PRIOR_ORIGINS = 10  # how many origins that guess is worth
_FREEDOM, _SHARED_SCALE = 4, 3  # which leave that part's quartiles about where a normal's are


@dataclass(frozen=True, eq=False)
class ErrorCorrelation:
    """A copula: each series' errors are a part that all share, plus a part of its own.

    Attributes
    ----------
    shared, own : array, shape (n_horizons, n_horizons)
        The covariances of the two parts over the horizons. Their sum has a diagonal of about 1.
    """

    shared: Floats
    own: Floats

    @classmethod
    def guess(cls, n_horizons: int) -> Self:
        """Return what to expect before any error is seen."""
        steps = np.arange(1, n_horizons + 1)
        walk = np.sqrt(np.minimum.outer(steps, steps) / np.maximum.outer(steps, steps))
        return cls(_PRIOR_SHARED * walk, (1 - _PRIOR_SHARED) * walk)

    @classmethod
    def fit(cls, errors: Floats, origins: Ints, weights: Floats) -> Self:
        """Learn from errors shaped (cases, horizons), which are NaN where they are not known."""
        known = ~np.isnan(errors)
        ranks = errors.argsort(axis=0).argsort(axis=0)  # NaN sorts last
        scores = ndtri(np.where(known, (ranks + 0.5) / known.sum(axis=0).clip(1), 0.5))
        starts = np.flatnonzero(np.diff(origins, prepend=-1))  # the cases are in order of origin

        def sums(table: Floats) -> Floats:
            """Add up products: within each case, and between the series of each origin."""
            weighted = weights[:, None] * table
            by_origin = np.add.reduceat(weighted, starts)
            return np.array([weighted.T @ table, by_origin.T @ by_origin - weighted.T @ weighted])

        whole, shared = sums(scores) / sums(known * 1.0).clip(1e-9)
        n_origins = np.add.reduceat(known, starts).astype(bool).sum(axis=0)
        n_origins = np.minimum.outer(n_origins, n_origins)
        trust, guess = n_origins / (n_origins + _PRIOR_ORIGINS), cls.guess(errors.shape[1])
        return cls(
            trust * shared + (1 - trust) * guess.shared,
            trust * (whole - shared) + (1 - trust) * guess.own,
        )

    def draw(self, n_series: int, n_paths: int, back: int, seed: int) -> Floats:
        """Draw scores, shaped (series, back + horizons, paths).

        A revision of the `back` latest values goes in part with the first step's error.
        """
        rng, size = np.random.default_rng(seed), len(self.own)
        scores = _factor(self.shared) @ rng.standard_normal((size, n_paths))
        # A turn takes all the series by surprise at once, so the shared part has a t's long tails.
        scores *= np.sqrt(_SHARED_SCALE / rng.chisquare(_FREEDOM, n_paths))
        scores = scores + _factor(self.own) @ rng.standard_normal((n_series, size, n_paths))
        revisions = scores[:, :1] + rng.standard_normal((n_series, back, n_paths))
        return np.concatenate([revisions, scores], axis=1)


def _factor(covariance: Floats) -> Floats:
    """Return a square root of a covariance that was estimated, and may not be quite positive."""
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(vectors * np.sqrt(values.clip(1e-9)) @ vectors.T)
