"""Find which of a student's cells is which of the master's: by label, by text, by definition, by position."""

import ast
import re
from collections.abc import Callable
from functools import cache, lru_cache

from oobgrader import names
from oobgrader.concerns import Kind, Notes
from oobgrader.master.notebooks import Master, MasterCell
from oobgrader.submission.reading import StudentCell

_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)


def same_text(one: str, other: str) -> bool:
    """Apart from blank lines and the spaces that end a line. Indentation counts: mending it may be the task."""
    return _lines(one) == _lines(other)


@lru_cache(maxsize=1024)
def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def unfenced(markdown: str) -> str:
    return "".join(_FENCE.split(markdown)[1::2]) or markdown


def _code(cell: StudentCell) -> str:
    """A cell's text as code, if it was meant as code."""
    if cell.kind == "code":
        return cell.source
    text = unfenced(cell.source)
    return text if len(text) < 100_000 and names.parse(text) else ""


@cache
def _expected(master: Master, original: MasterCell) -> frozenset[str]:
    """The names by which a cell is known: those that it defines for the master's later cells."""
    if original.kind != "code":
        return frozenset()
    later = master.cells[master.cells.index(original) + 1 :]
    used = names.words("\n".join(cell.model for cell in later if cell.role in ("test", "locked")))
    defined = names.defined(original.model)
    return defined & used or defined


@cache
def own_names(master: Master, original: MasterCell) -> frozenset[str]:
    """The names by which an answer is known, less any that another answer defines too."""
    others = [_expected(master, other) for other in master.cells if other.role == "answer" and other is not original]
    return _expected(master, original).difference(*others)


class Match:
    def __init__(self, master: Master, cells: list[StudentCell]) -> None:
        self.master, self.cells, self.notes = master, cells, Notes()
        self.answers = [original for original in master.cells if original.role == "answer"]
        self.defines = {cell: names.defined(_code(cell)) for cell in cells}
        self.claims: dict[MasterCell, list[StudentCell]] = {}
        self.found: dict[MasterCell, StudentCell] = {}
        self.unmatched = dict.fromkeys(cells)  # not yet accounted for, in order
        self.rescued: dict[MasterCell, str] = {}  # typed into a locked cell

    def by_label(self) -> None:
        """By nbgrader's grade id, or else by Jupyter's cell id, unless that is a mere serial number."""
        by_grade_id = {original.grade_id: original for original in self.master.cells if original.grade_id}
        by_id = {original.saved.get("id", "0"): original for original in self.master.cells}
        for cell in self.cells:
            has_id = cell.cell_id and not re.fullmatch(r"(cell-?)?\d{1,4}", cell.cell_id)
            if original := by_grade_id.get(cell.grade_id or "") or (by_id.get(cell.cell_id) if has_id else None):
                self._claim(original, cell)
        if not any(cell.grade_id in by_grade_id for cell in self.cells):
            self.notes.repairs.append("restored the cells' nbgrader labels")

    def by_source(self) -> None:
        """Text that is as it was handed out. Where several cells were alike, take them in turn."""
        alike: dict[str, list[MasterCell]] = {}
        for original in self.master.cells:
            alike.setdefault("".join(original.released.split()), []).append(original)
        reached = -1
        for cell in self.cells:
            originals = [original for original, claims in self.claims.items() if cell in claims]
            if cell in self.unmatched and cell.source.strip():
                same = alike.get("".join(cell.source.split()), [])
                free = [original for original in same if original not in self.claims]
                originals = [original for original in free if self.place(original) > reached][:1] or free[:1]
                originals = originals or [original for original in same if original.role in ("test", "answer")][:1]
                for original in originals:
                    self._claim(original, cell)
            reached = self.place(originals[0]) if originals else reached

    def settle_claims(self) -> None:
        """A copied cell carries its label along. Choose one for each original, and free those put to other use."""
        for original, claims in self.claims.items():
            claims.sort(key=self.cells.index)
            edited = [cell for cell in claims if not same_text(cell.source, original.released)]
            if original.role == "answer":
                chosen = self._choose_answer(original, edited) or claims[0]
            else:
                chosen = next((cell for cell in claims if cell not in edited), claims[0])
            self.found[original] = chosen
            self._free([cell for cell in edited if cell is not chosen])
            if len(claims) > 1 and original.grade_id:
                self.notes.repairs.append(f"{original.name} was there {len(claims)} times")
            if chosen in edited and original.role in ("test", "locked"):
                self._restore(original, chosen)

    def _choose_answer(self, original: MasterCell, edited: list[StudentCell]) -> StudentCell | None:
        expected = _expected(self.master, original)
        rivals = [cell for cell in edited if self.defines[cell] & expected] or edited
        rivals = [cell for cell in rivals if cell.kind == original.kind] or rivals
        if not rivals:
            return None
        last = rivals[-1]
        differing = [cell for cell in rivals if not same_text(cell.source, last.source)]
        if any(not expected or self.defines[cell] & self.defines[last] & expected for cell in differing):
            self.notes.concerns.append(self.master.concern(Kind.RIVAL_VERSIONS, original))
            self.notes.repairs.append(f"marked the last of the different versions of {original.name}")
        return last

    def _restore(self, original: MasterCell, edited: StudentCell) -> None:
        """Undo an edit to a locked cell, but keep an answer, import, function or variable that was typed into it."""
        self.notes.repairs.append(f"restored {original.name}, which differed from the master")
        if original.kind == "markdown" and original.released.strip() and original.released.strip() in edited.source:
            typed = StudentCell("markdown", edited.source.replace(original.released.strip(), "", 1).strip())
            self.cells.insert(self.cells.index(edited) + 1, typed)
            self.defines[typed] = names.defined(_code(typed))
            self._free([typed])
            return
        added = self.defines[edited] - names.defined(original.released)
        kinds = (*names.IMPORTS, *names.DEFINITIONS, ast.Assign)
        given = [names.defined(other.released) | _expected(self.master, other) for other in self.master.cells]
        if any(added & _expected(self.master, answer) for answer in self._unanswered()):
            self._free([edited])
            del self.found[original]
        elif helpers := names.only(_code(edited), kinds, names.bound(original.released).union(*given)):
            self.rescued[original] = helpers

    def by_definition(self) -> None:
        """A cell that defines an answer's names is that answer: first where it belongs, then anywhere."""
        for original in self.master.cells:
            if original in self._unanswered() or (original.role == "plain" and original not in self.found):
                self._take_definer(original, self._near(original), _expected(self.master, original))
        for original in self._unanswered():
            expected = own_names(self.master, original)
            definers = [cell for cell in self.unmatched if self.defines[cell] & expected]
            self._take_definer(
                original, [cell for cell in definers if not self._serves_others(cell, original)], expected
            )

    def _serves_others(self, cell: StudentCell, original: MasterCell) -> bool:
        """Whether a cell lies among other answers, far from the original's stub. To move it could break them."""
        if original not in self.found or cell.kind != "code":
            return False
        written = [self.cells.index(self.found[it]) for it in {*self.answers} - {*self._unanswered()}]
        stub, at = self.cells.index(self.found[original]), self.cells.index(cell)
        return any(min(stub, at) < other < max(stub, at) for other in written) and max(written) > at

    def _take_definer(self, original: MasterCell, cells: list[StudentCell], expected: frozenset[str]) -> None:
        definers = [cell for cell in cells if self.defines[cell] & expected]
        if len(definers) > 1 and original.role == "answer" and not own_names(self.master, original):
            self.notes.concerns.append(self.master.concern(Kind.RIVAL_CELLS, original))
            self.notes.repairs.append(f"marked the last of the cells that could be {original.name}")
        if definers:
            self._take(original, ([cell for cell in definers if cell.kind == "code"] or definers)[-1])

    def by_position(self) -> None:
        """What stands where an answer belongs is probably that answer. That is a guess, and is reported."""
        for original in self._unanswered():
            if original in self.found and original.points is None:
                continue  # its stub is there, and no person will be marking it
            if own_names(self.master, original) & self.students_names():
                continue  # answered in the same cell as another
            near = [cell for cell in self._near(original) if cell.source.strip()]
            fitting = [cell for cell in near if cell.kind == original.kind]
            if candidates := fitting or (near if original not in self.found and original.kind != "code" else []):
                self._take(original, candidates[-1 if original.kind == "code" else 0])
                self.notes.concerns.append(self.master.concern(Kind.FOUND_BY_POSITION, original))

    def _unanswered(self) -> list[MasterCell]:
        def given(original: MasterCell) -> list[StudentCell]:
            return [self.found[original]] if original in self.found else self.claims.get(original, [])

        return [
            original
            for original in self.answers
            if all(same_text(cell.source, original.released) or not cell.source.strip() for cell in given(original))
        ]

    def students_names(self, of: Callable[[str], frozenset[str]] = names.defined) -> set[str]:
        """What the student's own code defines."""
        written = [cell for original, cell in self.found.items() if not same_text(cell.source, original.released)]
        return set().union(*(of(cell.source) for cell in [*written, *self.unmatched] if cell.kind == "code"))

    def _near(self, original: MasterCell) -> list[StudentCell]:
        """The unmatched cells between the nearest of the original's neighbours that were found."""
        at = self.place(original)
        above = (self.found[other] for other in reversed(self.master.cells[:at]) if other in self.found)
        below = (self.found[other] for other in self.master.cells[at + 1 :] if other in self.found)
        start = next(map(self.cells.index, above), -1)
        end = next((place for place in map(self.cells.index, below) if place > start), len(self.cells))
        return [cell for cell in self.cells[start + 1 : end] if cell in self.unmatched]

    def place(self, original: MasterCell) -> int:
        return self.master.cells.index(original)

    def _claim(self, original: MasterCell, cell: StudentCell) -> None:
        self.claims.setdefault(original, []).append(cell)
        del self.unmatched[cell]

    def _free(self, cells: list[StudentCell]) -> None:
        self.unmatched = {cell: None for cell in self.cells if cell in self.unmatched or cell in cells}

    def _take(self, original: MasterCell, cell: StudentCell) -> None:
        if original.grade_id and (original in self.claims or any(it.grade_id for it in self.cells)):
            self.notes.repairs.append(f"found {original.name} in another cell")
        self.found[original] = cell
        del self.unmatched[cell]
