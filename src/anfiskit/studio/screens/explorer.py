"""A slider for each input, and the figures that follow them."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from markupsafe import Markup

from anfiskit import plots
from anfiskit.fuzzy import Category, FuzzySystem, Input
from anfiskit.fuzzy.explanation import memberships
from anfiskit.plots import space
from anfiskit.studio.forms import Field, Layout
from anfiskit.studio.items import Model
from anfiskit.studio.script import Variable
from anfiskit.studio.view import Panels, View, part
from anfiskit.studio.workers import notice_for
from anfiskit.wording import number, percent

_FEWEST_STEPS = 80
_FIGURES = {"firing": "Firing", "surface": "Surface", "terms": "Terms"}
_ADDITIVE_FIGURES = {"waterfall": "This case", "curves": "Curves", "surface": "Surface"}
_SURFACES = {"contour": "Contours", "3d": "3D"}


class Explorer(View):
    """Draws the rules for the case that the sliders give. Only the figure in view is drawn."""

    name, uses = "explorer", (Model,)

    @property
    def system(self) -> FuzzySystem:
        """The last rules that could be read."""
        system = self.model.system
        assert system is not None
        return system

    @property
    def is_ready(self) -> bool:
        """Whether there are rules to draw."""
        return super().is_ready and self.model.system is not None

    def layout(self) -> Layout:
        """List a control for each input, and under "figure" those that choose the figure."""
        system = self.system
        names, outputs = self.model.input_names, [output.name for output in system.outputs]
        figures = _ADDITIVE_FIGURES if system.is_additive else _FIGURES
        axes = names if self.typed("figure") == ["surface"] else ()
        x, y, *_ = *(names[j] for j in space.ranked_inputs(system.antecedents)), ""
        return [
            *input_fields(self.model),
            "figure",
            Field("figure", "Figure", "tabs", "", figures),
            Field("output", "Output", "one", "", outputs if len(outputs) > 1 else ()),
            Field("x", "Across", "one", "", axes, x),
            Field("y", "Against", "one", "Nothing: a curve", axes, y),
            Field("kind", "Drawn as", "one", "", _SURFACES if axes else ()),
        ]

    @cached_property
    def case(self) -> dict[str, Any]:
        """Each input's value. None is a missing number."""
        values = self.form.values()
        return {name: values.get(f"input:{name}") for name in self.model.input_names}

    @property
    def answers(self) -> dict[str, str]:
        """The answer for each output."""
        system = self.system
        write = number if system.link == "identity" else percent
        return {
            space.answer_name(system, k): "no answer" if math.isnan(value) else write(value)
            for k, value in enumerate(np.ravel(system.predict(self.case)))
        }

    @property
    def drawing(self) -> Markup:
        """The figure that is chosen, or why there is none, so that the controls stay."""
        try:
            return self._drawing()
        except Exception as fault:
            return Markup('<p class="fault">{}</p>').format(notice_for(fault))

    def _drawing(self) -> Markup:
        system, case, value = self.system, self.case, self.form.values().get
        output = value("output")
        match value("figure"):
            case "curves" | "terms" as name:
                return _still_drawing(name, self.model.variable, output)
            case "waterfall":
                figure = plots.waterfall(system, case, output=output)
            case "surface":
                x, y, kind = value("x"), value("y"), value("kind", "contour")
                figure = plots.surface(
                    system, x, None if y == x else y, output=output, at=case, kind=kind
                )
            case _:
                figure = plots.rule_viewer(system, case, output=output)
        return part("drawing", figure)

    def on_draw(self) -> Panels:
        """Follow the controls."""
        return self.panels("answer", "figure")


@lru_cache(maxsize=2)
def _still_drawing(name: str, model: Variable, output: str | None) -> Markup:
    """Draw a figure that no slider moves."""
    is_terms = name == "terms"
    return part(
        "drawing",
        plots.terms(model.value) if is_terms else plots.effects(model.value, output=output),
    )


@lru_cache(maxsize=4)
def input_fields(model: Model) -> list[Field]:
    """Make a menu for each category, and for each number a slider with round steps.

    A number starts at its median in training, and one that was always whole stays whole.
    """
    system, schema = model.system, (model.original or model).schema
    assert system is not None
    summaries = {column.name: column.summary for column in schema.inputs} if schema else {}
    fields = []
    for variable, value in zip(system.inputs, starting_case(system).values(), strict=True):
        keyword, label = f"input:{variable.name}", variable.name
        if isinstance(variable, Category):
            fields.append(Field(keyword, label, "one", "", variable.levels, value))
            continue
        decimals = _decimals(variable)
        if (summary := summaries.get(label)) and summary.quantiles:
            is_whole = all(x.is_integer() for x in summary.quantiles)
            value, decimals = summary.median, min(decimals, 0) if is_whole else decimals
        low, high, value = (round(x, decimals) for x in (*space.span(variable), value))
        span, default = (low, high, float(f"1e{-decimals}")), f"{value:z.12g}"
        fields.append(Field(keyword, label, "slider", "missing", default=default, span=span))
    return fields


def starting_case(system: FuzzySystem) -> dict[str, Any]:
    """Return the typical case or, if no rule fires there, one that the first rule is about."""
    case: dict[str, Any] = plots.typical_case(system)
    if not system.strengths(case).any():
        places = space.sweep(system.inputs, _FEWEST_STEPS + 1)
        grades = memberships(system, places).values()
        for variable, clause, axis, grade in zip(
            system.inputs, system.antecedents[0], places.T, grades, strict=True
        ):
            if clause:
                truth = np.sign(clause) * grade[:, abs(clause) - 1]
                best = axis[truth == truth.max()]
                value = float(best[len(best) // 2])
                levels = getattr(variable, "levels", None)
                case[variable.name] = levels[int(value)] if levels else value
    return case


def _decimals(variable: Input) -> int:
    low, high = space.span(variable)
    step = np.clip((high - low) / _FEWEST_STEPS, 1e-300, 1e300)  # any range can be typed
    return -math.floor(math.log10(step))
