"""Stepwise selection among candidate rules, on their Gram matrix alone."""

import numpy as np
from scipy.linalg.blas import dger

from anfiskit.arrays import Bools, Floats

# A candidate with less than this share of its square outside the chosen rules adds nothing new.
NOVELTY = 1e-5
# A move must gain this much deviance, so that rounding error decides nothing.
_LEAST_GAIN = 0.05


def swap_gains(
    sums: Floats, squares: Floats, loadings: Floats, adds: Floats, variances: Floats
) -> Floats:
    """Return the fall in deviance if each candidate replaced each rule, shaped (rules, candidates).

    `sums` (candidates, outputs) and `squares` are the candidates' products with the residuals and
    with themselves, once the rules are projected out, which takes these `loadings`. `adds` and
    `variances` are the rules' coefficients and the diagonal of their inverse Gram matrix.
    """
    shift, sizes = loadings / variances[:, None], (adds**2).sum(axis=1)[:, None]
    explained = (sums**2).sum(axis=1) + shift * (2 * adds @ sums.T + shift * sizes)
    return np.asarray(explained / (squares + shift * loadings) - sizes / variances[:, None])


class Stepwise:
    """Add, drop and swap rules to lower a penalised quadratic loss plus their charges.

    It keeps the Gram matrix swept on the chosen rules (Goodnight 1979), so that every move's gain
    can be read from it. The first rule is the intercept, which stays.

    Parameters
    ----------
    gram : array, shape (rules, rules)
        With the ridge penalty on its diagonal.
    sums : array, shape (rules, outputs)
        Products with the working response.
    charges : array
    signs : array
        1 or -1 where a rule's numbers must have that sign, and otherwise 0.
    conflicts : array of bool, shape (rules, rules)
        Pairs that may not both be chosen.
    """

    def __init__(
        self, gram: Floats, sums: Floats, charges: Floats, signs: Floats, conflicts: Bools
    ) -> None:
        self._swept, self._sums = np.array(gram, order="F"), sums.copy()
        self._charges, self._signs, self._conflicts = charges, signs[:, None], conflicts
        self._floors = NOVELTY * gram.diagonal()
        self._barred = np.zeros(len(gram), bool)
        self.chosen = np.zeros(len(gram), bool)

    @property
    def adds(self) -> Floats:
        """The chosen rules' coefficients."""
        return self._sums[self.chosen]

    def run(self, n_present: int, most_rules: int, most_moves: int) -> None:
        """Start from the first rules, and take the best move until none gains."""
        for rule in range(n_present):
            self._sweep(rule)
        moves = 0
        while True:
            inside = np.flatnonzero(self.chosen)[1:]
            adds, variances = self._sums[inside], -self._swept.diagonal()[inside]
            savings = self._charges[inside] - (adds**2).sum(axis=1) / variances
            if (wrong := (adds * self._signs[inside] < 0).any(axis=1)).any():
                self._sweep(rule := inside[np.where(wrong, savings, -np.inf).argmax()])
                self._barred[rule] = True
            elif len(inside) > most_rules or (savings > _LEAST_GAIN).any():
                self._sweep(inside[savings.argmax()])
            elif moves < most_moves and self._improve(inside, len(inside) < most_rules):
                moves += 1
            else:
                return

    def _improve(self, inside: np.ndarray, has_room: bool) -> bool:
        squares = self._swept.diagonal()
        outside = np.flatnonzero(~self.chosen & ~self._barred)
        if not outside.size:
            return False
        sums, squares = self._sums[outside], np.maximum(squares, self._floors)[outside]
        clashes = self._conflicts[inside][:, outside]
        n_clashes = clashes.sum(axis=0)
        is_fit = has_room & (n_clashes == 0) & (sums * self._signs[outside] >= 0).all(axis=1)
        gains = np.where(is_fit, (sums**2).sum(axis=1) / squares, -np.inf)
        loadings, variances = self._swept[inside][:, outside], -self._swept.diagonal()[inside]
        swaps = swap_gains(sums, squares, loadings, self._sums[inside], variances)
        swaps = np.where(n_clashes == clashes, swaps + self._charges[inside, None], -np.inf)
        net = np.vstack([gains, swaps]) - self._charges[outside]
        # Of moves that differ by rounding error alone, the first is taken.
        leaving, entering = divmod(int((net >= net.max() - 1e-4).argmax()), len(outside))
        if not net[leaving, entering] > _LEAST_GAIN:
            return False
        if leaving:
            self._sweep(inside[leaving - 1])
        self._sweep(outside[entering])
        return True

    def _sweep(self, rule: int) -> None:
        """Take a rule in or out."""
        column, sums = self._swept[:, rule].copy(), self._sums[rule].copy()
        is_in = self.chosen[rule]
        pivot = column[rule] if is_in else max(column[rule], 1e-6 * self._floors[rule])
        dger(-1 / pivot, column, column, a=self._swept, overwrite_a=True)
        self._sums -= column[:, None] * (sums / pivot)
        self._swept[rule] = self._swept[:, rule] = column / abs(pivot)
        self._swept[rule, rule] = -1 / pivot
        self._sums[rule], self.chosen[rule] = sums / abs(pivot), not is_in
