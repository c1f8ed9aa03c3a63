"""A date and time as Moodle or Brightspace writes it, in the instructor's language."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from babel import Locale

LANGUAGES = (
    "en en_GB ar bg ca cs cy da de de_AT el es es_MX et eu fi fr fr_CA gl he hr hu id it ja ko lt lv ms nb nl pl pt "
    "ro ru sk sl sr_Latn sv tr uk zh"
)
CLOCK = re.compile(r"(?<!\d)(\d{1,2})(?:[:.]| ?h ?)(\d\d)(?::\d\d)?(?=\D*$)")


@dataclass(frozen=True)
class _Language:
    months: dict[str, int]
    weekdays: set[str]
    am: set[str]
    pm: set[str]


def parse(text: str) -> datetime | None:
    """None if the text is no date and time, or could be two: 03/02/2027 is in February or in March."""
    if not (clock := CLOCK.search(text)):
        return None
    figures = re.findall(r"\d+", text[: clock.start()])
    years = [figure for figure in figures if len(figure) == 4]
    others = [int(figure) for figure in figures if len(figure) <= 2]
    if len(years) != 1 or len(others) not in (1, 2):
        return None
    words = _words(text)
    languages = _likeliest(words)
    if len(others) == 1:
        days = {(it.months[word], others[0]) for it in languages for word in words & it.months.keys()}
    elif figures[0] == years[0]:
        days = {(others[0], others[1])}
    else:
        days = {(month, day) for month, day in (others, others[::-1]) if month <= 12}
    if len(days) != 1:
        return None
    hour = int(clock[1])
    if any(words & it.pm for it in languages):
        hour = hour % 12 + 12
    elif hour == 12 and any(words & it.am for it in languages):
        hour = 0
    try:
        return datetime(int(years[0]), *days.pop(), hour, int(clock[2]))
    except ValueError:
        return None


def _words(text: str) -> frozenset[str]:
    plain = unicodedata.normalize("NFKD", text).casefold()
    plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
    plain = re.sub(r"(?<![^\W\d])([^\W\d])\. ?([^\W\d])\b", r"\1\2", plain)  # p. m.
    return frozenset(re.findall(r"[^\W\d_]+", plain))


@cache
def _likeliest(words: frozenset[str]) -> list[_Language]:
    """The languages that know the most of these words. Listopad is October in one and November in another."""

    def known(language: _Language) -> int:
        return len(words & {*language.months, *language.weekdays})

    languages = list(map(_language, LANGUAGES.split()))
    most = max(map(known, languages))
    return [language for language in languages if known(language) == most]


@cache
def _language(code: str) -> _Language:
    locale = Locale.parse(code)
    forms = [(use, width) for use in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    months = {
        max(_words(name), key=len): number  # Catalan's are "de gener" and so on
        for use, width in forms
        for number, name in locale.months[use][width].items()
        if not re.search(r"\d", name)
    }
    weekdays = {word for name in locale.days["format"]["wide"].values() for word in _words(name)}
    halves = locale.day_periods["format"]["abbreviated"]
    return _Language(months, weekdays, {"am", *_words(halves["am"])}, {"pm", *_words(halves["pm"])})
