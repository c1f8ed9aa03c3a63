"""The numbers under which feedback can go back to Moodle.

In a group assignment, one version may read the number in a file's name as a participant's, and another as a group's.
So a page bears only numbers that, read either way, lead to its own group or to nobody.
"""

from collections.abc import Collection, Sequence

from oobgrader.lms.system import Owner, Work


class Numbers:
    def __init__(self, works: Collection[Work], everyone: Sequence[Owner]) -> None:
        members = [owner for owner in everyone if owner.person.group and owner.person.one_off]
        self.group_of = {owner.person.id: owner.person.group for owner in members}
        self.numbers = {work.id for work in works if work.id.isdecimal()}
        self.has_groups = bool(members) or len(self.numbers) < len(works)
        # Only its folder shows a group's number, so a group that handed in nothing could have any.
        with_folder = {owner.person.group for owner in members if owner.work in works}
        self.numbers_are_known = not self.numbers or with_folder == set(self.group_of.values())

    def labels(self, work: Work, members: Sequence[Owner]) -> tuple[list[str], str]:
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
            safe = [owner.id for owner in members if owner.id not in self.numbers]
            labels = [f"{work.name.replace('_', ' ')}_{number}_assignsubmission_file_" for number in safe]
        if work.id not in self.numbers:
            is_complete = len(labels) == len(members) and not self.numbers
            return labels, "" if is_complete else "this group has no number, so Moodle may not place its page"
        if self.group_of.get(work.id, group) != group:
            return labels, f"the number of {group} is also a participant's in another group"
        return [*labels, work.label], ""
