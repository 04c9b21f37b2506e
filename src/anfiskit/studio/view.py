"""A view of a workspace: one form, what its buttons do, and the template that draws it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar
from urllib.parse import urlencode

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from anfiskit import plots, reports
from anfiskit.errors import InputError, count_of
from anfiskit.reports.blocks import Column
from anfiskit.studio.forms import Form, Layout
from anfiskit.studio.items import Download, Item, Model, Result, Table
from anfiskit.studio.script import write_script
from anfiskit.studio.tasks import Message
from anfiskit.studio.workers import Job, Outcome
from anfiskit.studio.workspace import AnyItem, Workspace

Panels = dict[str, str]  # elements to replace, by their ids

_SHOWN_ROWS, _SHOWN_COLUMNS = 12, 40


class View:
    """Made afresh for each request, from the ids in its address.

    The page's action "fit" calls the method `on_fit`, with its button's value if that has one.
    The method may return `Panels`, or an address to go to.
    """

    name: ClassVar[str]  # of its address, its template and its form
    label: ClassVar[str] = ""  # in the menu; a view with none is part of another's page
    uses: ClassVar[tuple[type[Item], ...]] = ()  # the kinds of item that its form is about

    def __init__(self, workspace: Workspace, query: Mapping[str, str]) -> None:
        self.workspace, self.query = workspace, query
        self.is_stale = any(id_ not in workspace.items for id_ in query.values())

    def find(self, kind: type[AnyItem]) -> AnyItem | None:
        """Return the item of a kind that the address names, or else the chosen one."""
        item = self.workspace.items.get(self.query.get(kind.kind, ""))
        return item if isinstance(item, kind) else self.workspace.chosen(kind)

    def require(self, kind: type[AnyItem]) -> AnyItem:
        """Return the item of a kind, for a form that cannot do without."""
        if (item := self.find(kind)) is None:
            raise InputError(f"Open a {kind.kind} first.")
        return item

    @property
    def table(self) -> Table:
        """The table in use."""
        return self.require(Table)

    @property
    def model(self) -> Model:
        """The model in use."""
        return self.require(Model)

    @property
    def subjects(self) -> list[Item]:
        """The items that the form is about."""
        return [item for kind in self.uses if (item := self.find(kind))]

    @property
    def is_ready(self) -> bool:
        """Whether the workspace has all that the form needs."""
        return len(self.subjects) == len(self.uses)

    @property
    def results(self) -> list[Result]:
        """The screen's results for the items in use, newest first."""
        ids = {item.id for item in self.subjects}
        return [
            result
            for result in self.workspace.all(Result)
            if result.screen == self.name
            and (result.id == self.query.get("result") or ids <= {s.id for s in result.sources})
        ]

    @property
    def result(self) -> Result | None:
        """The result that the address names, or else the newest."""
        named = (result for result in self.results if result.id == self.query.get("result"))
        return next(named, None) or next(iter(self.results), None)

    @property
    def shown(self) -> list[Item]:
        """Every item on the page. Its address names them, so it shows the same again."""
        return [*self.subjects, *filter(None, [self.result])]

    @property
    def place(self) -> tuple[str, ...]:
        """The view and its items, which find what was typed here, and who asked for a job."""
        return self.name, *(item.id for item in self.subjects)

    @property
    def form(self) -> Form:
        """The form, with what has been typed in it for these items."""
        layout = self.layout() if self.is_ready else ()
        return Form(self.name, layout, self.workspace.drafts[self.place])

    def layout(self) -> Layout:
        """List the form's fields."""
        return ()

    def typed(self, keyword: str, default: str = "") -> list[str]:
        """Return a field's entry, for the fields that depend on it."""
        return self.workspace.drafts[self.place].entries.get(keyword, [default])

    def downloads(self) -> Sequence[Download]:
        """List the files on offer."""
        return self.result.downloads if self.result else ()

    def url(self, path: str = "") -> str:
        """Return the address of the page or of a `path` below it."""
        return address(f"{self.name}/{path}".rstrip("/"), *self.shown)

    def link(self, item: Item) -> str:
        """Return the address of the page that shows an item."""
        sources = [source for source in item.sources if source.id in self.workspace.items]
        return address(item.screen, *sources, item)

    def render(self, **context: Any) -> Markup:
        """Draw the whole view."""
        return Markup(templates().get_template(f"{self.name}.html").render(view=self, **context))

    def panels(self, *names: str, **context: Any) -> Panels:
        """Draw some blocks of the template again. Each is one element, with the block's name."""
        template = templates().get_template(f"{self.name}.html")
        scope = template.new_context({"view": self, **context})
        return {name: "".join(template.blocks[name](scope)) for name in names}

    def on_keep(self) -> None:
        """Do nothing more than each action does: keep the form's entries."""

    def start(
        self, activity: str, job: Job, then: Callable[[Outcome], Item], *, is_analysis: bool = True
    ) -> None:
        """Queue what the form asks for. If it fails, the form shows why and nothing changes."""
        form, place, back = self.form, self.place, self.url()

        def finish(outcome: Outcome) -> Message:
            if outcome.error:
                form.draft.error, form.draft.notices = outcome.error, outcome.notices
                why = [form.word(outcome.error)]
                return Message(f"{activity} failed.", why, True, back, place)
            item = then(outcome)
            return Message(f"{item.name} is ready.", link=self.link(item), asked_at=place)

        key = place, activity, repr([form.entry(each) for each in form.fields.values()])
        self.workspace.tasks.start(activity, job, finish, key=key, is_analysis=is_analysis)


def address(path: str, *items: Item) -> str:
    """Return the address of a screen, for these items."""
    return f"/{path}?{urlencode({item.kind: item.id for item in items})}".rstrip("?")


def part(macro: str, *args: Any) -> Markup:
    """Draw one of the parts that the templates share."""
    return Markup(getattr(templates().globals["parts"], macro)(*args))


@cache
def templates() -> Environment:
    """Load the templates. All text that they are given is escaped."""
    environment = Environment(
        loader=PackageLoader("anfiskit.studio"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {kind.__name__: kind for kind in Item.__subclasses__()}
    environment.globals |= {"address": address, "count_of": count_of}
    environment.filters |= {
        "script": lambda downloads: write_script(each.call for each in downloads),
        "svg": lambda figure: Markup(plots.svg(figure)),
        "as_columns": _as_columns,
    }
    environment.globals["parts"] = environment.get_template("parts.html").module
    return environment


def _as_columns(frame: pd.DataFrame) -> list[Column]:
    """Write the first cells. A number may be a year or a code, so it gets no separators."""
    shown = frame.iloc[:_SHOWN_ROWS, :_SHOWN_COLUMNS]
    formats = {str(name): "{:.10g}" for name in shown if shown[name].dtype.kind in "fiu"}
    return reports.Table(shown, formats=formats).columns
