"""Drawing is most of a small notebook's time, so a figure that is the same for everyone is kept from the proof."""

from oobgrader import flow, names
from oobgrader.master import trust
from oobgrader.master.plan import Drawn
from oobgrader.running.inside.messages import Displayed, Report
from oobgrader.running.run import Run, Step
from oobgrader.submission.rebuild import Rebuilt, RebuiltCell


def kept(run: Run, notebook: Rebuilt, cell: RebuiltCell) -> Drawn | None:
    """What a cell of the master's drew, if that is all it showed, and it came from its variables alone."""
    step, master = Step(cell, "visible", "student"), notebook.master
    report, fingerprint = run.reports.get(step, Report()), run.fingerprints.get(cell)
    pictures = tuple(output.data for output in report.outputs if isinstance(output, Displayed))
    is_all_shown = len(pictures) == len(report.outputs) and any("image/png" in picture for picture in pictures)
    if not (fingerprint and is_all_shown) or report.drew or any(opener == step for opener, _ in run.opened):
        return None
    tested = frozenset[str]().union(*(trust.reads(master, test, test.model) for test in master.tests))
    imports = {module.partition(".")[0] for module in names.imported(cell.source)}
    is_its_own = imports <= names.DRAWING_LIBRARIES and not flow.of(cell.source).may_bind & tested
    reads_unseen = flow.of(cell.source).is_unclear or step in run.accessed.values()
    return Drawn(fingerprint, pictures) if is_its_own and not reads_unseen else None
