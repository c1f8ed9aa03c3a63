"""Text that came from a student."""


def printable(text: str) -> str:
    """Without the half characters that JSON and file names can hold, and UTF-8 can't."""
    return text.encode(errors="replace").decode()


def for_terminal(line: str) -> str:
    """Students choose their files' names and their errors' words, so keep control characters from the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in line)
