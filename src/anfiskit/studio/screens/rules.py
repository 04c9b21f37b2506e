"""The rules screen: the explorer above, and under it the rule text with what a check finds."""

from functools import partial

from shiny import reactive, render, req, ui
from shiny.ui import Tag

from anfiskit.errors import InputError, count_of
from anfiskit.fuzzy import FuzzySystem
from anfiskit.studio import jobs
from anfiskit.studio.screens import explorer
from anfiskit.studio.sources import Rules
from anfiskit.studio.tab import Tab
from anfiskit.studio.widgets import bullets, button, invitation, takeaways
from anfiskit.studio.workers import Outcome, message_for


def screen() -> Tag:
    """Lay out the screen. The style sheet hides its workspace until there are rules."""
    text = ui.tags.textarea(id="rule_text", wrap="off", spellcheck="false", aria_label="Rule text")
    editor = ui.div(ui.pre(id="line_numbers", aria_hidden="true"), text, class_="editor")
    tuning = ui.div(
        ui.h2("Tune on data"),
        ui.output_ui("tune_form"),
        ui.div(
            ui.p("Training moves the terms to fit a table.", class_="muted"),
            button("Open a table", "go", "data"),
        ),
        id="tuning",
    )
    return ui.div(
        ui.output_ui("rules_heading"),
        ui.div(
            explorer.layout(),
            ui.div(
                ui.div(ui.h2("Rule text"), editor),
                ui.div(ui.h2("Check"), ui.output_ui("findings"), tuning),
                class_="editing",
            ),
            ui.output_ui("rules_takeaways"),
            class_="workspace",
        ),
        id="rules_screen",
    )


class Editor:
    """A tab's rules as they are being edited. Text that others replace can be brought back."""

    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._opened = reactive.Value[Rules | None](None)
        self._rules = reactive.Value[Rules | None](None)  # from the last text that could be read
        self._fault = reactive.Value("")
        self._earlier = reactive.Value[tuple[tuple[Rules, str], ...]](())
        self._text, self._was_offered = "", False
        explorer.serve(tab, self._opened, lambda: self._current().system)
        self._serve_buttons()
        self._serve_findings()
        self._serve_surroundings()

        @reactive.effect(priority=1)  # before a press that came with the last keystrokes
        @reactive.event(tab.input.rule_text)
        def _edit() -> None:
            self._read(tab.input.rule_text())

    def open(self, rules: Rules) -> None:
        """Turn to these rules."""
        self._replace(rules)
        self._tab.go("rules")

    def offer(self, rules: Rules) -> None:
        """Have a result's rules ready on the screen, unless the user is at work on others."""
        opened = self._opened()
        if opened is None or (self._was_offered and self._text == opened.text):
            self._show(rules, rules.text)
            self._was_offered = True

    def sound_rules(self) -> Rules:
        """Return the rules that the text says, or refuse while it has a fault."""
        if self._fault():
            raise InputError(f"Mend the rule text first.\n{self._fault()}")
        return self._current()

    def _current(self) -> Rules:
        rules = self._rules()
        req(rules)
        assert rules is not None
        return rules

    def _replace(self, rules: Rules) -> None:
        if (before := self._rules()) and self._text != rules.text:
            self._earlier.set((*self._earlier(), (before, self._text)))
        self._show(rules, rules.text)

    def _go_back(self, _: str) -> None:
        """Step back. The present text goes to the far end, so it comes round again."""
        if earlier := self._earlier():
            self._earlier.set(((self._current(), self._text), *earlier[:-1]))
            self._show(*earlier[-1])

    def _show(self, rules: Rules, text: str) -> None:
        self._was_offered = False
        self._opened.set(rules)
        self._rules.set(rules)
        self._read(text)
        ui.update_text_area("rule_text", value=text, session=self._tab.session)

    def _read(self, text: str) -> None:
        self._text = text
        if opened := self._opened():
            try:
                unedited = text == opened.text
                rules = opened if unedited else Rules.typed(opened.title, opened.stem, text)
            except Exception as fault:
                self._fault.set(message_for(fault))
            else:
                self._rules.set(rules)
                self._fault.set("")

    def _serve_buttons(self) -> None:
        tab = self._tab

        def complete(_: str) -> None:
            job = partial(jobs.complete, self.sound_rules())
            tab.start("Filling the gaps", job, lambda outcome: self._replace(outcome.value))

        def download(name: str) -> None:
            tab.download(jobs.downloads_of(self.sound_rules(), tab.data()), name)

        tab.on("example_rules", lambda _: self.open(Rules.example()))
        tab.on("earlier_rules", self._go_back)
        tab.on("complete", complete)
        tab.on("rules_download", download)

    def _serve_findings(self) -> None:
        checked = reactive.Value[FuzzySystem | None](None)

        @reactive.extended_task
        async def check(system: FuzzySystem) -> Outcome:
            return await self._tab.workers.run(partial(jobs.check, system))

        self._tab.session.on_ended(check.cancel)

        @reactive.effect
        def _check_the_latest() -> None:
            """Start when the last check is over, so that edits in between never queue."""
            if check.status() != "running" and checked() is not (system := self._current().system):
                checked.set(system)
                check.invoke(system)

        @render.ui
        def findings() -> Tag:
            if fault := self._fault():
                kept = ui.p("The figures show the last rules that could be read.", class_="muted")
                return ui.div(ui.p(fault, class_="fault", role="alert"), kept)
            if check.status() != "success" or checked() is not self._current().system:
                return ui.p("Checking…", class_="muted")
            audit, error, _ = check.result()
            if error:
                return ui.p(error, class_="fault")
            sentences = str(audit).splitlines()
            return ui.div(
                ui.div(bullets(sentences), class_="findings", tabindex="0"),
                button("Fill the gaps", "complete") if audit.gaps else None,
            )

    def _serve_surroundings(self) -> None:
        tab = self._tab

        @render.ui
        def rules_heading() -> Tag:
            if (rules := self._rules()) is None:
                return invitation(
                    "Explore and edit rules",
                    "Move a slider for each input, and watch the rules fire. The rules come from "
                    "a fit, from a model file, or from an example that you rewrite.",
                    button("Open the example", "example_rules", look="primary"),
                    button("Open a file", "go", "data"),
                )
            system = rules.system
            size = f"{count_of(system.n_rules, 'rule')}, {count_of(len(system.inputs), 'input')}"
            back = button("Back to the earlier rules", "earlier_rules", look="small")
            return ui.div(
                ui.div(ui.h1(rules.title), ui.p(size, class_="muted")),
                back if self._earlier() else None,
                class_="toolbar",
            )

        @render.ui
        def rules_takeaways() -> Tag:
            return takeaways(jobs.downloads_of(self._current(), tab.data()), "rules_download")
