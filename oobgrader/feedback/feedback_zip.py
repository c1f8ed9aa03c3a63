"""Pack the feedback, named so that the LMS gives each file to its own student or group and to nobody else."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.feedback import pages
from oobgrader.files import save, zipped
from oobgrader.lms.lms import FEEDBACK_ENDINGS, FEEDBACK_KINDS
from oobgrader.lms.marks import Mark
from oobgrader.lms.people import Work, grouped, squashed


@dataclass
class Packed:
    count: int
    by_hand: list[str]  # whose feedback the LMS will not place, and why


def pack(course: Course, name: str, marks: Sequence[Mark], target: Path) -> Packed:
    """Write the pages afresh. One that the LMS can't place goes in a folder named after its student."""
    _refuse_to_overwrite_work(target)
    written = {page.parent: page for page in pages.rewrite(course, name)}
    owners = grouped(marks, lambda mark: mark.work)
    systems = {work.system for work in owners if work}
    notebooks = pages.as_notebooks(course, name) if "Canvas" in systems else {}
    moodle = MoodleNames(marks)
    files: dict[str, bytes] = {}
    packed = Packed(0, [])
    for work, members in owners.items():
        if work is None or not (path := written.get(course.feedback(work.id, name))):
            continue
        page, page_name = path.read_bytes(), f"{name}-feedback.html"
        if work.system == "Moodle":
            labels, why = moodle.labels(work, members)
            files |= {f"{label}{page_name}": page for label in labels}
            unplaced = members if why else []
        elif why := _why_canvas_cannot_take(work):
            unplaced = members
        else:
            kind = Path(work.file).suffix.lower()
            content = notebooks[work.id] if kind == ".ipynb" else page if kind == ".html" else zipped({page_name: page})
            files[f"{work.label}{name}-feedback{kind}"] = content
            is_canvas_group = squashed(work.name) == squashed(members[0].person.group)
            unplaced = [mark for mark in members if mark.through_group and not is_canvas_group]
            why = "Canvas doesn't know of this group, and gives the page only to the member who handed in"
        packed.count += 1
        files |= {f"{mark.id}/{page_name}": page for mark in unplaced}
        if systems & {"Canvas", "Moodle"}:
            packed.by_hand += [f"{replace(mark.person, id=mark.id)}: {why}" for mark in unplaced]
    if not files:
        raise UsageError(f"There is no feedback for {name} yet. Run `oobtools grade {name}`.")
    save(target, zipped(files))
    return packed


def _why_canvas_cannot_take(work: Work) -> str:
    """Canvas gives the file the name of the student's own upload, so it must be a file of the same kind."""
    if not work.label:
        return "the LMS gave no file to name the page after"
    if not work.file:
        return "it is not known which upload is the notebook. Collect the download again, and repeat this"
    if Path(work.file).suffix.lower() not in FEEDBACK_KINDS:
        return f"Canvas would call the page {work.file}, and it would not open"
    return ""


def _refuse_to_overwrite_work(target: Path) -> None:
    if zipfile.is_zipfile(target):
        with zipfile.ZipFile(target) as archive:
            if not all(file.endswith(FEEDBACK_ENDINGS) for file in archive.namelist()):
                raise UsageError(
                    f"{target} holds more than feedback, and would be overwritten. Choose another --output."
                )


class MoodleNames:
    """In a group assignment, newer versions of Moodle read the number in a file's name as a group's, and older ones
    as a participant's. So a page bears only numbers that, read either way, lead to its own group or to nobody."""

    def __init__(self, marks: Sequence[Mark]) -> None:
        members = [mark for mark in marks if mark.person.group and mark.person.one_off]
        self.group_of = {mark.person.id: mark.person.group for mark in members}
        works = {mark.work for mark in marks if mark.work and mark.work.system == "Moodle"}
        self.numbers = {work.id for work in works if work.id.isdecimal()}
        self.has_groups = bool(members) or len(self.numbers) < len(works)
        # Only its folder shows a group's number, so a group that handed in nothing could have any.
        with_folder = {mark.person.group for mark in members if mark.work in works}
        self.numbers_are_known = not self.numbers or with_folder == set(self.group_of.values())

    def labels(self, work: Work, members: Sequence[Mark]) -> tuple[list[str], str]:
        """The starts of the names for this work's page, and why it must also be sent by hand, if it must."""
        first = members[0]
        if not (group := self.group_of.get(first.person.id)):
            if self.has_groups or first.through_group or work.seems_a_group:
                return [], "this seems to be a group. Give the worksheet to `collect --sheet`, and repeat this"
            return [work.label], ""
        if not first.through_group:  # older versions give each member a folder
            return [work.label], ""
        labels = []
        if self.numbers_are_known:
            safe = [mark.id for mark in members if mark.id not in self.numbers]
            labels = [f"{work.name.replace('_', ' ')}_{number}_assignsubmission_file_" for number in safe]
        if work.id not in self.numbers:
            is_complete = len(labels) == len(members) and not self.numbers
            return labels, "" if is_complete else "this group has no number, so Moodle may not place its page"
        if self.group_of.get(work.id, group) != group:
            return labels, f"the number of {group} is also a participant's in another group"
        return [*labels, work.label], ""
