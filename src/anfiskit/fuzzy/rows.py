"""A user's rows, in whatever container, as the matrix of floats that kernels read."""

from collections.abc import Sequence

from anfiskit.arrays import Floats
from anfiskit.fuzzy.variables import Category, Input
from anfiskit.tables.frames import Table
from anfiskit.tables.schema import ColumnSchema, Schema

__all__ = ["Table", "as_matrix", "schema_of"]


def as_matrix(X: Table, inputs: Sequence[Input | Category]) -> Floats:
    """Return rows by inputs, with NaN for missing and each level as its index."""
    return schema_of(inputs).read(X)


def schema_of(inputs: Sequence[Input | Category]) -> Schema:
    """Say how to read the column of each of a system's inputs."""
    return Schema(
        tuple(ColumnSchema(v.name, getattr(v, "levels", None), v.missing_codes) for v in inputs)
    )
