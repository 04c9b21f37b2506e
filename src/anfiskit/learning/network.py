"""A rule base as a trainable network: the Python side of the compiled pass."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from anfiskit.arrays import Floats, Ints
from anfiskit.fuzzy import Column, FuzzySystem
from anfiskit.fuzzy import layout as at
from anfiskit.fuzzy.threads import in_threads
from anfiskit.learning.backward import premise_jacobian
from anfiskit.learning.kernels import Sums, SweepSpec
from anfiskit.learning.problem import Problem
from anfiskit.learning.rows import Rows
from anfiskit.learning.workspace import Layers, Workspace

# The arithmetic in one thread's task, about a third of a millisecond's worth.
_TASK_SIZE = 3_500_000
_MOST_TASKS = 64
_INSPECTED_ROWS = 1024

_NO_INTS = np.empty(0, np.int64)
_NO_PAIRS = np.empty((0, 2), np.int64)
_UNWANTED_3, _UNWANTED_4 = np.empty((0, 0, 0)), np.empty((0, 0, 0, 0))


class Network:
    """A system's structure, with any parameters and coefficients, run over a problem's rows.

    Attributes
    ----------
    system : FuzzySystem
        The structure. Its terms and rule weights give the starting `parameters`.
    shape : tuple of int
        The shape of the coefficients: outputs, rules, and 1 + the number of `columns`.
    """

    def __init__(
        self,
        problem: Problem,
        system: FuzzySystem,
        columns: Sequence[Column] | None = None,
        term_of_rule: Ints = _NO_INTS,
    ) -> None:
        self.system = system
        self.columns = tuple(problem.columns if columns is None else columns)
        self.layout = at.lay_out(system, self.columns)
        self.parameters = at.parameters_of(system)
        self.shape = (len(system.outputs), system.n_rules, 1 + len(self.columns))
        # Under the squared loss every output has the same hessian, so one set of moments serves.
        self.n_hessians = 1 if problem.loss == "squared" else self.shape[0]
        self.n_terms = int(term_of_rule.max()) + 1 if term_of_rule.size else system.n_rules
        self._spec = SweepSpec(problem.loss == "logistic", term_of_rule.astype(np.int64), _NO_PAIRS)
        self._unread = Sums(np.zeros(1), _UNWANTED_4, _UNWANTED_3, _UNWANTED_4)
        self._may_move = bool(problem.premise)
        self._spare: dict[int, list[Workspace]] = defaultdict(list)
        n_outputs, n_rules, n_columns = self.shape
        self._gradient_shape = (n_outputs, at.padded(n_rules), at.padded(n_columns))
        self._work = n_outputs * n_rules * (n_columns + 4) + 8 * len(self.layout.clauses)

    def loss(self, rows: Rows, parameters: Floats, coefficients: Floats) -> float:
        """Return the weighted sum of the rows' losses."""
        return float(self.sweep(rows, parameters[None], coefficients[None]).loss[0])

    def gradient(
        self, rows: Rows, parameters: Floats, coefficients: Floats
    ) -> tuple[float, Floats]:
        """Return the loss and its gradient by the parameters."""
        sums = self.sweep(rows, parameters[None], coefficients[None], by_parameter=True)
        return sums.loss.item(), sums.by_parameter.ravel()

    def sweep(
        self,
        rows: Rows,
        parameters: Floats,
        coefficients: Floats,
        *,
        by_coefficient: bool = False,
        by_parameter: bool = False,
        moments: bool = False,
    ) -> Sums:
        """Add up the loss, and whatever else is asked for, for a stack of candidates.

        A rule weight's entry in `by_parameter` is by the weight's logarithm. `gram_index` turns
        `moments` into Gram matrices.
        """
        n, spec, work = len(parameters), self._spec, self._work
        if moments:
            spec = self._moments_spec[0]
            work += self.n_hessians * len(spec.pairs) * (self._n_column_pairs + 4) // 3

        def run(part: Rows) -> Sums:
            sums = Sums(
                np.zeros(n),
                np.zeros((n, *self._gradient_shape)) if by_coefficient else _UNWANTED_4,
                np.zeros((*parameters.shape, 1)) if by_parameter else _UNWANTED_3,
                np.zeros((n, self.n_hessians, len(spec.pairs), self._n_column_pairs))
                if moments
                else _UNWANTED_4,
            )
            space = self._borrow(at.block_width(len(part.X)))
            space.run(spec, part, parameters, coefficients, sums)
            self._spare[space.width].append(space)
            return sums

        n_tasks = min(n * work * len(rows.X) // _TASK_SIZE, len(rows.X) // 256, _MOST_TASKS)
        if n_tasks < 2:
            total = run(rows)
        else:
            results = in_threads(run, rows.in_parts(n_tasks - n_tasks % 2))
            total = next(results)
            for sums in results:
                for running, addition in zip(total, sums, strict=True):
                    running += addition
        if by_coefficient:
            _, n_rules, n_columns = self.shape
            return Sums(total[0], total[1][:, :, :n_rules, :n_columns], total[2], total[3])
        return total

    def layers(
        self, rows: Rows, parameters: Floats, coefficients: Floats, *, jacobian: bool = False
    ) -> Layers:
        """Open the network up for a few rows. The views are to be read, before its next run."""
        space = self.loaded(rows, parameters, coefficients)
        self._spare[space.width].append(space)
        layers = space.layers(len(rows.X))
        if not jacobian:
            return layers
        by_row = np.zeros((self.shape[0], len(parameters), space.width))
        for k, out in enumerate(by_row):
            chosen = np.zeros_like(space.scratch.gradient)
            chosen[k] = 1.0
            premise_jacobian(self.layout, parameters, space.block, chosen, space.scratch.tile, out)
        return layers._replace(jacobian=by_row[:, :, : len(rows.X)])

    def loaded(self, rows: Rows, parameters: Floats, coefficients: Floats) -> Workspace:
        """Run a few rows as one block, and hand over the space that holds it."""
        space = self._borrow(at.padded(len(rows.X), at.LANES))
        space.run(self._spec, rows, parameters[None], coefficients[None], self._unread)
        return space

    def all_layers(
        self, rows: Rows, parameters: Floats, coefficients: Floats, *, jacobian: bool = False
    ) -> Iterator[Layers]:
        """Yield `layers` for any number of rows, a run at a time."""
        for part in rows.in_parts(-(-len(rows.X) // _INSPECTED_ROWS)):
            yield self.layers(part, parameters, coefficients, jacobian=jacobian)

    def outputs(self, rows: Rows, parameters: Floats, coefficients: Floats) -> Floats:
        """Return the outputs before the link, shaped (rows, outputs)."""
        runs = self.all_layers(rows, parameters, coefficients)
        return np.concatenate([layers.outputs.T.copy() for layers in runs])

    @cached_property
    def gram_index(self) -> Ints:
        """Where each entry of the Gram matrix lies in one output's flattened moments."""
        size = self.n_terms * self.shape[2]
        pair_of, column_pair_of = self._moments_spec[1], _pair_numbers(self.shape[2])
        index = pair_of[:, None, :, None] * self._n_column_pairs + column_pair_of[:, None, :]
        return index.reshape(size, size)

    @cached_property
    def _n_column_pairs(self) -> int:
        return at.padded(self.shape[2] * (self.shape[2] + 1) // 2)

    @cached_property
    def _moments_spec(self) -> tuple[SweepSpec, Ints]:
        """List one moment for each distinct product of two rules' strengths, and index them.

        On a grid most products repeat: (low, high) x (high, low) is (low, low) x (high, high).
        With a random code for each clause, equal sums of codes mark equal products.
        """
        rules, system = self.layout.rules, self.system
        codes = _random_codes(len(rules) + len(self.layout.clauses))
        pooled = self._spec.term_of_rule.size > 0
        if self.layout.multiplies and (system.weights == 1).all() and not pooled:
            clauses = rules[:, at.FIRST_CLAUSE :]
            codes = np.where(clauses < 0, 0, codes[clauses]).sum(axis=1)
        codes = codes[: self.n_terms]
        _, first, pair_of = np.unique(
            codes[:, None] + codes, return_index=True, return_inverse=True
        )
        pairs = np.zeros((at.padded(len(first)), 2), np.int64)
        pairs[: len(first)] = np.column_stack(np.divmod(first, self.n_terms))
        return self._spec._replace(pairs=pairs), pair_of.reshape(self.n_terms, self.n_terms)

    def _borrow(self, width: int) -> Workspace:
        """Take scratch space that no other thread is using."""
        try:
            return self._spare[width].pop()
        except IndexError:
            n_pooled = self.n_terms if self._spec.term_of_rule.size else 0
            return Workspace(self.layout, width, n_pooled, backward=self._may_move)


@lru_cache(maxsize=8)
def _random_codes(count: int) -> Ints:
    return np.random.default_rng(0).integers(2**55, size=count)


def _pair_numbers(count: int) -> Ints:
    """Return the place of each pair of `count` things, in the order that the kernel makes them."""
    high, low = np.maximum.outer(*[np.arange(count)] * 2), np.minimum.outer(*[np.arange(count)] * 2)
    return np.asarray(high * (high + 1) // 2 + low)
