"""The words of rule text: how names are spelled, and how lines break into statements."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple, TypeVar

from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.faults import LineError, numbered_lines

Named = TypeVar("Named")

# What follows `use`, for a choice of each of a system's settings.
SETTINGS = {
    "and_method": "{} for and",
    "or_method": "{} for or",
    "implication": "{} for implication",
    "aggregation": "{} for aggregation",
    "output_method": "{} for outputs",
    "link": "{} link",
}
# A name that is one of these words is written in quotes.
_RESERVED = frozenset(
    {"if", "then", "is", "not", "and", "or", "with", "either", "always", "never", "missing"}
)
# The added range has the accents and vowel signs that \w leaves out, as in Hindi and Thai.
_WORD = r"[^\W\d](?:\.?[\w\u0300-\u167f])*+"
_TOKEN = re.compile(
    rf"""(?P<comment>\#.*|//.*|^\s*+%.*)
    |(?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?)
    |(?P<word>{_WORD})
    |(?P<quoted>"(?:[^"\\]|\\.)*+"|'[^']*+'
        |\u201c[^\u201d]*+\u201d|\u2018[^\u2019]*+\u2019)
    |(?P<sign>["'\u201c\u2018].*|\S)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r'\\(?:["\\nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})')
# What word processors put in place of - and *.
_TYPESET = {"\u2212": "-", "\u2013": "-", "\u00d7": "*", "\u00b7": "*"}
_THRESHOLD = (
    "Define a term, as in old = ramp_up(75, 85), and write: age is old. "
    "Or write: age rises from 75 to 85"
)
_ELSE = "For a catch-all, write: always risk is low with 0.001"
# Advice for what people write from habit, wherever it is out of place.
_HABITS = {
    **dict.fromkeys("<>\u2264\u2265", _THRESHOLD),
    **dict.fromkeys(("else", "otherwise"), _ELSE),
    "%": "Write 10% as 0.1.",
    "/": "Multiply instead, as in: 0.5 * age",
    "=": "A rule says 'is', as in: smoker is yes",
    "&": "Write 'and'.",
    "|": "Write 'or'.",
}
_JOINERS = frozenset({"and", "or", "then", "with", "+", "-", "*", ","})


def spell(name: str) -> str:
    r"""Write a name so that it reads back, whatever it holds.

    >>> print(spell("age"), spell("blood pressure"), spell("not"), spell("two\nlines"))
    age "blood pressure" "not" "two\nlines"
    """
    if re.fullmatch(_WORD, name) and name.isprintable() and name.casefold() not in _RESERVED:
        return name
    return '"' + "".join(map(_escape, name)) + '"'


def _escape(char: str) -> str:
    if char in '"\\':
        return "\\" + char
    return char if char.isprintable() else char.encode("unicode_escape").decode("ascii")


class Token(NamedTuple):
    """A word, number, quoted name or sign. `key` is what it matches as a keyword or a sign."""

    kind: str
    text: str
    key: str
    line: int


class Names(dict[str, Named]):
    """Things by name: found as spelled or, where that is unambiguous, in any case."""

    def __init__(self, what: str, things: Mapping[str, Named] | None = None) -> None:
        self.what, self._spellings = what, dict[str, list[str]]()
        for name, thing in (things or {}).items():
            self.add(name, thing)

    def add(self, name: str, thing: Named) -> None:
        """Enter a thing under a new name."""
        if name in self:
            raise InputError(f"{spell(name)} is already {self.what}.")
        self[name] = thing
        self._spellings.setdefault(_fold(name), []).append(name)

    def match(self, name: str) -> Named | None:
        """Return the thing of this name, if there is one."""
        alike = [name] if name in self else self._spellings.get(_fold(name), [])
        return self[alike[0]] if len(alike) == 1 else None

    def find(self, token: Token) -> Named:
        """Return the thing of this name, or fail with the nearest name."""
        if (thing := self.match(token.text)) is not None:
            return thing
        advice = suggest(token.text, map(spell, self)) if self else "declare it first."
        raise LineError(token.line, f"{spell(token.text)} is not {self.what}: {advice}")


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Statement:
    """The tokens of one declaration or rule, taken from left to right."""

    def __init__(self, tokens: list[Token]) -> None:
        self.line, self.last_line = tokens[0].line, tokens[-1].line
        self._tokens, self._position = [*tokens, Token("end", "", "", self.last_line)], 0

    def peek(self, ahead: int = 0) -> Token:
        """Look at a coming token."""
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def rest(self) -> list[Token]:
        """Look at all the tokens that are left."""
        return self._tokens[self._position : -1]

    def take(self, *keys: str) -> str:
        """Take the next token if it is one of these keywords or signs, and say which."""
        key = self._tokens[self._position].key
        if key not in keys:
            return ""
        self._position += 1
        return key

    def expect(self, *keys: str, advice: str = "") -> str:
        """Take one of these keywords or signs, or fail."""
        if key := self.take(*keys):
            return key
        raise self.unexpected(" or ".join(f"'{key}'" for key in keys), advice)

    def name(self, wanted: str, kinds: tuple[str, ...] = ("word", "quoted", "number")) -> Token:
        """Take a name, or a token of the given kinds. Numbers name things, as levels 0 and 1 do."""
        token = self._tokens[self._position]
        if token.kind not in kinds:
            raise self.unexpected(wanted)
        self._position += 1
        return token

    def sign(self) -> Literal[-1, 1]:
        """Take a plus or a minus, if there is one."""
        return -1 if self.take("+", "-") == "-" else 1

    def number(self) -> float:
        """Take a number with its sign."""
        return self.sign() * float(self.name("a number", ("number",)).text)

    def items(self, opening: str, closing: str, advice: str = "") -> Iterator[None]:
        """Step through a bracketed list, leaving each item for the caller to take."""
        self.expect(opening)
        while not self.take(closing):
            yield
            if self.peek().key != closing:
                lacks_comma = self.peek().kind == "number"
                self.expect(",", closing, advice=advice or "Put a comma before it." * lacks_comma)

    def end(self) -> None:
        """Fail if anything but punctuation is left."""
        self.take(".", ";", ":")
        if self.peek().kind != "end":
            raise self.unexpected("the end of the line")

    def unexpected(self, wanted: str, advice: str = "") -> LineError:
        """Describe the next token as a fault."""
        token = self.peek()
        found = "the line ends" if token.kind == "end" else f"found {token.text[:40]!r}"
        if token.kind == "sign" and token.text[0] in "\"'\u201c\u2018":
            advice = "The quote is never closed."
        elif token.key == "," and self.peek(1).kind == "number":
            advice = "Write 0.5 and 1000, not 0,5 and 1,000."
        elif token.key in _HABITS:
            advice = _HABITS[token.key]
        elif token.kind == "word" and token.key not in _RESERVED and not advice:
            before = self._tokens[self._position - 1]
            name = f"{before.text} {token.text}"[:80]
            advice = f'A name of several words needs quotes: "{name}".' * (before.kind == "word")
        return LineError(token.line, f"expected {wanted}, but {found}. {advice}".rstrip())


def statements(text: str, comments: list[tuple[int, str, bool]]) -> Iterator[Statement]:
    """Split text into statements. Note each comment's line, and whether it is beside a token."""
    pending: list[Token] = []
    for number, line in numbered_lines(text):
        tokens = [_token(match, number) for match in _TOKEN.finditer(line)]
        if tokens and tokens[-1].kind == "comment":
            comment = re.sub(r"^\s*(#|//|%) ?", "", tokens.pop().text).rstrip()
            comments.append((number, comment, bool(tokens)))
        if pending and tokens and not _runs_on(pending, tokens):
            yield Statement(pending)
            pending = []
        pending += tokens
    if pending:
        yield Statement(pending)


def _runs_on(before: list[Token], after: list[Token]) -> bool:
    """Tell whether a line carries on the statement before it, as one starting with `and` does."""
    if len(after) > 1 and after[1].key == "=":  # only a shape's parameter can be the rest of a list
        return before[-1].key in ("(", ",")
    if before[0].key == "use" or after[0].key in ("if", "always", "never"):
        return False
    return before[-1].key in _JOINERS or after[0].key in _JOINERS


def _token(match: re.Match[str], line: int) -> Token:
    kind, text = match.lastgroup or "", match[0]
    if kind == "quoted":
        return Token(kind, _ESCAPE.sub(_unescape, text[1:-1]), "", line)
    return Token(kind, text, _TYPESET.get(text) or text.casefold(), line)


def _unescape(match: re.Match[str]) -> str:
    return match[0].encode("ascii").decode("unicode_escape")
