"""The model, its rule text and its compiled kernels."""

from anfiskit.fuzzy.explanation import Explanation
from anfiskit.fuzzy.shape import Shape
from anfiskit.fuzzy.shapes import SHAPES, shape_named
from anfiskit.fuzzy.system import FuzzySystem
from anfiskit.fuzzy.variables import Category, Column, Input, LevelSet, Output, OutputTerm, Term

__all__ = [
    "SHAPES",
    "Category",
    "Column",
    "Explanation",
    "FuzzySystem",
    "Input",
    "LevelSet",
    "Output",
    "OutputTerm",
    "Shape",
    "Term",
    "shape_named",
]
