"""Find a mistyped BEGIN or END marker. nbgrader passes over one in silence, and releases what it should hide."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

OPENERS_AND_CLOSERS = ("BEGIN", "END", "START", "STOP")


def fault(source: str, regions: Sequence[tuple[str, str]]) -> str | None:
    """What is wrong with a cell's markers, if anything. `regions` holds each (begin, end) pair."""
    markers = [marker for pair in regions for marker in pair]
    ends = dict(regions)
    opened: list[str] = []
    for line in source.splitlines():
        marker = next((marker for marker in markers if marker in line), None)
        if marker is None:
            if _resembles(line, markers):
                nearest = max(markers, key=lambda marker: _likeness(_letters(line), _letters(marker)))
                return f"'{line.strip()}' looks like a mistyped '{nearest}'"
        elif marker in opened:
            return f"'{marker}' comes twice with no '{ends[marker]}' between"
        elif marker in ends:
            opened.append(marker)
        elif opened and ends[opened[-1]] == marker:
            opened.pop()
        else:
            return f"'{marker}' has no '{next(begin for begin in ends if ends[begin] == marker)}' before it"
    return f"'{opened[-1]}' has no '{ends[opened[-1]]}' after it" if opened else None


def _resembles(line: str, markers: Sequence[str]) -> bool:
    # After code, only a ### comment is taken for a marker. On its own line, any comment or === line is.
    if not (match := re.match(r"\s*(?:[#=]|<!--)(.*)|.*?###(.*)", line)):
        return False
    text = match[1] or match[2] or ""
    words = re.findall(r"[A-Za-z]+", text.upper())
    if not 0 < len(words) <= 4:
        return False
    if text.isupper() and words[0] in ("BEGIN", "END") and re.search("###|===", line):
        return True
    for marker in markers:
        subject = _letters(marker.partition(" ")[2])
        if _likeness("".join(words), _letters(marker)) >= 0.9:
            return True
        for verb, rest in ((words[0], words[1:]), (words[-1], words[:-1])):
            is_verb = any(
                _likeness(verb, known) >= 0.75 or sorted(verb) == sorted(known) for known in OPENERS_AND_CLOSERS
            )
            if is_verb and _likeness("".join(rest), subject) >= 0.8:
                return True
    return False


def _letters(text: str) -> str:
    return re.sub(r"[^A-Z]", "", text.upper())


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()
