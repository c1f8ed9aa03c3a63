"""Moodle: a folder `{name}_{number}_assignsubmission_file` for each student or group, and a worksheet.

The numbers are new for each assignment. Only the worksheet has the times, the groups and the extensions.
"""

import re
from collections.abc import Collection, Sequence

from oobgrader.lms.download import Entry
from oobgrader.lms.people import composed
from oobgrader.lms.sheet import Sheet
from oobgrader.lms.system import Address, Owner, System, Upload, Work
from oobgrader.lms.systems.moodle.numbers import Numbers
from oobgrader.lms.systems.moodle.worksheet import Worksheet
from oobgrader.lms.table import Table

_NAME = re.compile(
    r"(?:.*?/)??(?P<label>(?P<name>[^/]*?)(?:_(?P<id>\d+))?_assignsubmission_)[a-z]+(?:_?/|_)(?P<file>.+)"
)
_LIKE_A_GROUP = re.compile(r"\b(team|group|groupe|gruppe|grupo|gruppo|groep|équipe|equipo)(?![^\W\d])", re.IGNORECASE)


class Moodle(System):
    name = "Moodle"
    names_groups = takes_feedback = True
    advice_without_a_sheet = (
        "It has no times and doesn't say who is in a group. For those, repeat this with --sheet WORKSHEET."
    )
    advice_on_feedback = "Upload the marks to Moodle before this zip, or Moodle will skip them as out of date."

    def upload(self, entry: Entry) -> Upload | None:
        if not (match := _NAME.fullmatch("/".join(entry.parts))):
            return None
        # Some groups' folders have no number, so the name must serve as the id.
        student = match["id"] or re.sub(r"\W+", " ", composed(match["name"])).strip()
        return Upload(entry, student, match["file"], match["name"], label=f"{match['label']}file_")

    def name_in_label(self, label: str) -> str:
        found = _NAME.fullmatch(f"{label}any")
        return composed(found["name"]) if found else ""

    def is_one_off(self, student: str) -> bool:
        return True

    def seems_a_group(self, name: str) -> bool:
        return bool(_LIKE_A_GROUP.search(name))

    def sheet(self, table: Table, works: Sequence[Work], enrolled: Collection[str]) -> Sheet | None:
        return Worksheet.find(table, works)

    def addresses(self, owners: dict[Work, list[Owner]], everyone: Sequence[Owner]) -> dict[Work, Address]:
        numbers, found = Numbers(owners.keys(), everyone), {}
        for work, members in owners.items():
            labels, why = numbers.labels(work, members)
            found[work] = Address(labels, by_hand=members if why else [], why=why)
        return found
