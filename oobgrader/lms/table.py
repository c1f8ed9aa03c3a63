"""A CSV file as a spreadsheet program may have saved it, to be written back in the same form."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bs4.dammit import EncodingDetector, UnicodeDammit

from oobgrader.errors import UsageError
from oobgrader.lms.people import folded, squashed

MAX_BYTES = 50 * 10**6
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Table:
    path: Path
    rows: list[list[str]]
    separator: str
    newline: str
    encoding: str
    byte_order_mark: bytes
    quotes_all: bool  # Blackboard writes every cell in quotes, and asks for them back

    def cell(self, row: int, column: int) -> str:
        """A cell's text, without the padding or the guards (="12", '12) that keep a number as text."""
        text = self.as_written(row, column).strip()
        return re.sub(r"""^(?:="(.*)"|'(.*))$""", r"\1\2", unicodedata.normalize("NFKC", text))

    def as_written(self, row: int, column: int) -> str:
        return self.rows[row][column] if column < len(self.rows[row]) else ""

    def headings(self, row: int) -> list[str]:
        return [" ".join(folded(cell).replace("_", " ").split()) for cell in self.rows[row]]

    def find(self, is_header: Callable[[list[str]], object]) -> int | None:
        return next((row for row in range(len(self.rows)) if is_header(self.headings(row))), None)

    def column(self, header: int, *headings: str) -> int | None:
        """The column under the first of these headings that is there, however it is spaced or capitalised."""
        present = [squashed(cell) for cell in self.rows[header]]
        return next((present.index(it) for it in map(squashed, headings) if it in present), None)

    def where(self, row: int) -> str:
        return f"{self.path}, row {row + 1}"

    def identifier(self, row: int, column: int) -> str:
        """An id, without the look of a number that a spreadsheet may have given it, or Brightspace's #."""
        text = self.cell(row, column).removeprefix("#")
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text):
            raise UsageError(
                f"{self.where(row)}: a spreadsheet program has rounded the id to {text}. "
                "Download the file again, and use it without saving it from that program."
            )
        if match := re.fullmatch(r"(\d+|\d{1,3}(?:[,.'’\s]\d{3})+)(?:[.,]00?)?", text):
            return re.sub(r"\D", "", match[1])
        return text

    def put(self, row: int, column: int, text: str) -> None:
        self.rows[row] += [""] * (column + 1 - len(self.rows[row]))
        self.rows[row][column] = text

    def only(self, rows: Sequence[int], columns: Sequence[int]) -> "Table":
        return replace(self, rows=[[self.as_written(row, column) for column in columns] for row in rows])

    def bytes(self) -> bytes:
        text = io.StringIO()
        dialect = "unix" if self.quotes_all else "excel"  # they differ only in quoting and the line's end
        csv.writer(text, dialect, delimiter=self.separator, lineterminator=self.newline).writerows(self.rows)
        return self.byte_order_mark + text.getvalue().encode(self.encoding)


def read(path: Path) -> Table:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UsageError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        data = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from error
    if not data:
        raise UsageError(f"{path} is empty.")
    if data.startswith(WORKBOOKS):
        raise UsageError(f"{path} is a workbook or a zip. Save the sheet as CSV, and give that file.")
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text or decoded.contains_replacement_characters:
        raise UsageError(f"{path} is not text in a known encoding. Save it as CSV UTF-8.")
    csv.field_size_limit(MAX_BYTES)  # Moodle puts a whole online-text answer in one cell
    readings = {separator: _rows(text, separator) for separator in ",;\t|"}
    # Under the right separator even the header splits, and names and decimal commas are not in the header.
    separator = max(readings, key=lambda separator: _width(readings[separator]))
    if text.count('"') % 2 and any("\n" in cell for row in readings[separator] for cell in row):
        raise UsageError(f"{path} has a quotation mark that is never closed, so its rows run together.")
    newline = re.search(r"\r\n|\r|\n|$", text)
    mark = data[: len(data) - len(EncodingDetector.strip_byte_order_mark(data)[0])]
    encoding = decoded.original_encoding or "utf-8"
    rows = readings[separator]
    quotes_all = bool(rows) and len(rows[0]) > 1 and text.startswith(separator.join(f'"{cell}"' for cell in rows[0]))
    return Table(path, rows, separator, (newline and newline[0]) or "\n", encoding, mark, quotes_all)


def _rows(text: str, separator: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def _width(rows: list[list[str]]) -> int:
    """The most cells in one row that open with a letter."""
    return max((sum(bool(re.match(r'\s*"?[^\W\d]', cell)) for cell in row) for row in rows), default=0)
