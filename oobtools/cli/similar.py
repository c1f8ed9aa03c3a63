"""`oobtools similar`."""

import argparse
from pathlib import Path

from oobtools.cli.printing import command, count, course_with, list_under, require_ending, shown


def register(commands: argparse._SubParsersAction) -> None:
    parser = command(commands, "similar", _similar, "list the submissions that are alike, and show them side by side")
    parser.add_argument("name", metavar="NAME", help="the assignment")
    parser.add_argument("--output", type=Path, metavar="FILE", help="also write the pairs as CSV")
    parser.add_argument(
        "--with",
        dest="folders",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="an earlier year's work: its course, its submitted/ or any folder of notebooks (may be repeated)",
    )


def _similar(arguments: argparse.Namespace) -> None:
    course, name = course_with(arguments.name), arguments.name
    from oobgrader.export import marks, plain
    from oobgrader.feedback import report
    from oobgrader.similarity import page
    from oobgrader.similarity.compare import compare

    if arguments.output:
        require_ending(arguments.output, ".csv")
    done = compare(course, name, arguments.folders)
    rows = [(pair.one.author, pair.other.author, round(pair.score, 2)) for pair in done.pairs]
    earlier = f", and {count(len(done.earlier), 'earlier one')}" if done.earlier else ""
    print(f"{name}: compared {count(len(done.of_the_class), 'submission')}{earlier}. No mark has changed.")
    list_under("Alike, and so worth a look", [f"{score:.2f}  {one} and {other}" for one, other, score in rows])
    if not rows:
        print("No pair stands out.")
    list_under("Not compared", [f"{author}: {why}" for author, why in done.unread.items()])
    if arguments.output:
        plain.write(["student_a", "student_b", "score"], rows, arguments.output)
        print(f"Wrote {arguments.output}: {count(len(rows), 'pair')}.")
    print(f"Side by side: {shown(page.write(course, done))}")
    if results := marks.if_graded(course, name):
        report.write(course, name, results)
