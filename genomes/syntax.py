"""Read the text of an expression. Nothing in it is ever run as Python."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from genomes.errors import InputError, shorten

_TOKEN = re.compile(r"[A-Za-z_]\w*|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\S", re.ASCII)


class Source(NamedTuple):
    """Some text, and where in its file it begins."""

    text: str
    line: int = 1
    column: int = 1

    def error(self, offset: int, message: object) -> InputError:
        before = self.text[:offset]
        column = offset - before.rfind("\n") if "\n" in before else self.column + offset
        return InputError(f"line {self.line + before.count(chr(10))}, column {column}: {message}")


@dataclass(slots=True)
class Term:
    """A name or a number, and how many arguments it was given."""

    word: str
    offset: int
    arguments: int = 0


def without_comments(text: str) -> str:
    return re.sub(r"#[^\n]*", "", text)


def read_terms(source: Source, limit: int) -> list[Term]:
    """The terms of one expression in prefix order; there may be at most `limit`."""
    terms: list[Term] = []
    calls: list[Term] = []
    previous = ","
    for match in _TOKEN.finditer(source.text):
        word, offset = match.group(), match.start()
        if previous in "(,":
            if not (word[-1].isalnum() or word[-1] == "_" or len(word) > 1):
                raise source.error(offset, f"expected a name or a number, not {word!r}")
            if len(terms) == limit:
                raise source.error(offset, f"the tree has more than {limit} nodes")
            terms.append(Term(word.lower(), offset))
            if calls:
                calls[-1].arguments += 1
        elif word == "(" and previous != ")":
            calls.append(terms[-1])
        elif word == ")" and calls:
            calls.pop()
        elif word != "," or not calls:
            expected = "',' or ')'" if calls else "the end of the expression"
            raise source.error(offset, f"expected {expected}, not {shorten(word)}")
        previous = word
    if calls:
        raise source.error(calls[-1].offset, f"the bracket after {shorten(calls[-1].word)} is never closed")
    if not terms:
        raise source.error(0, "expected an expression, but the text is empty")
    return terms
