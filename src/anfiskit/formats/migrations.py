"""Bring a model that an earlier release stored up to today's format, before it is rebuilt."""

from collections.abc import Callable

from anfiskit.formats.state import StoredEstimator, Value

# By the version that they read: steps that each change one stored estimator in place.
_STEPS: dict[int, list[Callable[[StoredEstimator], None]]] = {1: []}


def upgraded(stored: Value, version: int) -> Value:
    """Apply every step since `version` to an estimator, and to those inside it."""
    if isinstance(stored, StoredEstimator):
        for inner in (*stored.settings.values(), *stored.fitted.values()):
            upgraded(inner, version)
        for written, steps in _STEPS.items():
            for step in steps if written >= version else ():
                step(stored)
    return stored
