"""Copies of a simulated student's answers, disguised as a student in a hurry would do it."""

import ast
import random
import re

REMARKS = ["work it out", "go through each one", "keep the result", "see the notes", "checked on paper"]
NAMES = ["tmp", "acc", "item", "cur", "vals", "res", "out", "data", "part", "box", "num", "arr"]
FILLERS = ["really", "also", "then", "clearly", "indeed"]


def disguised(written: dict[str, str], chance: random.Random) -> dict[str, str]:
    return {cell: (reworded if cell == "memo" else recoded)(text, chance) for cell, text in written.items()}


def recoded(source: str, chance: random.Random) -> str:
    """Every parameter and local variable gets a new name, and the comments, quotes and spacing are new."""
    tree = ast.parse(source)
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        inside = list(ast.walk(function))
        own = {node.arg for node in inside if isinstance(node, ast.arg)}
        own |= {node.id for node in inside if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        new = {name: f"{chance.choice(NAMES)}_{number}" for number, name in enumerate(sorted(own))}
        for node in inside:
            for field in ("id", "arg") if not isinstance(node, ast.keyword) else ():
                if getattr(node, field, None) in new:
                    setattr(node, field, new[getattr(node, field)])
    lines = []
    for line in ast.unparse(tree).splitlines():
        if chance.random() < 0.3:
            lines += ["", f"{line[: len(line) - len(line.lstrip())]}# {chance.choice(REMARKS)}"]
        lines.append(re.sub(r"(?<=\S) ([-+*/=]+) ", r"\1", line) if chance.random() < 0.5 else line)
    return "\n".join(lines)


def reworded(text: str, chance: random.Random) -> str:
    """The paragraphs are shuffled, and about one word in fifteen is dropped or has another put before it."""
    paragraphs = text.split("\n\n")
    chance.shuffle(paragraphs)

    def edited(word: re.Match[str]) -> str:
        return chance.choice(["", f"{chance.choice(FILLERS)} {word[0]}"]) if chance.random() < 1 / 15 else word[0]

    return re.sub(r"\w+", edited, "\n\n".join(paragraphs))
