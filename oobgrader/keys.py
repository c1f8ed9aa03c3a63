"""The name by which the gradebook, the records and the pages know a cell of the master."""

from msgspec import Struct


class CellKey(Struct, frozen=True, order=True):
    notebook: str
    grade_id: str

    def __str__(self) -> str:
        """As it stands in a table's column, a rubric file or the marking page's address."""
        return f"{self.notebook}/{self.grade_id}"

    @classmethod
    def parse(cls, text: str) -> "CellKey":
        notebook, _, grade_id = text.partition("/")
        return cls(notebook, grade_id)
