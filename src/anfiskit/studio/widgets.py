"""Pieces of page that the screens share. Any text that they are given is escaped."""

from collections.abc import Sequence

from shiny import ui
from shiny.ui import Tag, TagChild

from anfiskit.studio.jobs import Download
from anfiskit.studio.script import write_script


def button(label: TagChild, press: str, value: object = "", *, look: str = "plain") -> Tag:
    """Make a button that calls, with `value` as text, the handler that `Tab.on` has for `press`."""
    return ui.tags.button(
        label, type="button", class_=look, data_press=press, data_value=str(value)
    )


def fold(summary: str, *children: TagChild) -> Tag:
    """Keep something out of sight until its summary is clicked."""
    return ui.tags.details(ui.tags.summary(summary), *children, class_="fold")


def bullets(sentences: Sequence[str]) -> Tag | None:
    """List sentences, if there are any."""
    return ui.tags.ul(*map(ui.tags.li, sentences)) if sentences else None


def beside(controls: TagChild, content: TagChild) -> Tag:
    """Put controls to the left of what they control, or above it on a phone."""
    return ui.div(ui.tags.aside(controls), ui.div(content, class_="content"), class_="beside")


def invitation(heading: str, sentence: str, *buttons: Tag) -> Tag:
    """Say what will come here, and how to get it."""
    return ui.div(
        ui.h2(heading), ui.p(sentence), ui.div(*buttons, class_="buttons"), class_="invitation"
    )


def takeaways(downloads: Sequence[Download], press: str) -> Tag:
    """Offer files, and the Python that writes them."""
    return ui.div(
        ui.div(
            ui.span("Download", class_="muted"),
            *(button(each.label, press, each.name, look="small") for each in downloads),
            class_="buttons",
        ),
        fold("The same in Python", ui.pre(write_script(each.call for each in downloads))),
        class_="takeaways",
    )
