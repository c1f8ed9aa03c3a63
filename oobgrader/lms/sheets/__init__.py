"""The grade sheets that learning management systems export: their students, columns of marks and maximums."""

from collections.abc import Collection, Sequence

from oobgrader.lms.people import Work
from oobgrader.lms.sheets.gradebooks import Blackboard, Brightspace, Canvas
from oobgrader.lms.sheets.layout import Sheet
from oobgrader.lms.sheets.moodle import Worksheet
from oobgrader.lms.table import Table


def recognise(table: Table, works: Sequence[Work] = (), enrolled: Collection[str] = ()) -> Sheet | None:
    """The sheet's layout, if it is one of the four. The work and the roster show which kind of id is in use."""
    ids = {work.id for work in works}
    return (
        Brightspace.find(table, {*ids, *enrolled})
        or Blackboard.find(table)
        or Canvas.find(table, ids)
        or Worksheet.find(table, works)
    )
