"""Put a student's work into the master's frame.

Roles, tests, points and order come from the master. The submission supplies answers and extra cells.
"""

import ast
import builtins
import textwrap
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

from oobgrader import names
from oobgrader.concerns import Concern, Kind, Label, Notes
from oobgrader.master.notebooks import Master, MasterCell
from oobgrader.submission import excerpt
from oobgrader.submission.match import Match, own_names, same_text, unfenced
from oobgrader.submission.reading import Attachments, StudentCell


@dataclass(eq=False)
class RebuiltCell:
    kind: str
    source: str
    original: MasterCell | None = None  # the master's cell that it stands for, or None for one that the student added
    attachments: Attachments | None = None
    is_merged: bool = False  # it stands for several cells, so an error doesn't end it
    protected_names: frozenset[str] = frozenset()  # names that it mustn't change, if they already have values
    is_tagged_to_skip: bool = False  # by the student
    ran_in_other_python: bool = False  # with no error, as far as the student's notebook shows

    @property
    def master_cell(self) -> MasterCell:
        """The original of a cell that is known to have one."""
        assert self.original
        return self.original

    @property
    def is_skipped(self) -> bool:
        """A test or an answer runs whatever its tags in the master."""
        may_be = self.original is not None and self.original.role in ("plain", "locked")
        return self.is_tagged_to_skip or (may_be and self.master_cell.is_tagged_to_skip)

    @property
    def is_or_was_code(self) -> bool:
        return self.kind == "code" or (self.original is not None and self.original.kind == "code")

    @property
    def is_blank_answer(self) -> bool:
        if self.original is None or self.original.role != "answer":
            return False
        return self.source.strip("\n").rstrip() in ("", self.original.released.strip("\n").rstrip())

    @property
    def is_students(self) -> bool:
        return self.original is None or self.original.role in ("answer", "plain")

    @property
    def is_written(self) -> bool:
        """Whether this is code of the student's own writing."""
        as_given = self.original is not None and same_text(self.source, self.original.released)
        return self.kind == "code" and self.is_students and not as_given


Placed = defaultdict[MasterCell | None, list[RebuiltCell]]


@dataclass(eq=False)
class Rebuilt:
    master: Master
    cells: list[RebuiltCell]
    notes: Notes = field(default_factory=Notes)
    resemblance: int = 0  # how many of the master's cells the notebook was seen to have
    is_foreign: bool = False  # its labels are mostly another assignment's
    may_go_on: bool = True  # a cell, past a prompt, an exit or something that is missing

    @cached_property
    def tests(self) -> list[RebuiltCell]:
        return [cell for cell in self.cells if cell.original and cell.original.role == "test"]

    @cached_property
    def _numbers(self) -> dict[RebuiltCell, int]:
        return {cell: number for number, cell in enumerate(self.cells, 1)}

    def number(self, cell: RebuiltCell) -> int:
        return self._numbers[cell]

    def label(self, cell: RebuiltCell) -> Label:
        return (cell.original and cell.original.grade_id) or self.number(cell)

    def concern(self, kind: Kind, cell: RebuiltCell, *facts: str | float, detail: str = "") -> Concern:
        return Concern(kind, (self.label(cell),), facts, detail=detail, notebook=self.master.name)

    def name_of(self, cell: RebuiltCell) -> str:
        return (cell.original and cell.original.grade_id) or f"cell {self.number(cell)}"

    @property
    def answers(self) -> list[str]:
        """What was written in the answer cells that are not as handed out."""
        given = [(cell, cell.original) for cell in self.cells if cell.original and cell.original.role == "answer"]
        return [cell.source for cell, original in given if not same_text(cell.source, original.released)]

    @property
    def attempted(self) -> int:
        """How many of the answers define what they were meant to."""
        written = [(cell.source, cell.original) for cell in self.cells if cell.original and cell.is_written]
        return sum(bool(own_names(self.master, original) & names.defined(source)) for source, original in written)

    def redefined_after_their_tests(self) -> dict[str, list[RebuiltCell]]:
        """The functions that a test was about, and that a cell of the student's own then defines anew.

        With each are all the cells that define it.
        """
        answers, tested, again = set[str](), set[str](), set[str]()
        code = [cell for cell in self.cells if cell.kind == "code"]
        for cell in code:
            if cell.original is None:
                statements = names.parse(cell.source) if tested & names.defined(cell.source) else None
                again |= tested & {it.name for it in statements or () if isinstance(it, ast.FunctionDef)}
            elif cell.original.role == "answer":
                answers |= own_names(self.master, cell.original)
            elif cell.original.role == "test":
                tested |= answers & names.words(cell.source)
        return {name: [cell for cell in code if name in names.defined(cell.source)] for name in sorted(again)}


def model(master: Master) -> Rebuilt:
    return Rebuilt(master, [RebuiltCell(original.kind, original.model, original) for original in master.cells])


def rebuild(master: Master, cells: list[StudentCell]) -> Rebuilt:
    match = Match(master, _rejoin(cells))
    if len(match.cells) < len(cells):
        match.notes.repairs.append("joined a cell that was split in the middle of a block")
    match.by_label()
    match.by_source()
    resemblance = len(match.claims)
    match.settle_claims()
    match.by_definition()
    resemblance = max(resemblance, len(match.found))
    match.by_position()
    assembled = _supply_helpers(master, _assemble(match), match.notes)
    stubs = [
        cell.original for cell in assembled if cell.original and cell.original.role == "answer" and not cell.is_written
    ]
    for cell in assembled:
        cell.is_merged |= cell.is_written and _holds_several(master, cell, stubs)
    strange = {cell.grade_id for cell in cells if cell.grade_id} - {original.grade_id for original in master.cells}
    return Rebuilt(master, assembled, match.notes, resemblance, len(strange) > resemblance)


def _assemble(match: Match) -> list[RebuiltCell]:
    before, after = _extras(match)
    cells = [*after[None]]
    for original in match.master.cells:
        filled = _fill(match, original)
        filled.ran_in_other_python = original in match.found and match.found[original].ran_in_other_python
        cells += [*before[original], filled, *after[original]]
    placed = [match.cells.index(match.found[original]) for original in match.master.cells if original in match.found]
    if placed != sorted(placed):
        match.notes.repairs.append("put the cells back in order")
    return cells


def _fill(match: Match, original: MasterCell) -> RebuiltCell:
    cell, own = match.found.get(original), own_names(match.master, original)
    is_answer_elsewhere = original.role == "answer" and cell is None and own & match.students_names()
    if cell is None and original.grade_id and original not in match.claims and not is_answer_elsewhere:
        match.notes.repairs.append(f"{original.name} was missing")
    if cell is None and not original.grade_id and original.kind == "code" and original.released.strip():
        match.notes.repairs.append(f"put back {original.name} of the student version, which was missing")
    if cell and cell.kind != original.kind == "code" and original.role in ("test", "locked"):
        match.notes.repairs.append(f"changed {original.name} back from {cell.kind} to code")
    is_tagged = cell is not None and cell.is_tagged_to_skip and not original.is_tagged_to_skip
    if is_tagged and original.role == "test":
        match.notes.concerns.append(match.master.concern(Kind.CHANGES_JUPYTER, original))
    elif is_tagged:
        match.notes.repairs.append(f"ran {original.name}, though it is tagged to be skipped")
    if original.role in ("test", "locked"):
        return RebuiltCell(
            original.kind, original.saved.source, original, attachments=original.saved.get("attachments")
        )
    if cell and original.role == "answer" and original.points and not cell.source.strip():
        match.notes.repairs.append(f"{original.name} was emptied, and counts as blank")
    if cell is None or same_text(cell.source, original.released):
        if cell and cell.kind != original.kind == "code" and original.role == "plain":
            match.notes.repairs.append(f"changed {original.name} of the student version back from {cell.kind} to code")
        attachments = cell.attachments if cell and original.role == "answer" else original.shown_attachments
        given = RebuiltCell(original.kind, cell.source if cell else original.released, original, attachments or None)
        # A stub must not overwrite an answer that was given elsewhere, or that was imported in its stead.
        if own and (cell is None or original.role == "answer"):
            theirs = match.students_names() | (set() if cell else match.students_names(names.bound))
            given.protected_names = own if "*" in theirs else own & theirs
        return given
    if cell.kind != original.kind and original.role == "plain":
        return RebuiltCell(cell.kind, cell.source, original, attachments=cell.attachments)
    if cell.kind != original.kind:
        match.notes.repairs.append(f"changed {original.name} back from {cell.kind} to {original.kind}")
    source = unfenced(cell.source) if cell.kind != original.kind == "code" else cell.source
    return RebuiltCell(original.kind, source, original, attachments=cell.attachments)


def _extras(match: Match) -> tuple[Placed, Placed]:
    """The student's own cells, before or after the answer that each most likely serves. After None is the top."""
    before, after = Placed(list), Placed(list)
    for original, source in match.rescued.items():
        after[original].append(RebuiltCell("code", source, is_merged=True))
    for original in (original for original in match.answers if original in match.found and original.kind == "code"):
        if (cell := match.found[original]) not in match.claims.get(original, []):  # it displaced the stub
            settled = own_names(match.master, original) | names.bound(cell.source)
            if given := names.only(original.released, (*names.IMPORTS, *names.DEFINITIONS, ast.Assign), settled):
                before[original].append(
                    RebuiltCell(
                        "code", given, is_merged=True, protected_names=names.bound(given) & match.students_names()
                    )
                )
    originals = {cell: original for original, cell in match.found.items()}
    above, waiting = None, list[RebuiltCell]()
    for cell in match.cells:
        if cell in match.unmatched:
            added = RebuiltCell(cell.kind, cell.source, None, cell.attachments)
            added.is_tagged_to_skip, added.ran_in_other_python = cell.is_tagged_to_skip, cell.ran_in_other_python
            waiting.append(added)
        elif below := originals.get(cell):
            follows_answer = above and above.role == "answer" and match.place(above) < match.place(below)
            (before[below] if below.role == "answer" and not follows_answer else after[above]).extend(waiting)
            above, waiting = below, []
    after[above] += waiting
    return before, after


def _rejoin(cells: list[StudentCell]) -> list[StudentCell]:
    """Undo the split of a cell in the middle of a block, which left parts that can't all run."""
    tails: dict[StudentCell, list[StudentCell]] = {}
    head = None
    for cell in (cell for cell in cells if cell.kind == "code"):
        is_indented = cell.source.lstrip("\n").startswith((" ", "\t"))
        if head and is_indented and len({head.grade_id, cell.grade_id} - {None}) < 2:
            tails.setdefault(head, []).append(cell)
        else:
            head = cell
    whole = {cell: cell for cell in cells}
    for head, parts in tails.items():
        tail = "\n".join(part.source for part in parts)
        if _is_cut(head.source, tail):
            whole[head] = replace(head, source=f"{head.source}\n{tail}")
            for part in parts:
                del whole[part]
    return list(whole.values())


def _is_cut(head: str, tail: str) -> bool:
    above = names.parse(head)
    if above and isinstance(last := above[-1], ast.FunctionDef) and isinstance(last.body[-1], ast.Return | ast.Raise):
        return False
    below = names.parse(textwrap.dedent(tail))
    is_stranded = above is None or below is None or any(isinstance(node, ast.Return) for node in below)
    return is_stranded and bool(names.parse(f"{head}\n{tail}"))


def _supply_helpers(master: Master, cells: list[RebuiltCell], notes: Notes) -> list[RebuiltCell]:
    """What an answer lacks, and the student defines further down, is copied above it: they ran cells out of order."""
    known, supplied = set(vars(builtins)), []
    for at, cell in enumerate(cells):
        if cell.kind == "code":
            known |= names.bound(cell.source) - cell.protected_names
        if cell.original and cell.original.role == "answer" and cell.kind == "code":
            own, below = own_names(master, cell.original), cells[at + 1 :]
            wanted = _lacking(cell, own, below, known)
            sources = [it.source for it in below if it.is_written] if wanted else []
            is_certain = "*" not in known and bool(wanted & (own | names.used_at_once(cell.source)))
            if helpers := excerpt.giving(wanted, sources, known, partial(_may_copy, master, is_certain)):
                supplied.append(RebuiltCell("code", helpers, is_merged=True, protected_names=names.bound(helpers)))
                known |= names.bound(helpers)
                notes.repairs.append(f"copied what {cell.original.name} needs from further down")
                if own & names.bound(names.only(helpers, (ast.Assign,))):
                    notes.concerns.append(master.concern(Kind.VALUE_FROM_BELOW, cell.original))
        supplied.append(cell)
    return supplied


def _lacking(answer: RebuiltCell, own: frozenset[str], below: list[RebuiltCell], known: set[str]) -> frozenset[str]:
    """The names that won't be there when the answer runs, or by the time that it is tested."""
    used = names.used(answer.source) if answer.is_written else frozenset[str]()
    if not (lacking := (used | own) - known):
        return lacking
    in_time = set[str]()
    for cell in (cell for cell in below if cell.kind == "code"):
        if cell.original and cell.original.role == "test" and (not own or own & names.words(cell.source)):
            break
        in_time |= names.bound(cell.source)
    return (lacking - in_time) | (lacking & used & names.used_at_once(answer.source))


def _may_copy(master: Master, is_certain: bool, statement: ast.stmt) -> bool:
    """A call that runs twice may do harm, so it is copied only for an answer that is certain to fail without it."""
    calls = not isinstance(statement, names.DEFINITIONS) and any(isinstance(it, ast.Call) for it in ast.walk(statement))
    return (is_certain or not calls) and names.as_text(statement) not in _stand_ins(master)


@cache
def _stand_ins(master: Master) -> set[str]:
    """The master's statements that set an answer's names, such as a value to go on with. They aren't answers."""
    asked = set[str]().union(*(own_names(master, original) for original in master.cells if original.role == "answer"))
    given = [
        node for original in master.cells if original.kind == "code" for node in names.parse(original.released) or ()
    ]
    return {names.as_text(node) for node in given if names.bound_by(node) & asked}


def _holds_several(master: Master, cell: RebuiltCell, stubs: list[MasterCell]) -> bool:
    originals = [*stubs, cell.original] if cell.original else stubs
    answers = [original for original in originals if own_names(master, original) & names.defined(cell.source)]
    tests = {text for original in master.tests if (text := original.released.strip()) and text in cell.source}
    return len(answers) + len(tests) > 1
