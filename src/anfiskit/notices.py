"""What anfiskit tells its user, as data that each front end words with its own names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """A choice that settles a notice: a Python keyword, and the value to give it, if one is meant.

    Python shows ``duplicates="sum"``, the command line ``--duplicates sum``, and the studio the
    label of its field.
    """

    keyword: str
    value: object = None


@dataclass(frozen=True)
class Private:
    """A fact that quotes the user's rows, and its stand-in for a page that is passed around."""

    quoted: str
    public: str


OptionNamer = Callable[[Option], str]


def as_keyword(option: Option) -> str:
    """Name an option for a Python caller.

    >>> as_keyword(Option("duplicates", "sum")), as_keyword(Option("n_rules"))
    ('duplicates="sum"', 'n_rules')
    """
    if option.value is None:
        return option.keyword
    value = f'"{option.value}"' if isinstance(option.value, str) else repr(option.value)
    return f"{option.keyword}={value}"


class Notice(str):
    """A sentence that keeps its facts. As a string, it is worded for a Python caller.

    Parameters
    ----------
    template : str
        A `str.format` pattern over the facts. Without facts it is plain text. Users' text belongs
        in the facts, so a template with facts is never an f-string.
    kind : str
        A stable name for programs and tests to match.
    changes_answer : bool
        Whether the result depends on what is reported. Front ends lead with such notices.
    **facts
        Columns, counts and the like; an `Option`, a `Private` or another notice.

    Examples
    --------
    >>> notice = Notice(
    ...     "{column} was read as running totals. If it is not, give {option}.",
    ...     kind="running_totals",
    ...     changes_answer=True,
    ...     column="cases",
    ...     option=Option("cumulative", False),
    ... )
    >>> print(notice)
    cases was read as running totals. If it is not, give cumulative=False.
    >>> notice.worded(lambda option: "--no-cumulative")
    'cases was read as running totals. If it is not, give --no-cumulative.'
    """

    template: str
    kind: str
    changes_answer: bool
    facts: Mapping[str, Any]

    def __new__(
        cls, template: str, /, *, kind: str = "note", changes_answer: bool = False, **facts: Any
    ) -> Self:
        """Word the sentence for Python, and keep its parts."""
        notice = super().__new__(cls, _filled(template, facts, as_keyword, quoting=True))
        notice.template, notice.facts = str(template), facts
        notice.kind, notice.changes_answer = kind, changes_answer
        return notice

    def __reduce__(self) -> tuple[Any, ...]:
        return Notice, (str(self),), vars(self)

    def worded(self, name_option: OptionNamer = as_keyword, *, quoting: bool = True) -> str:
        """Word the notice with a front end's names for options, with or without cells."""
        return _filled(self.template, self.facts, name_option, quoting=quoting)

    @property
    def options(self) -> list[Option]:
        """The options that the notice names, in the order of its facts."""
        nested = ([f] if isinstance(f, Option) else _options_of(f) for f in self.facts.values())
        return [option for options in nested for option in options]


def as_notice(source: str | BaseException) -> Notice:
    """Return the notice that an error or a warning carries, or make one of plain text."""
    carried = source.args[0] if isinstance(source, BaseException) and source.args else source
    return carried if isinstance(carried, Notice) else Notice(str(source))


def joined(sentences: Iterable[str], separator: str = " ") -> Notice:
    """Make one notice of several, which keep their facts."""
    parts = {f"part_{k}": as_notice(sentence) for k, sentence in enumerate(sentences)}
    return Notice(
        separator.join(f"{{{name}}}" for name in parts),
        kind=next((part.kind for part in parts.values()), "note"),
        changes_answer=any(part.changes_answer for part in parts.values()),
        **parts,
    )


def by_weight(sentences: Iterable[str]) -> list[Notice]:
    """List each notice once, and first those that change the answer."""
    notices = dict.fromkeys(map(as_notice, sentences))
    return sorted(notices, key=lambda notice: not notice.changes_answer)


def _options_of(fact: object) -> list[Option]:
    return fact.options if isinstance(fact, Notice) else []


def _filled(
    template: str, facts: Mapping[str, Any], name_option: OptionNamer, *, quoting: bool
) -> str:
    def word(fact: object) -> object:
        match fact:
            case Option():
                return name_option(fact)
            case Private():
                return fact.quoted if quoting else fact.public
            case Notice():
                return fact.worded(name_option, quoting=quoting)
        return fact

    return template.format_map({k: word(v) for k, v in facts.items()}) if facts else str(template)
