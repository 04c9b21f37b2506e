"""The words of rule text: how names are spelled, and how lines break into statements."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from anfiskit.errors import InputError, suggest
from anfiskit.fuzzy.faults import LineError, numbered_lines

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
    "In a rule that adds, write: age rises from 75 to 85"
)
_ELSE = "For a catch-all, write: always risk is low with 0.001"
# Advice for what people write from habit, wherever it is out of place.
_HABITS = {
    **dict.fromkeys("<>\u2264\u2265", _THRESHOLD),
    **dict.fromkeys(("else", "otherwise"), _ELSE),
    "%": "Write 10% as 0.1.",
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


class Names:
    """The positions of names: found as spelled or, where that is unambiguous, in any case."""

    def __init__(self, what: str, names: Iterable[str] = ()) -> None:
        self.what = what
        self.exact: dict[str, int] = {}
        self._folded: dict[str, int | None] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        """Give a new name the next position."""
        if name in self.exact:
            raise InputError(f"{spell(name)} is already {self.what}.")
        self.exact[name] = len(self.exact)
        folded = _fold(name)
        self._folded[folded] = None if folded in self._folded else self.exact[name]

    def get(self, name: str) -> int | None:
        """Return the position of a name, if it has one."""
        return self.exact.get(name, self._folded.get(_fold(name)))

    def find(self, token: Token) -> int:
        """Return the position of a name, or fail with the nearest one."""
        if (position := self.get(token.text)) is not None:
            return position
        advice = suggest(token.text, map(spell, self.exact)) if self.exact else "declare it first."
        raise LineError(token.line, f"{spell(token.text)} is not {self.what}: {advice}")


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Statement:
    """The tokens of one declaration or rule, taken from left to right, and its comments."""

    def __init__(self, tokens: list[Token], above: list[str], beside: list[str]) -> None:
        self.line, self.above, self.beside = tokens[0].line, above, beside
        self.below: list[str] = []
        self._tokens = [*tokens, Token("end", "", "", tokens[-1].line)]
        self._position = 0

    def peek(self, ahead: int = 0) -> Token:
        """Look at a coming token."""
        return self._tokens[min(self._position + ahead, len(self._tokens) - 1)]

    def pairs(self) -> Iterator[tuple[Token, Token]]:
        """Look at every token, with the one after it."""
        return pairwise(self._tokens)

    def take(self, *keys: str) -> str:
        """Take the next token if it is one of these keywords or signs, and say which."""
        key = self._tokens[self._position].key
        if key not in keys:
            return ""
        self._position += 1
        return key

    def take_last(self, key: str) -> bool:
        """Take this keyword off the end of the statement, if it is there."""
        return self._tokens[-2].key == key and bool(self._tokens.pop(-2))

    def expect(self, *keys: str, advice: str = "") -> str:
        """Take one of these keywords or signs, or fail."""
        if key := self.take(*keys):
            return key
        raise self.unexpected(" or ".join(f"'{key}'" for key in keys), advice)

    def name(self, wanted: str) -> Token:
        """Take a name. Numbers count, since levels are often 0 and 1."""
        token = self._tokens[self._position]
        if token.kind not in ("word", "quoted", "number"):
            raise self.unexpected(wanted)
        self._position += 1
        return token

    def sign(self) -> Literal[-1, 1]:
        """Take a plus or a minus, if there is one."""
        return -1 if self.take("+", "-") == "-" else 1

    def number(self) -> float:
        """Take a number with its sign."""
        sign = self.sign()
        token = self._tokens[self._position]
        if token.kind != "number":
            raise self.unexpected("a number")
        self._position += 1
        return sign * float(token.text)

    def items(self, opening: str, closing: str) -> Iterator[int]:
        """Step through a bracketed list, leaving each item for the caller to take."""
        self.expect(opening)
        count = 0
        while not self.take(closing):
            yield count
            count += 1
            if self.peek().key != closing:
                self.expect(",", closing)

    def rest(self) -> str:
        """Return the keywords that are left."""
        return " ".join(token.key for token in self._tokens[self._position : -1])

    def end(self) -> None:
        """Fail if anything but punctuation is left."""
        self.take(".", ";", ":")
        if self.peek().kind != "end":
            comma = self.peek().key == "," and self.peek(1).kind == "number"
            raise self.unexpected("the end of the line", "Write 0.5, not 0,5." if comma else "")

    def unexpected(self, wanted: str, advice: str = "") -> LineError:
        """Describe the next token as a fault."""
        token = self.peek()
        found = "the line ends" if token.kind == "end" else f"found {token.text[:40]!r}"
        if token.kind == "sign" and token.text[0] in "\"'\u201c\u2018":
            advice = "The quote is never closed."
        elif token.key in _HABITS:
            advice = _HABITS[token.key]
        elif token.kind == "word" and token.key not in _RESERVED and not advice:
            advice = self._quoting_advice()
        return LineError(token.line, f"expected {wanted}, but {found}. {advice}".rstrip())

    def _quoting_advice(self) -> str:
        before = self._tokens[self._position - 1]
        name = f"{before.text} {self.peek().text}"[:80]
        return f'A name of several words needs quotes: "{name}".' if before.kind == "word" else ""


def statements(text: str) -> Iterator[Statement]:
    """Split text into statements. Each has the comments before it, and the last those after."""
    pending, above, beside, waiting = list[Token](), list[str](), list[str](), list[str]()
    for number, line in numbered_lines(text):
        tokens, comments = [_token(match, number) for match in _TOKEN.finditer(line)], []
        if tokens and tokens[-1].kind == "comment":
            comments.append(re.sub(r"^\s*(#|//|%) ?", "", tokens.pop().text).rstrip())
        if not tokens:
            waiting += comments
            continue
        if pending and not _runs_on(pending, tokens):
            yield Statement(pending, above, beside)
            pending, above, beside = [], [], []
        pending += tokens
        above += waiting
        beside += comments
        waiting = []
    if pending:
        last = Statement(pending, above, beside)
        last.below = waiting
        yield last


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
