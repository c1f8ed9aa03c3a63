"""Pack the feedback, named so that the LMS gives each file to its own student or group and to nobody else."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from oobgrader.course import Course
from oobgrader.errors import UsageError
from oobgrader.export.marks import Mark, results_of
from oobgrader.feedback import pages
from oobgrader.files import save, zipped
from oobgrader.lms.facts import Facts
from oobgrader.lms.people import grouped
from oobgrader.lms.system import FEEDBACK_ENDINGS, Address, Owner, Work


@dataclass
class Packed:
    count: int
    by_hand: list[str]  # whose feedback the LMS will not place, and why


def pack(course: Course, name: str, marks: Sequence[Mark], target: Path) -> Packed:
    """Write the pages afresh. One that the LMS can't place goes in a folder named after its student."""
    _refuse_to_overwrite_work(target)
    results = results_of(mark for mark in marks if mark.work)
    written = {page.parent: page for page in pages.rewrite(course, name, results)}
    addresses = _addresses([mark.owner for mark in marks], Facts.load(course, name).is_regrouped)
    needs_notebooks = any(address.kind == ".ipynb" for address in addresses.values())
    notebooks = pages.as_notebooks(course, name, results) if needs_notebooks else {}
    takes_feedback = any(work.system.takes_feedback for work in addresses)
    files: dict[str, bytes] = {}
    packed, page_name = Packed(0, []), f"{name}-feedback.html"
    for work, address in addresses.items():
        if not (path := written.get(course.feedback(work.id, name))):
            continue
        content = page = path.read_bytes()
        if address.kind != ".html":
            content = notebooks[work.id] if address.kind == ".ipynb" else zipped({page_name: page})
        packed.count += 1
        files |= {f"{label}{name}-feedback{address.kind}": content for label in address.labels}
        files |= {f"{owner.id}/{page_name}": page for owner in address.by_hand}
        if takes_feedback:
            packed.by_hand += [f"{replace(owner.person, id=owner.id)}: {address.why}" for owner in address.by_hand]
    if not files:
        raise UsageError(f"There is no feedback for {name} yet. Run `oobtools grade {name}`.")
    save(target, zipped(files))
    return packed


def _addresses(everyone: Sequence[Owner], is_regrouped: bool) -> dict[Work, Address]:
    by_work = {work: members for work, members in grouped(everyone, lambda owner: owner.work).items() if work}
    found: dict[Work, Address] = {}
    for system, works in grouped(by_work, lambda work: work.system).items():
        found |= system.addresses({work: by_work[work] for work in works}, everyone)
    if is_regrouped:
        why = "the groups have changed since this was handed in, so the LMS might give the page to other students"
        return {work: Address(by_hand=members, why=why) for work, members in by_work.items()}
    return found


def _refuse_to_overwrite_work(target: Path) -> None:
    if zipfile.is_zipfile(target):
        with zipfile.ZipFile(target) as archive:
            if not all(file.endswith(FEEDBACK_ENDINGS) for file in archive.namelist()):
                raise UsageError(
                    f"{target} holds more than feedback, and would be overwritten. Choose another --output."
                )
