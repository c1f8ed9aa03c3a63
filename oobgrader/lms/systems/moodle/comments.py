"""A worksheet's cell of comments. It replaces what Moodle holds, so it must keep what others wrote there."""

import html
import re
from collections.abc import Sequence

_PIECE = re.compile(r"<[^<>]*>|&#?\w+;|.", re.DOTALL)  # a tag, an entity or a character


def without(cell: str, comments: Sequence[str]) -> str:
    """Moodle may have changed their tags and spaces. One that somebody has since reworded is theirs, and stays."""
    for comment in sorted(comments, key=len, reverse=True):
        shown = [(piece, sign) for piece in _PIECE.finditer(cell) for sign in _shown(piece[0])]
        for found in re.finditer(re.escape("".join(comment.split())), "".join(sign for _, sign in shown)):
            before, after = cell[: shown[found.start()][0].start()], cell[shown[found.end() - 1][0].end() :]
            opening, closing = re.search(r"<p\b[^<>]*>\s*$", before), re.match(r"\s*</p>", after)
            if opening and closing:
                cell = before[: opening.start()] + after[closing.end() :]
                break
            if "</p>" not in cell and _ends_a_comment(after, comments):
                cell = before + after
                break
    return cell.strip()


def _ends_a_comment(after: str, comments: Sequence[str]) -> bool:
    """Without its tags, a comment runs straight into the next paragraph."""
    is_next_ours = after.lstrip().startswith(tuple(comment.partition(":")[0] + ":" for comment in comments))
    return is_next_ours or not after.strip() or after[0].isupper() or after[0] in "\r\n"


def _shown(piece: str) -> str:
    return "" if len(piece) > 1 and piece.startswith("<") else "".join(html.unescape(piece).split())


def as_markup(comments: Sequence[str], encoding: str) -> str:
    """Moodle reads the cell as HTML."""
    lines = (html.escape(comment, quote=False).replace("\t", " ").splitlines() for comment in comments)
    markup = "".join(f"<p>{'<br>'.join(some)}</p>" for some in lines)
    return _no_formula_after_a_semicolon(markup.encode(encoding, "xmlcharrefreplace").decode(encoding))


def _no_formula_after_a_semicolon(markup: str) -> str:
    """Some spreadsheet programs split a line at semicolons. Moodle shows these entities as the signs they stand for."""

    def as_entities(signs: re.Match[str]) -> str:
        return re.sub(r"[=+\-@]", lambda sign: f"&#{ord(sign[0])};", signs[0])

    return re.sub(r'(?<=;)[\s"=+\-@]+', as_entities, markup)
