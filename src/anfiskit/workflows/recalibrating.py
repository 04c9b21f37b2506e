"""Copy an estimator around its recalibrated rules."""

import copy
from typing import Any

import numpy as np

from anfiskit.arrays import Floats
from anfiskit.comparison.held_out import HeldOut
from anfiskit.notices import Notice, Option
from anfiskit.validation.thresholds import choose_threshold, require_storable
from anfiskit.workflows.models import Model


def renewed_estimator(
    model: Model,
    matrix: Floats,
    held_out: HeldOut,
    threshold: float | None,
    sensitivity: float | None,
) -> tuple[Any, list[Notice]]:
    """Return the model to save, with intervals or any threshold set anew on these rows."""
    if model.estimator is None:
        return model.system, []
    estimator, remarks = copy.copy(model.estimator), []
    estimator.system_ = model.system
    if not held_out.classes:
        from anfiskit.estimators.calibration import calibrate
        from anfiskit.learning.fit import HeldOut as Errors

        actual, predicted = np.array([held_out.actual, held_out.predicted], float)[:, :, None]
        levels = {j: c.levels for j, c in enumerate(model.schema.inputs) if c.levels}
        errors = Errors(matrix, actual, predicted, np.ones(len(matrix)))
        vars(estimator).update(calibrate(errors, model.system, levels))
    elif threshold is not None or sensitivity is not None:
        require_storable(held_out.classes, held_out.positive == model.positive)
        estimator.threshold, _ = choose_threshold(held_out, threshold, sensitivity)
    elif model.threshold is not None:
        template = (
            "The recalibrated model keeps its threshold of {cut:g}, which now flags other rows. "
            "To choose it again, give {option}."
        )
        facts: dict[str, Any] = {"cut": model.threshold, "option": Option("sensitivity")}
        remarks.append(Notice(template, kind="threshold", changes_answer=True, **facts))
    return estimator, remarks
