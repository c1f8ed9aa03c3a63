"""Whose mark is it? Pair the students of a sheet or a roster with the work. What is in doubt stays unpaired."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from oobgrader.lms.people import Person, as_typed, could_be, folded, grouped, squashed, words
from oobgrader.lms.system import Work


@dataclass
class Matching:
    """Each part goes by the student's id."""

    works: dict[str, Work] = field(default_factory=dict)
    through_group: set[str] = field(default_factory=set)
    doubts: dict[str, str] = field(default_factory=dict)  # why a student who may have handed in has no work here
    split_groups: dict[str, str] = field(default_factory=dict)  # for those with their own work, the teammates' other

    def unclaimed(self, works: Sequence[Work]) -> list[Work]:
        claimed = {work.id for work in self.works.values()}
        return [work for work in works if work.id not in claimed]


def match(people: Sequence[Person], works: Sequence[Work], trusts_ids: bool = False) -> Matching:
    """A student's own work comes first, and then their group's.

    With `trusts_ids`, work may bear another name than its student's, wherever an id can be nobody else's.
    """
    groups = {group_key(person.group) for person in people if person.group}
    ids = {person.id for person in people}

    def group_of(work: Work) -> str:
        name = work.name if work.system.names_groups else "" if work.id in ids else work.id
        return group_key(name) if group_key(name) in groups else ""

    by_group = grouped(works, group_of)
    own = by_group.pop("", [])
    matching = Matching()
    _by_id(matching, people, own, trusts_ids)
    _by_name(matching, people, [work for work in matching.unclaimed(own) if work.system.matches_by_name])
    _by_group(matching, people, by_group)
    return matching


def group_key(name: str) -> str:
    """What is left of a group's name in a folder's name."""
    kept = re.sub(r"""&?amp;|[&<>"`|':\\/?*]""", "", folded(name))
    return " ".join(kept.replace("_", " ").split())


def _by_id(matching: Matching, people: Sequence[Person], works: Sequence[Work], trusts_ids: bool) -> None:
    exactly = {person.id: person for person in people}
    loosely = grouped(people, lambda person: as_typed(person.id))
    pairs = []
    for key, alike in grouped(works, lambda work: as_typed(work.id)).items():
        if len(alike) == len(loosely.get(key, [])) == 1:
            pairs.append((loosely[key][0], alike[0]))
        else:
            pairs += [(exactly[work.id], work) for work in alike if work.id in exactly]
    for person, work in pairs:
        # Brightspace's numbers are seldom those of its sheet, so a few that are may be so by chance.
        is_chance = work.system.matches_by_name and not person.name and len(pairs) < len(works)
        id_suffices = trusts_ids and not (work.system.names_groups or work.system.matches_by_name)
        if id_suffices or (name_agrees(person, work) and not is_chance):
            matching.works[person.id] = work
        elif not work.system.matches_by_name:
            hint = ". If that is a group, give the groups to `oobtools roster`" if work.system.may_name_a_group else ""
            matching.doubts[person.id] = f"the work under this id bears the name {work.name}{hint}"


def name_agrees(person: Person, work: Work) -> bool:
    if not work.name or (person.alias and squashed(work.name) == squashed(person.alias)):
        return True
    if not person.name:
        return not (work.system.names_groups and person.group)
    return work.bears_the_group_of(person) or could_be(work.name, person)


def _by_name(matching: Matching, people: Sequence[Person], works: Sequence[Work]) -> None:
    """The whole name must be the same, and nobody else's. Which name comes first is one setting for the class."""
    named = grouped(works, lambda work: words(work.name))
    waiting = [person for person in people if person.name and person.id not in matching.works]
    orders = [
        grouped(waiting, lambda person: words(f"{person.first} {person.last}")),
        grouped(waiting, lambda person: words(f"{person.last} {person.first}")),
    ]
    listed = max(orders, key=lambda order: len(order.keys() & named.keys()))
    for name in listed.keys() & named.keys():
        if len(listed[name]) == len(named[name]) == 1:
            matching.works[listed[name][0].id] = named[name][0]
        else:
            why = f"more than one student has this name, so the work of {_either(named[name])} may be another's"
            matching.doubts |= {person.id: why for person in listed[name]}


def _by_group(matching: Matching, people: Sequence[Person], named: dict[str, list[Work]]) -> None:
    groups = grouped((person for person in people if person.group), lambda person: person.group)
    alike = grouped(groups, group_key)
    authors = {group: [it for it in members if it.id in matching.works] for group, members in groups.items()}
    counts = [len(it) for it in authors.values() if it]
    seems_individual = counts.count(1) < len(counts) / 2
    handed_in = [(author, matching.works[author.id]) for members in authors.values() for author in members]
    strays = [work for author, work in handed_in if work.system.may_name_a_group and not name_agrees(author, work)]
    for group, members in groups.items():
        own = [matching.works[author.id] for author in authors[group]]
        # In Moodle a group's work is always under the group's name. Elsewhere one member hands it in.
        works = named.get(group_key(group), [] if members[0].one_off else own)
        if not works:
            doubt = f"the work under {_either(own)} may be that of their group, {group}"
        elif group_key(group) in named and len(alike[group_key(group)]) > 1:
            doubt = f"another group's name looks like {group} in the download"
        elif len(works) > 1:
            doubt = f"the work of group {group} could be that of {_either(works)}"
        else:
            doubt = _why_not_shared(authors[group][0], own[0], strays, seems_individual) if works is own else ""
        rivals = {work.id: work for work in [*named.get(group_key(group), []), *own]}
        for author in authors[group] if len(rivals) > 1 else ():
            others = [work for work in rivals.values() if work is not matching.works[author.id]]
            matching.split_groups[author.id] = f"{group} also has the work of {_either(others)}"
        for member in (member for member in members if member.id not in matching.works and (works or own)):
            if doubt:
                matching.doubts[member.id] = doubt
            else:
                matching.works[member.id] = works[0]
                matching.through_group.add(member.id)
                matching.doubts.pop(member.id, None)


def _why_not_shared(author: Person, work: Work, strays: Sequence[Work], seems_individual: bool) -> str:
    """A stray bears a name that is neither its author's nor their group's."""
    if work in strays:
        return f"the work of their teammate {work.id} bears the name {work.name}, so the groups may have changed"
    if strays and work.bears_the_group_of(author):  # new groups often take the old ones' names
        return f"the work of {strays[0].id} bears the name {strays[0].name}, so all the groups may have changed"
    if seems_individual and not work.bears_the_group_of(author):
        return f"their teammate {work.id} handed in, but most groups' members did so separately, as for individual work"
    return ""


def _either(works: Sequence[Work]) -> str:
    return " or ".join(work.id for work in works)
