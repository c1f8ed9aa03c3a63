"""A text as overlapping runs of tokens. Renaming, comments and spacing leave the runs as they were."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Operator, String
from pygments.util import ClassNotFound
from xxhash import xxh3_64_intdigest

from oobgrader.text import printable

PROSE = ""  # in place of a language
CODE_RUN, PROSE_RUN = 10, 6  # tokens, and words
_WORD = re.compile(r"[^\W_]+")
_SPEAKERS = {"raise", "assert", "print"}  # what they say is as easily changed as a comment
_CALL = re.compile(r"[ \t]*\(")
_OPTIONAL = {"(", ")", ";", "\\"}  # many can be added or dropped at will
_CLOSERS = {")", "]", "}"}


class Token(NamedTuple):
    text: str
    start: int
    end: int
    is_word: bool  # as against a number, a string or a sign
    may_be_renamed: bool = False


class Run(NamedTuple):
    digest: int
    tokens: Sequence[Token]


def of(text: str, language: str, given: str = "", own_attributes: Collection[str] = ()) -> list[Run]:
    """The lines of `given`, as a function's heading is, are left out. `own_attributes` may have been renamed."""
    tokens = [token for line in own_lines(text, language, given, own_attributes) for token in line]
    length = CODE_RUN if language else PROSE_RUN
    # A short answer is one run. A run of nothing but values is data, or a result that all should share.
    windows = (tokens[start : start + length] for start in range(max(len(tokens) - length, 0) + 1))
    telling = (it for it in windows if len(it) >= length / 2 and sum(token.is_word for token in it) > 1)
    return [Run(_digest(window), window) for window in telling]


def own_lines(text: str, language: str, given: str, own_attributes: Collection[str] = ()) -> list[list[Token]]:
    return [
        line for line in _lines(text, language, own_attributes) if _digest(line) not in _given_lines(given, language)
    ]


@lru_cache(maxsize=1024)
def _given_lines(given: str, language: str) -> set[int]:
    return set(map(_digest, _lines(given, language, ())))


def _digest(tokens: Sequence[Token]) -> int:
    """A name counts only for where it recurs."""
    places: dict[str, str] = {}
    parts = [places.setdefault(it.text, f"\1{len(places)}") if it.may_be_renamed else it.text for it in tokens]
    return xxh3_64_intdigest(printable("\0".join(parts)).encode())


def _lines(text: str, language: str, own_attributes: Collection[str]) -> list[list[Token]]:
    tokens = _code(text, language, own_attributes) if language else _words(text)
    lines, is_speaking = list[list[Token]](), False
    for token in tokens:
        if not lines or "\n" in text[lines[-1][-1].end : token.start]:
            lines.append([])
            is_speaking = False
        is_speaking |= token.text in _SPEAKERS
        lines[-1].append(token._replace(text='"') if is_speaking and " " in token.text else token)
    return [_without_a_hint(it) for it in lines if it[0].text not in ("import", "from")] if language else lines


def _without_a_hint(line: list[Token]) -> list[Token]:
    """`total: float = 0` is `total = 0`."""
    texts = [token.text for token in line]
    colon = 3 if texts[:2] == ["self", "."] else 1
    if texts[colon : colon + 1] == [":"] and line[colon - 1].may_be_renamed and "=" in texts[colon:]:
        return line[:colon] + line[texts.index("=", colon) :]
    return line


def _words(text: str) -> list[Token]:
    return [Token(word[0].casefold(), *word.span(), is_word=True) for word in _WORD.finditer(text)]


def _code(text: str, language: str, own_attributes: Collection[str]) -> list[Token]:
    tokens: list[Token] = []
    for token in _lexed(text, language):
        previous = tokens[-1].text if tokens else ""
        if token.text in _CLOSERS and previous == ",":
            tokens.pop()
        if previous == "." and token.is_word:
            token = token._replace(text=f".{token.text}", may_be_renamed=token.text in own_attributes)
        tokens.append(token)
    return [token for token in tokens if token.text not in _OPTIONAL]


def _lexed(text: str, language: str) -> Iterator[Token]:
    pieces = _lexer(language).get_tokens_unprocessed(f"{text}\n")
    wanted = (it for it in pieces if it[2].strip() and it[1] not in Comment and it[1] not in String.Doc)
    for is_string, some in groupby(wanted, key=lambda it: it[1] in String):
        if is_string:  # in whichever quotes
            parts = list(some)
            start, end = parts[0][0], parts[-1][0] + len(parts[-1][2])
            content = re.sub(r"""['"\\]""", "", text[start:end])
            yield Token(f'"{content}', start, end, is_word=False)
            continue
        for start, kind, piece in some:
            is_word = kind in Name or kind in Keyword or kind in Operator.Word
            is_builtin = kind in Name.Builtin or kind in Name.Exception  # unless it is called, it may be a variable
            is_ours = kind in Name and not (is_builtin and _CALL.match(text, start + len(piece)))
            yield Token(piece.strip(), start, start + len(piece), is_word, is_ours)


@cache
def _lexer(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return get_lexer_by_name("python")
