"""``partition="grown"``: first-order rules, added a few at a time to a linear model."""

from anfiskit.learning.growth.fitting import grow

__all__ = ["grow"]
