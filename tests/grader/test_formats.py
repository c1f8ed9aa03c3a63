"""Records and settled reviews of format 1, as the first two releases wrote them."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.classroom import NAME, Classroom, graded, homework, memo
from support.term import run

from oobgrader.concerns import Concern, Kind
from oobgrader.errors import UsageError
from oobgrader.gradebook import formats
from oobgrader.gradebook.record import CellRecord
from oobgrader.keys import CellKey

SENTENCES = {
    "two.ipynb was not handed in": Concern(Kind.NOT_HANDED_IN, facts=("two",)),
    "hw was found only as hw.py": Concern(Kind.FOUND_ONLY_AS, facts=("hw",)),
    "hw was found only as hw.py, which was marked instead": Concern(Kind.FOUND_ONLY_AS, facts=("hw",)),
    "a b.ipynb is cut short or damaged": Concern(Kind.UNREADABLE_FILE),
    "old.ipynb looks like another assignment": Concern(Kind.OTHER_ASSIGNMENT),
    "marked hw.ipynb, but a.ipynb, b.ipynb has other answers": Concern(Kind.RIVAL_FILES),
    "two: there are different versions of q-1, and the last was marked": Concern(Kind.RIVAL_VERSIONS, ("q-1",)),
    "there are different versions of q-1: took the last": Concern(Kind.RIVAL_VERSIONS, ("q-1",)),
    "several cells could be q1, and the last was marked": Concern(Kind.RIVAL_CELLS, ("q1",)),
    "no cell is clearly q1, so the one that stands in its place was marked": Concern(Kind.FOUND_BY_POSITION, ("q1",)),
    "took the cell that stands in the place of q1": Concern(Kind.FOUND_BY_POSITION, ("q1",)),
    "took q1 from a variable of that name further down": Concern(Kind.VALUE_FROM_BELOW, ("q1",)),
    "why is blank, but there is writing in another cell and a.pdf": Concern(Kind.WRITING_ELSEWHERE, ("why",)),
    "the notebook holds the master's hidden tests, from t, u": Concern(Kind.HOLDS_HIDDEN_TESTS),
    "timestamp.txt holds no date, so lateness is unknown": Concern(Kind.NO_DATE),
    "t got 0, where nbgrader would give 1.5 (with the judge: x)": Concern(Kind.JUDGE_FAILS_IT, ("t",), (0, 1.5)),
    "cell 4 ran for more than 30 seconds, which may have cost marks": Concern(Kind.STOPPED, (4,)),
    "stopped after 30 restarts, so later tests were not run": Concern(Kind.GAVE_UP),
    "a wanted a file, module or access that it doesn't have during grading": Concern(Kind.LACKED_ACCESS, ("a",)),
    "f is defined again below its test: marked the version above": Concern(Kind.REDEFINED_BELOW, ("a", 9), ("f",)),
    "no student ID was given": Concern(Kind.NO_ID, ("student-id",)),
    "the same student ID was given by a, b": Concern(Kind.SAME_ID, ("student-id",), ("a, b",)),
    "why has changed since it was marked by hand": Concern(Kind.CHANGED_SINCE_MARKED, ("why",), notebook="hw"),
    "and 4 more": Concern(Kind.EARLIER, facts=("and 4 more",)),
}
BLANK = {"format": 1, "submission": "a", "master": "b", "settings": "c", "error": "", "repairs": [], "concerns": []}
BLANK |= {"typed_id": None, "messages": {}, "diagnoses": {}, "work": {}, "outdated": {}}


@pytest.mark.parametrize("sentence", SENTENCES)
def test_a_sentence_becomes_the_concern_that_grading_again_would_raise(sentence):
    (concern,) = formats.record(json.dumps(BLANK | {"concerns": [sentence]})).concerns
    assert concern.matter == SENTENCES[sentence].matter == formats.settled_concern(sentence).matter
    assert concern.in_words()


def test_a_record_is_read_whole_and_can_be_written_again():
    fields = {"repairs": ["r"], "typed_id": "x", "messages": {"hw/t": "m"}, "diagnoses": {"hw/t": {"mistake": "x"}}}
    record = formats.record(
        json.dumps(BLANK | fields | {"work": {"hw/t": "d"}, "outdated": {"hw/t": [1.0, None, "Good."]}})
    )
    assert (record.fingerprint, record.repairs, record.typed_id, record.seed) == ("1 a b c", ["r"], "x", None)
    assert record.cells == [CellRecord(CellKey("hw", "t"), "d", "m", {"mistake": "x"}, [1.0, None, "Good."])]
    assert formats.record(record.as_text()) == record


def test_a_later_format_is_refused():
    with pytest.raises(UsageError, match="another version"):
        formats.record('{"format": 3}')


@pytest.mark.slow
def test_settled_reviews_stay_settled(tmp_path, capsys):
    room = Classroom(tmp_path, [*homework(), memo("why", 1), graded("stale", "assert total == 0")])
    copied = room.solved().copy_cell("total", "total-test", "total = 0")
    for student in ("settled", "open"):
        room.submit(student, copied)
    room.grade()
    run(room.root, capsys, "accept", NAME, "settled")
    sentences = [
        "there are different versions of total, and the last was marked",
        "stale is left to mark by hand, because the model answer fails it (this work scored 1)",
    ]
    with closing(sqlite3.connect(room.root / "gradebook.db")) as database, database:
        for student, text in database.execute("select student, record from oobtools_record").fetchall():
            old = {name: json.loads(text).get(name, value) for name, value in BLANK.items()}
            old |= {"format": 1, "concerns": sentences, "messages": {"hw/stale": "This test is at fault, so ..."}}
            database.execute("update oobtools_record set record = ? where student = ?", (json.dumps(old), student))
        ((work,),) = database.execute("select distinct work from oobtools_accepted")
        database.execute("delete from oobtools_accepted")
        database.executemany(
            "insert into oobtools_accepted values ('hw', 'settled', ?, ?)", [(work, it) for it in sentences]
        )

    def standings():
        return {who: (it.score, it.status) for who, it in room.results().items()}

    assert room.grade() == 0 and standings() == {"open": (6, "review"), "settled": (6, "graded")}
    assert run(room.root, capsys, "decide", NAME, "stale", "trust")[0] == 0
    assert standings() == {"open": (7, "review"), "settled": (7, "graded")}
    assert room.grade(force=True) == 2 and standings() == {"open": (7, "review"), "settled": (7, "graded")}
