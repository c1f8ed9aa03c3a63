"""Students, their work, and the ways in which an id or a name may be written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Person:
    """A student, as a roster or a grade sheet lists them."""

    id: str
    first: str = ""
    last: str = ""
    email: str = ""
    group: str = ""
    alias: str = ""  # Moodle's word for everyone, "Participant", when marking is anonymous
    one_off: bool = False  # the id holds for one assignment only
    other_ids: tuple[str, ...] = ()  # such as a login or a SIS id, which a student may type in a notebook

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()

    def __str__(self) -> str:
        return f"{self.id} {self.name}".strip()


def split_name(name: str) -> tuple[str, str]:
    """The first and last names in "Last, First" or "First Last"."""
    if "," in name:
        last, _, first = name.partition(",")
    else:
        first, _, last = name.strip().rpartition(" ")
    return first.strip(), last.strip()


def composed(text: str) -> str:
    """A Mac writes é as e and an accent. Other systems write one character."""
    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Without the differences of letter case, composition and width that no reader would call another spelling."""
    return unicodedata.normalize("NFKC", text).casefold()


def is_id(text: str) -> bool:
    """Whether it is safe as a folder's name."""
    return bool(re.fullmatch(r"\w[\w.@'+ -]{0,100}(?<![. ])", _without(text, "M")))


def as_typed(student: str) -> str:
    """A roster may differ from a download in letter case, and a spreadsheet drops leading zeros."""
    return folded(student).lstrip("0")


def squashed(text: str) -> str:
    """Letters and digits only, for comparing what people type in several ways."""
    return re.sub(r"[\W_]+", "", folded(text))


def words(name: str) -> tuple[str, ...]:
    parts = (_without(part, "P") for part in re.split(r"[\s,_-]+", folded(name)))
    return tuple(filter(None, parts))


def loose_words(name: str) -> frozenset[str]:
    return frozenset(words(_unaccented(name)))


def could_be(name: str, person: Person) -> bool:
    """Whether a download's name bears out an id. It is too loose to find anybody by name alone.

    A download may run the names together in either order, lose their accents, or differ by a middle name.
    """
    for listed in (person.first + person.last, person.last + person.first):
        if squashed(_unaccented(name)) == squashed(_unaccented(listed)):
            return True
        if len(_ascii(name)) > 3 and _ascii(name) == _ascii(listed):
            return True
    fewer, more = sorted((loose_words(name), loose_words(person.name)), key=len)
    has_one_name = not (person.first and person.last)
    return len(fewer) >= (1 if has_one_name else 2) and fewer <= more


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _unaccented(text: str) -> str:
    return _without(unicodedata.normalize("NFKD", text), "M")


def _ascii(text: str) -> bytes:
    return squashed(text).encode("ascii", "ignore")


def _without(text: str, category: str) -> str:
    """Unicode's category M is the accents and other marks, and P is punctuation."""
    return "".join(letter for letter in text if not unicodedata.category(letter).startswith(category))
