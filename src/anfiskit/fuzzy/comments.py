"""An author's comments, kept with what they describe so that they outlive completing and tuning."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from anfiskit.fuzzy.faults import numbered_lines

# What the writer adds by itself, and so adds afresh each time.
_WRITTEN = re.compile(r"^((rule \d+|odds ratio [-+.e\d]+)(  # |$)|Rounded to \d+ significant .*)")


class Comment(NamedTuple):
    """A line of comment, above its place or beside it.

    A place is "" for the top, "end", "rule 3", "input age", or "input age: old" for a term.
    """

    place: str
    text: str
    beside: bool = False


def authored(found: Iterable[tuple[int, str, bool]], places: dict[int, str]) -> Iterator[Comment]:
    """Place the comments that a person wrote, given each statement's place by its last line."""
    ends = list(places)
    for line, text, is_beside in found:
        if (own := _WRITTEN.sub("", text)) or not (text or is_beside):
            k = bisect_left(ends, line)
            place = places[ends[k]] if k < len(ends) else "end"
            yield Comment(place if k or is_beside else "", own, is_beside)


def with_comments(parts: list[list[tuple[str, str]]], comments: Iterable[Comment]) -> str:
    """Join paragraphs of (place, line). A comment whose place has gone moves to the top."""
    top, end = list[str](), list[str]()
    above = {place: list[str]() for part in parts for place, _ in part} | {"": top, "end": end}
    beside = {place: "" for place in above if place not in ("", "end")}
    for place, text, is_beside in comments:
        for _, line in numbered_lines(text):
            if is_beside and place in beside:
                beside[place] += f"  # {line}"
            else:
                above.get(place, top).append(f"# {line}".rstrip())

    def lines(part: list[tuple[str, str]]) -> Iterator[str]:
        for place, line in part:
            yield from ("  " * line.startswith(" ") + text for text in above[place] if place)
            yield line + beside.get(place, "")

    paragraphs = [top, *(list(lines(part)) for part in parts), end]
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs if paragraph)
