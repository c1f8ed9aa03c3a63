"""Which files the student version names, though no code of the model answers opens them."""

import ast
import html
import re
from collections import Counter
from collections.abc import Collection
from pathlib import PurePosixPath
from urllib.parse import unquote

from oobgrader import names
from oobgrader.master.notebooks import Assignment


def named_files(
    assignment: Assignment, candidates: Collection[str], used: Collection[str], by_folder: bool = True
) -> set[str]:
    """Those of `candidates` that are imported, or named by a whole path, in text that students get.

    `used` are the files that the visible notebook opens. Going `by_folder` is safe only if it is known which files
    the hidden tests open.
    """
    cells = [cell for master in assignment.masters for cell in master.cells]
    prose = _plain("\n".join(cell.released for cell in cells if cell.kind != "code"))
    code = [cell.released for cell in cells if cell.kind == "code"]
    # "train.csv" is no mention of a file at the top if the notebook uses data/train.csv.
    endings = {"/".join(name.split("/")[cut:]) for name in used for cut in range(1, name.count("/") + 1)}
    waiting, named = set(candidates) - endings, set[str]()
    private = _plain("\n".join(cell.model for cell in cells if cell.has_hidden_code or cell.kind != "code"))
    # A folder that the notebook reads from is named for that reason, and not to hand out all that is in it.
    spoken_for = {folder for name in used for folder in _folders(name)}
    folders = {folder for name in waiting for folder in _folders(name)} - spoken_for
    folders = {folder for folder in folders if by_folder and _names_folder(prose, folder)}
    found = {name for name in waiting if folders.intersection(_folders(name)) and not names_path(private, name)}
    found |= {*used, *(waiting & {"requirements.txt"})}
    text = prose
    while True:
        named |= found & waiting
        waiting -= found
        code += [assignment.files[name].decode(errors="replace") for name in found if name.endswith(".py")]
        text += _plain("\n".join(["", *code]))
        modules = set().union(*map(names.imported, code))
        found, code = {name for name in waiting if names_path(text, name) or _is_imported(name, modules)}, []
        if not found:
            return named


def mentioned_files(assignment: Assignment, opened: Collection[str], used: Collection[str]) -> set[str]:
    """Those of the files that the model answers have `opened` which a student would know to look for."""
    mentioned = named_files(assignment, opened, used)
    text = _plain("\n".join(cell.released for master in assignment.masters for cell in master.cells))
    last_parts = Counter(PurePosixPath(name).name for name in assignment.files)
    for name in opened:
        last_part, package = PurePosixPath(name).name, re.escape(module_name(name).partition(".")[0])
        as_a_module = (
            rf"`{package}(\.\w+)*(\(\))?`|\b(import|from|module|package) {package}\b|\b{package} (module|package)"
        )
        if (last_parts[last_part] == 1 and names_path(text, last_part)) or (package and re.search(as_a_module, text)):
            mentioned.add(name)
    return mentioned | named_files(assignment, set(opened) - mentioned, {*used, *mentioned})


def is_a_written_answer(assignment: Assignment, name: str) -> bool:
    """Whether the model answer to a written question shows the file, or links to it."""
    written = (it for master in assignment.masters for it in master.cells if it.role == "answer" and it.kind != "code")
    link = re.compile(rf"""(\]\(<?|\]: *<?|src=["']?)(\./|files/)?{re.escape(name)}(?![\w./-])""")
    return any(link.search(_plain(cell.model)) and not link.search(_plain(cell.released)) for cell in written)


def may_be_opened_in_hiding(assignment: Assignment, name: str) -> bool:
    """Whether a hidden test names the file, or has text from which it may put the path together."""
    cells = [cell for master in assignment.masters for cell in master.cells if cell.kind == "code"]
    hidden = [cell.hidden_part for cell in cells if cell.role == "test"]
    if names_path("\n".join(hidden), PurePosixPath(name).name):
        return True
    if names_path("\n".join(cell.released for cell in cells), name):
        return False
    nodes = (node for code in hidden for statement in names.parse(code) or () for node in ast.walk(statement))
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    pieces = (piece.strip("./") for text in texts for piece in re.split(r"\{.*?\}|%\d*\w|[*?/\\]", text))
    return any(len(piece) > 2 and piece in name for piece in pieces)


def names_path(text: str, path: str) -> bool:
    if path not in text:
        return False
    if path.isalpha():  # a file called `answers` isn't named by the word
        return bool(re.search(rf"""[`'"(]{re.escape(path)}[`'")]""", text))
    return bool(re.search(rf"(?<![\w./-])(\./|files/)?{re.escape(path)}(?![\w/-]|\.\w)", text))


def module_name(path: str) -> str:
    """The module that a file beside the notebook is, or nothing."""
    is_module = path.endswith(".py")
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") if is_module else ""


def _plain(text: str) -> str:
    """With paths spelt as the files' names are, whether they stood in a link or in a Windows path."""
    unescaped = re.sub(r"\\(?=[_*()\[\]&#-])", "", html.unescape(unquote(text)))
    return re.sub(r"\\+", "/", unescaped)


def _folders(path: str) -> list[str]:
    return [f"{folder}/" for folder in PurePosixPath(path).parents[:-1]]


def _names_folder(prose: str, folder: str) -> bool:
    """Only prose can name a whole folder. In code, `"data/" + name` is how one file's path is put together."""
    return bool(re.search(rf"(?<![\w./-])(\./)?{re.escape(folder)}(?![\w{{<*-]|\.\w)", prose))


def _is_imported(path: str, modules: set[str]) -> bool:
    module = module_name(path)
    return bool(module) and any(it == module or it.startswith(f"{module}.") for it in modules)
