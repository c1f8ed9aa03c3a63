"""Read a record or a settled review in any format that a release has written.

Format 1 kept each concern as a sentence. This is the only place where one is read back.
"""

import json
import re
from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from oobgrader.concerns import Concern, Kind, Label
from oobgrader.errors import UsageError
from oobgrader.gradebook.record import FORMAT, Record
from oobgrader.gradebook.rows import Entered
from oobgrader.keys import CellKey
from oobgrader.text import printable

ID_CELL = "student-id"  # where every ID was typed, in the days of format 1
_CELL = r"(?:(?P<notebook>.+): )?(?P<cell>cell \d+|[\w-]+)"
_MARK = r"[\d.e+-]+"
_STOPS = r"(ran for more than|ran out of memory|wrote too much|started more than|ended the Python).*?"
# Where the first release worded a concern differently, its sentence follows.
_SENTENCES = [
    (Kind.NOT_HANDED_IN, r"(?P<fact>.+)\.ipynb was not handed in"),
    (Kind.FOUND_ONLY_AS, r"(?P<fact>.+) was found only as (?P<file>.+?)(, which was marked instead)?"),
    (Kind.OTHER_ASSIGNMENT, r"(?P<file>.+) looks like another assignment"),
    (Kind.RIVAL_FILES, r"marked (?P<file>.+), but (?P<files>.+) has other answers"),
    (
        Kind.RIVAL_VERSIONS,
        rf"(.+: )?there are different versions of {_CELL}(, and the last was marked|: took the last)",
    ),
    (Kind.RIVAL_CELLS, rf"(.+: )?several cells could be {_CELL}(, and the last was marked|: took the last)"),
    (Kind.FOUND_BY_POSITION, rf"(.+: )?no cell is clearly {_CELL}, so the one that stands in its place was marked"),
    (Kind.FOUND_BY_POSITION, rf"(.+: )?took the cell that stands in the place of {_CELL}"),
    (Kind.VALUE_FROM_BELOW, rf"{_CELL} gives no value, so a variable of that name further down was marked"),
    (Kind.VALUE_FROM_BELOW, rf"(.+: )?took {_CELL} from a variable of that name further down"),
    (Kind.WRITING_ELSEWHERE, rf"{_CELL} is blank, but there is writing in (?P<detail>.+)"),
    (Kind.HOLDS_HIDDEN_TESTS, r"the notebook holds the master's hidden tests, from (?P<cells>.+)"),
    (Kind.NO_DATE, r"timestamp\.txt holds no date, so lateness is unknown"),
    (Kind.TEST_IN_DOUBT, rf"{_CELL} is left to mark by hand, .* \(this work scored (?P<mark>{_MARK})\)"),
    (
        Kind.JUDGE_FAILS_IT,
        rf"{_CELL} got (?P<mark>{_MARK}), where nbgrader would give (?P<other_mark>{_MARK})"
        r"( \(with the judge: (?P<detail>.*)\))?",
    ),
    (Kind.STOPPED, rf"{_CELL} (?P<detail>{_STOPS}), which may have cost marks"),
    (Kind.GAVE_UP, r"stopped after \d+ restarts, so later tests were not run"),
    (Kind.LACKED_ACCESS, rf"{_CELL} wanted a file, module(, program)? or access that it doesn't have during grading"),
    (Kind.REDEFINED_BELOW, r"(?P<fact>\w+) is defined again below its test: marked the version above"),
    (Kind.NO_ID, r"no student ID was given"),
    (Kind.MODELS_ID, r"the student ID is the one reserved for the model answers"),
    (Kind.SAME_ID, r"the same student ID was given by (?P<fact>.+)"),
    (Kind.CHANGED_SINCE_MARKED, rf"{_CELL} has changed since it was marked by hand"),
    (
        Kind.UNREADABLE_FILE,
        r"(?P<file>.+?) (?P<detail>is (only a link|empty|cut short or damaged|not a notebook|a damaged notebook.*"
        r"|an archive that can't be unpacked)|takes the submission past.*|has more than [\d,]+ (cells|characters.*))",
    ),
]


class _Format1(Struct):
    submission: str
    master: str
    settings: str
    error: str
    repairs: list[str]
    concerns: list[str]
    typed_id: str | None
    # Each of these is keyed by "notebook/grade id".
    messages: dict[str, str]
    diagnoses: dict[str, dict[str, str]]
    work: dict[str, str]
    outdated: dict[str, Entered]


def record(text: str) -> Record:
    """A damaged record gives one with no digests, so that `grade` makes it again."""
    try:
        fields = json.loads(text)
        if fields["format"] == FORMAT:
            return msgspec.convert(fields, Record)
        if fields["format"] == 1:
            return _from_format_1(msgspec.convert(fields, _Format1))
    except (ValueError, KeyError, TypeError, msgspec.ValidationError):
        return Record(error="the grader's record of it is damaged, so it must be graded again")
    raise UsageError("this gradebook was written by another version of oobtools: use that version")


def settled_concern(text: str) -> Concern:
    try:
        return msgspec.json.decode(text, type=Concern)
    except msgspec.DecodeError:
        return _from_sentence(text)


def _from_format_1(old: _Format1) -> Record:
    new = Record(old.submission, old.master, old.settings, error=old.error, repairs=old.repairs, typed_id=old.typed_id)
    for key in {**old.work, **old.messages, **old.diagnoses, **old.outdated}:
        cell = new.cell(CellKey.parse(key))
        cell.work, cell.message = old.work.get(key, ""), printable(old.messages.get(key, ""))
        cell.diagnosis, cell.outdated = old.diagnoses.get(key, {}), old.outdated.get(key, [])
    in_doubt = [cell.key for cell in new.cells if cell.message.startswith("This test is at fault")]
    new.concerns = [placed for text in old.concerns for placed in _placed(_from_sentence(text), in_doubt)]
    return new


def _placed(concern: Concern, in_doubt: list[CellKey]) -> Iterable[Concern]:
    """The sentence about a test in doubt didn't name its notebook, and a decision needs that."""
    keys = [key for key in in_doubt if concern.kind is Kind.TEST_IN_DOUBT and (key.grade_id,) == concern.cells]
    return [replace(concern, notebook=key.notebook) for key in keys] or [concern]


def _from_sentence(sentence: str) -> Concern:
    for kind, pattern in _SENTENCES:
        if found := re.fullmatch(pattern, sentence, re.DOTALL):
            parts = {name: part for name, part in found.groupdict().items() if part}
            cells = parts.get("cell", parts.get("cells", "")).split(", ")
            files = [parts.get("file", ""), *parts.get("files", "").split(", ")]
            marks = [float(parts[name]) for name in ("mark", "other_mark") if name in parts]
            return Concern(
                kind,
                cells=tuple(map(_label, filter(None, cells))),
                facts=(parts["fact"],) if "fact" in parts else tuple(marks),
                files=tuple(filter(None, files)),
                detail=parts.get("detail", "in a hidden test" if kind is Kind.JUDGE_FAILS_IT else ""),
                notebook=parts.get("notebook", ""),
            )
    return Concern(Kind.EARLIER, facts=(sentence,))


def _label(name: str) -> Label:
    return int(name[5:]) if re.fullmatch(r"cell \d+", name) else name
