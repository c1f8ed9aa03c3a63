"""A question file: an instructor's module beside the master, which draws each student's numbers and checks the answers.

Nobody is given the file itself. Each reader gets a copy that is built from the statements which their own cells need.
"""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from oobgrader import flow, names
from oobgrader.errors import UsageError
from oobgrader.library import OwnNumbers

# It lets a cell import a check. Using one counts as a lack of access, so lost marks come up for review.
_STAND_IN = """
class _Withheld:
    def __getattr__(self, name):
        return object.__getattribute__(self, name) if name.startswith("_") else self

    def __call__(self, *arguments, **options):
        raise ImportError("only a test can use this during grading, so answer without it", name=__name__)
"""


@dataclass(frozen=True)
class QuestionFile:
    name: str
    for_students: bytes  # what the student version uses
    for_graded_code: bytes  # the numbers alone
    withheld: frozenset[str]  # the full names of what only the judge may use
    checks: tuple[str, ...]  # those that the masters use
    given: tuple[str, ...]  # what it defines that students get
    shared: tuple[str, ...]  # those of them that a hidden check uses too
    hidden: tuple[str, ...]  # what the masters use, and students don't get

    @property
    def module(self) -> str:
        return self.name.removesuffix(".py")


def find(
    files: Mapping[str, bytes], released: Sequence[str], whole: Sequence[str], kit: OwnNumbers
) -> tuple[QuestionFile, ...]:
    """`released` and `whole` are the masters' code cells, as students get them and with all that is hidden."""
    found = (name for name, text in sorted(_scripts(files).items()) if has_checks(text, kit))
    return tuple(_Splitter(name, files, kit).split(released, whole) for name in found)


def draws(files: Mapping[str, bytes], kit: OwnNumbers) -> frozenset[str]:
    """The full names of the library's calls that draw numbers, and of whatever beside the master leads to them."""
    scripts = {name.removesuffix(".py").replace("/", "."): text for name, text in _scripts(files).items()}
    found = set(kit.draws)
    while more := {it for module, text in scripts.items() for it in _leading_to(found, module, text)} - found:
        found |= more
    return frozenset(found)


def _leading_to(known: set[str], module: str, text: str) -> Iterator[str]:
    """What a module imports of these, and its functions and classes that call one or derive from one."""
    if not any(name.partition(".")[0] in text for name in known):
        return
    inside = (name.removeprefix(f"{module}.") for name in known if name.startswith(f"{module}."))
    methods = {name.partition(".")[2] for name in inside}
    imported = {node: name for _, node, name in names.full_names([text])}
    for statement in names.parse(text) or ():
        if isinstance(statement, ast.ImportFrom):
            taken = (it for it in statement.names if f"{statement.module}.{it.name}" in known)
            yield from (f"{module}.{alias.asname or alias.name}" for alias in taken)
        for name, used in _uses(statement):
            # It isn't known what a method is called on, so any of the module's with that name will do.
            calls_a_method = any(getattr(it, "attr", None) in methods for it in used if it not in imported)
            spelt = (names.as_text(it) for it in used if it not in imported)
            own = {f"{module}.{name.partition('.')[0] if it == 'cls' else it}" for it in spelt}
            if calls_a_method or known & (own | {imported[it] for it in used if it in imported}):
                yield f"{module}.{name}"


def _uses(statement: ast.stmt, prefix: str = "") -> Iterator[tuple[str, list[ast.expr]]]:
    """Each function or method that it defines, with what that calls, and each class with its bases."""
    if isinstance(statement, ast.ClassDef):
        yield statement.name, statement.bases
        for member in statement.body:
            for name, used in _uses(member, f"{statement.name}."):
                yield name.removesuffix(".__init__").removesuffix(".__post_init__"), used
    elif isinstance(statement, ast.FunctionDef) or isinstance(getattr(statement, "value", None), ast.Lambda):
        called = [node.func for node in ast.walk(statement) if isinstance(node, ast.Call)]
        yield from ((prefix + name, called) for name in names.bound_by(statement))


def _any_within(modules: Iterable[str], packages: Collection[str]) -> bool:
    return any(names.is_within(module, packages) for module in modules)


def _scripts(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: data.decode("utf-8-sig", "replace") for name, data in files.items() if name.endswith(".py")}


def has_checks(text: str, kit: OwnNumbers) -> bool:
    if kit.checks.rpartition(".")[2] not in text:
        return False
    used = names.imported(text) | {name for _, _, name in names.full_names([text])}
    return _any_within((name for name in used if name.endswith((f".{kit.check_class}", ".*"))), [kit.checks])


class _Splitter:
    def __init__(self, name: str, files: Mapping[str, bytes], kit: OwnNumbers) -> None:
        self.name, self.module, self.kit = name, name.removesuffix(".py"), kit
        self.other_files = files.keys() - {name}
        if not self.module.isidentifier():
            raise self._fault("must lie directly beside the master, under a name that Python can import")
        try:
            self.statements = ast.parse(files[name]).body
        except (SyntaxError, ValueError) as error:
            raise self._fault(f"can't be read: {error}") from None
        self.binders: dict[str, list[ast.stmt]] = {}
        for statement in filter(_counts, self.statements):
            self._take_in(statement)

    def _fault(self, words: str) -> UsageError:
        return UsageError(f"The question file {self.name} {words}.")

    def _take_in(self, statement: ast.stmt) -> None:
        if not _only_names_things(statement):
            raise self._fault(
                f"can't be divided between students and the grader at line {statement.lineno}. Outside functions and "
                "classes, it may only import things by name and assign to plain names"
            )
        for name in names.bound_by(statement):
            binders = self.binders.setdefault(name, [])
            binders.append(statement)
            if len(binders) > 1 and not all(isinstance(it, names.IMPORTS) for it in binders):
                raise self._fault(f"defines {name} a second time at line {statement.lineno}. Give that another name")

    def split(self, released: Sequence[str], whole: Sequence[str]) -> QuestionFile:
        used_visibly = self._own(name for _, _, name in names.full_names(released))
        visible = used_visibly | self._own(module for source in released for module in names.imported(source))
        taken = self._own(name for _, _, name in names.full_names(whole))
        taken |= self._own(module for source in whole for module in names.imported(source))
        checks = {name for name in self.binders if self._imports([name], self.kit.checks)}
        if unused := (visible - used_visibly) & checks:
            raise self._fault(
                f"would give students the check {min(unused)}, since the student version imports it, though no "
                "visible test uses it. To keep it from them, move its import between the hidden test's markers"
            )
        numbers, hidden = visible - checks, taken - visible
        self._refuse_leaks(numbers, visible, hidden, checks)
        withheld = taken - self._needs(numbers)
        shared = self._needs(hidden, stopping_at=visible) & self._needs(visible)
        shared -= {name for name in self._needs(numbers) if isinstance(self.binders[name][0], ast.ClassDef)}
        stand_ins = "".join(f"\n{name} = _Withheld()" for name in sorted(withheld))
        return QuestionFile(
            self.name,
            for_students=self._text(visible).encode(),
            for_graded_code=f"{self._text(numbers)}{_STAND_IN}{stand_ins}\n".encode(),
            withheld=frozenset(f"{self.module}.{name}" for name in withheld),
            checks=tuple(sorted(taken & checks)),
            given=tuple(
                sorted(it for it in self._needs(visible) if not isinstance(self.binders[it][0], names.IMPORTS))
            ),
            shared=tuple(sorted(filter(self._may_compute, shared))),
            hidden=tuple(sorted(hidden - self._needs(visible))),
        )

    def _refuse_leaks(self, numbers: set[str], visible: set[str], hidden: set[str], checks: set[str]) -> None:
        if given := hidden & checks & self._needs(visible):
            raise self._fault(f"would give students the hidden check {min(given)}, since a visible one needs it")
        behind_hidden = self._needs(hidden, stopping_at=visible)
        its_own = [statement for name in behind_hidden - self._needs(numbers) for statement in self.binders[name]]
        attributes = {it.attr for statement in its_own for it in ast.walk(statement) if isinstance(it, ast.Attribute)}
        shared = set(filter(self._is_function, behind_hidden & self._needs(numbers)))
        if shared := shared | (attributes & self._methods(numbers)):
            raise self._fault(
                f"would give students the function {min(shared)}, which a hidden check uses, since their numbers need "
                "it too. Draw the numbers without it, or if it gives nothing away, use a copy under another name"
            )
        lines = [it for it in self._statements(visible) if not isinstance(it, names.IMPORTS)]
        if beside := (behind_hidden - self._needs(visible)).intersection(chain(*map(names.bound_by, lines))):
            raise self._fault(f"would give students {min(beside)} with what they need. Set it on a line of its own")
        # Students get another file whole or not at all. A table may serve both them and the check, but not a module.
        files = self._files_of(statement for name in behind_hidden for statement in self.binders[name])
        data = {name for name in self._files_of(self._statements(visible)) if not name.endswith(".py")}
        if private := files - data:
            raise self._fault(
                f"uses {min(private)} for a hidden check, so students could get it. Put its contents in {self.name}"
            )

    def _own(self, full_names: Iterable[str]) -> set[str]:
        parts = (name.split(".") for name in full_names)
        found = {part[1] for part in parts if part[0] == self.module and len(part) > 1}
        if "*" in found:
            raise self._fault("is imported with `*`. Import by name, so that it is clear what students get")
        return found & self.binders.keys()

    def _needs(self, wanted: Iterable[str], stopping_at: Iterable[str] = ()) -> set[str]:
        """These names, and all those of the file's that they rest on."""
        found, waiting, passed_over = set[str](), set(wanted), set(stopping_at)
        while waiting := waiting - found - passed_over:
            found.add(name := waiting.pop())
            for reading in (flow.of(names.as_text(statement)) for statement in self.binders[name]):
                waiting |= (reading.reads | reading.in_functions) & self.binders.keys()
        return found

    def _statements(self, wanted: Iterable[str]) -> list[ast.stmt]:
        needed = {statement for name in self._needs(wanted) for statement in self.binders[name]}
        return [it for it in self.statements if it in needed or "__future__" in names.imported_by(it)]

    def _text(self, wanted: Iterable[str]) -> str:
        """Written out afresh, so that no comment goes with it."""
        return ast.unparse(ast.Module(self._statements(wanted), [])) + "\n"

    def _imports(self, wanted: Iterable[str], package: str) -> bool:
        return _any_within(names.imported(self._text(wanted)), [package])

    def _methods(self, wanted: Iterable[str]) -> set[str]:
        classes = (it for it in self._statements(wanted) if isinstance(it, ast.ClassDef))
        return {it.name for each in classes for it in each.body if isinstance(it, ast.FunctionDef)}

    def _is_function(self, name: str) -> bool:
        statement = self.binders[name][0]
        has_a_lambda = isinstance(statement, ast.Assign) and any(type(it) is ast.Lambda for it in ast.walk(statement))
        return has_a_lambda or isinstance(statement, ast.FunctionDef)

    def _may_compute(self, name: str) -> bool:
        """Anything but an import or a plain constant may hold a formula."""
        statement = self.binders[name][0]
        parts = (ast.Call, ast.BinOp, ast.Lambda, *names.DEFINITIONS)
        return any(isinstance(node, parts) for node in ast.walk(statement))

    def _files_of(self, some: Iterable[ast.stmt]) -> set[str]:
        """The other files beside the master that they import, or name in a string."""
        statements = list(some)
        paths = {module.replace(".", "/") for statement in statements for module in names.imported_by(statement)}
        modules = {path + ending for path in paths for ending in (".py", "/__init__.py")}
        texts = {text.rpartition("/")[2] for statement in statements for text in names.strings(statement)}
        return {name for name in self.other_files if name in modules or name.rpartition("/")[2] in texts}


def _counts(statement: ast.stmt) -> bool:
    """A docstring, an assertion and a block for running it as a script change nothing for whoever imports it."""
    is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    is_script = isinstance(statement, ast.If) and names.as_text(statement.test) == "__name__ == '__main__'"
    return not (is_docstring or is_script or isinstance(statement, ast.Assert))


def _only_names_things(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        stores = (node for node in ast.walk(statement) if isinstance(getattr(node, "ctx", None), ast.Store))
        return not any(isinstance(node, ast.Attribute | ast.Subscript) for node in stores)
    return isinstance(statement, (*names.IMPORTS, *names.DEFINITIONS)) and "*" not in names.bound_by(statement)
