"""A slider for each input, and the figures that follow them."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from shiny import reactive, render, req, ui
from shiny.ui import Tag, TagAttrs, TagChild

from anfiskit import plots
from anfiskit.fuzzy import Category, FuzzySystem, Input
from anfiskit.fuzzy.explanation import memberships
from anfiskit.plots import space
from anfiskit.studio.fields import Field
from anfiskit.studio.tab import Tab
from anfiskit.studio.widgets import beside
from anfiskit.wording import number, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PIXELS_PER_INCH = (82, 135)
_FEWEST_STEPS = 80
_KINDS = {"contour": "Contours", "3d": "3D"}


class Dial(NamedTuple):
    """What an input's control is made from: a category's levels, or a slider's ends and step."""

    name: str
    levels: tuple[str, ...] = ()
    low: float = 0
    high: float = 0
    decimals: int = 0

    @classmethod
    def of(cls, variable: Input | Category) -> "Dial":
        """Cover an input's range in round steps."""
        if isinstance(variable, Category):
            return cls(variable.name, variable.levels)
        low, high = space.span(variable)
        step = np.clip((high - low) / _FEWEST_STEPS, 1e-300, 1e300)  # any range can be typed
        decimals = -math.floor(math.log10(step))
        return cls(variable.name, (), round(low, decimals), round(high, decimals), decimals)

    def takes(self, value: object) -> bool:
        """Say whether a value suits this input. None is a missing number."""
        return value in self.levels if self.levels else isinstance(value, int | float | None)

    def control(self, value: Any) -> Tag:
        """Make a menu, or a slider with a box for its exact value."""
        if self.levels:
            options = [ui.tags.option(v, value=v, selected=v == value) for v in self.levels]
            controls = [ui.tags.select(*options, aria_label=self.name, class_="form-select")]
        else:
            text = "" if value is None else f"{value:z.12g}"
            ends: TagAttrs = {"min": self.low, "max": self.high, "step": f"1e{-self.decimals}"}
            controls = [
                ui.tags.input(type="number", step="any", value=text, aria_label=self.name),
                ui.tags.input(ends, type="range", value=text, aria_label=self.name),
            ]
        return ui.div(ui.span(self.name), *controls, class_="dial", data_name=self.name)


def layout() -> Tag:
    """Lay out the sliders and the figures. Only the figure in view is drawn."""
    return beside(
        ui.TagList(ui.output_ui("answer", aria_live="polite"), ui.output_ui("dials")),
        ui.div(
            ui.navset_pill(
                ui.nav_panel("Firing", ui.output_ui("firing", class_="drawing")),
                ui.nav_panel(
                    "Surface", ui.output_ui("axes"), ui.output_ui("surface", class_="drawing")
                ),
                ui.nav_panel("Terms", ui.output_ui("terms", class_="drawing")),
                header=ui.output_ui("outputs"),
            ),
            class_="views",
        ),
    )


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
                is_level = isinstance(variable, Category)
                case[variable.name] = Dial.of(variable).levels[int(value)] if is_level else value
    dials = map(Dial.of, system.inputs)
    return {d.name: case[d.name] if d.levels else round(case[d.name], d.decimals) for d in dials}


def serve(tab: Tab, opened: Callable[[], object], system: Callable[[], FuzzySystem]) -> None:
    """Draw the rules for the case that the sliders give. They restart when `opened` changes."""
    # These change only when an edit changes the variables, so that other edits leave the controls.
    controls = reactive.Value[tuple[Dial, ...]]()
    output_names = reactive.Value[tuple[str, ...]]()
    values = reactive.Value[dict[str, Any]]({})

    @reactive.effect(priority=2)
    @reactive.event(opened)
    def _start_afresh() -> None:
        values.set({})
        controls.unset()

    @reactive.effect(priority=1)
    def _follow_the_variables() -> None:
        _set_if_changed(controls, tuple(map(Dial.of, system().inputs)))
        _set_if_changed(output_names, tuple(output.name for output in system().outputs))

    @reactive.effect(priority=1)
    @reactive.event(tab.input.case)
    def _follow_the_sliders() -> None:
        values.set(dict(tab.input.case()))

    @reactive.calc
    @reactive.event(controls)
    def start() -> dict[str, Any]:
        return starting_case(system())

    @reactive.calc
    def case() -> dict[str, Any]:
        given = values()
        return start() | {
            d.name: given[d.name] for d in controls() if d.name in given and d.takes(given[d.name])
        }

    def output() -> str | None:
        names = output_names()
        return name if len(names) > 1 and (name := tab.input.view_output()) in names else None

    @render.ui
    @reactive.event(controls)
    def dials() -> TagChild:
        return [dial.control(case()[dial.name]) for dial in controls()]

    @render.ui
    def answer() -> TagChild:
        rules = system()
        write = number if rules.link == "identity" else percent
        return [
            ui.div(
                ui.span(space.answer_name(rules, k)),
                ui.tags.b("no answer" if math.isnan(value) else write(value)),
            )
            for k, value in enumerate(np.ravel(rules.predict(case())))
        ]

    @render.ui
    def outputs() -> Tag | None:
        names = output_names()
        return Field("output", "Output").control("view", names) if len(names) > 1 else None

    @render.ui
    def firing() -> Tag:
        return _drawing(plots.rule_viewer(system(), case(), output=output()))

    @render.ui
    @reactive.event(controls)
    def axes() -> TagChild:
        names = [dial.name for dial in controls()]
        x, *y = (names[j] for j in space.ranked_inputs(system().antecedents)[:2])
        return [
            Field("x", "Across", blank="").control("view", names, x),
            Field("y", "Against", blank="Nothing: a curve").control("view", names, "".join(y)),
            Field("kind", "Drawn as", blank="", choices=_KINDS).control("view"),
        ]

    @render.ui
    def surface() -> Tag:
        x, y, kind = tab.input.view_x(), tab.input.view_y(), tab.input.view_kind()
        req(x in case() and (not y or y in case()))
        y = None if y in ("", x) else y
        return _drawing(plots.surface(system(), x, y, output=output(), at=case(), kind=kind))

    @render.ui
    def terms() -> Tag:
        return _drawing(plots.terms(system()))


def _drawing(figure: "Figure") -> Tag:
    """Let a figure fill its place, between the sizes at which its text reads well."""
    least, most = (round(figure.get_figwidth() * scale) for scale in _PIXELS_PER_INCH)
    return ui.div(ui.HTML(plots.svg(figure)), style=f"min-width:{least}px;max-width:{most}px")


def _set_if_changed(value: reactive.Value[Any], new: object) -> None:
    with reactive.isolate():
        if not value.is_set() or value() != new:
            value.set(new)
