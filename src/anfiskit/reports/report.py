"""The form of every report: the answer in sentences, and then sections of blocks."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike

from rich.console import Console, ConsoleOptions, RenderableType

from anfiskit.notices import Notice, OptionNamer, as_keyword, as_notice, by_weight
from anfiskit.reports.blocks import Block, Bullets, Chart, literal


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. One with nothing to show is left out.

    Attributes
    ----------
    title : str
    blocks : sequence of str, Bullets, Code, Chart, Rules or Table
        A string is a paragraph.
    page_only : bool
        Leave it out of the terminal's view.
    folded : bool
        On the page, keep it closed until it is clicked.
    """

    title: str
    blocks: Sequence[Block]
    _: KW_ONLY
    page_only: bool = False
    folded: bool = False


@dataclass(frozen=True, repr=False)
class Report:
    """A report, to print with Rich or to write as one self-contained page.

    Attributes
    ----------
    title : str
    opening : sequence of str
        The answer, in plain sentences.
    sections : sequence of Section
    subtitle : str
    notices : sequence of str
        The result's choices and notices. A page leads with those that change the answer.

    Examples
    --------
    >>> print(Report("Beds", ["There are enough."], [Section("Why", [Bullets(["Few came."])])]))
    There are enough.
    <BLANKLINE>
    Why
    - Few came.
    """

    title: str
    opening: Sequence[str] = ()
    sections: Sequence[Section] = ()
    subtitle: str = ""
    notices: Sequence[str] = ()

    @property
    def cautions(self) -> list[Notice]:
        """The notices that change the answer."""
        return [notice for notice in by_weight(self.notices) if notice.changes_answer]

    def worded(self, name_option: OptionNamer = as_keyword) -> "Report":
        """Word each notice with a front end's names for options.

        A report gets passed around, so it names the lines at fault without quoting their cells.
        """

        def word(sentence: str) -> Notice:
            notice = as_notice(sentence)
            text = notice.worded(name_option, quoting=False)
            return Notice(text, kind=notice.kind, changes_answer=notice.changes_answer)

        def word_block(block: Block) -> Block:
            if isinstance(block, Bullets):
                return Bullets(list(map(word, block.items)))
            return word(block) if isinstance(block, str) else block

        return replace(
            self,
            opening=list(map(word, self.opening)),
            sections=[replace(s, blocks=list(map(word_block, s.blocks))) for s in self.sections],
            notices=list(map(word, self.notices)),
        )

    def html(self, *, command: str = "") -> str:
        """Return the whole page, which ends with the version and the `command` that made it."""
        from anfiskit.reports.page import render

        return render(self.worded(), command=command, whole=True)

    def fragment(self) -> str:
        """Return the report as one element for another page, whose styles it leaves alone."""
        from anfiskit.reports.page import render

        return render(self.worded(), command="", whole=False)

    def write(self, path: str | PathLike[str], *, command: str = "") -> None:
        """Write the page to a file, which is replaced only once the page is complete."""
        from anfiskit.files import write_text

        write_text(path, self.html(command=command))

    def __rich_console__(self, _: Console, __: ConsoleOptions) -> Iterator[RenderableType]:
        yield literal(" ".join(self.opening) or self.title)
        for section in self.sections:
            blocks = [] if section.page_only else section.blocks
            for k, block in enumerate(b for b in blocks if not isinstance(b, Chart)):
                yield ""
                if k == 0:
                    yield literal(section.title, "bold underline")
                yield literal(block) if isinstance(block, str) else block

    def __str__(self) -> str:
        text = io.StringIO()
        Console(file=text, width=100, color_system=None, force_jupyter=False).print(self)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return self.fragment()


def data_section(choices: Sequence[str], notices: Sequence[str]) -> Section:
    """List what was inferred and what was repaired. A terminal has had these as messages."""
    blocks: list[Block] = [Bullets(choices)] if choices else []
    if notices:
        blocks += ["Repaired, set aside or in doubt:", Bullets(by_weight(notices))]
    else:
        blocks.append("Nothing was repaired or set aside.")
    return Section("What was done to the data", blocks, page_only=True)
