"""The `oobtools` command: parse, call, print."""

import argparse
import io
import sys
from collections.abc import Sequence

from oobgrader import faults
from oobtools.cli import give_back, grade, mark, publish, quiz, similar, simulate, term


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A student's name may not fit a Windows pipe's encoding.
    parser = argparse.ArgumentParser(
        prog="oobtools", description="Build, hand out and grade the course on out-of-bag error."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in (term, grade, mark, similar, give_back, publish, quiz, simulate):
        group.register(commands)
    arguments = parser.parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except BrokenPipeError:  # whatever was reading the output, such as `head`, has had enough
        return 1
    except Exception as error:
        if (message := faults.explain(error)) is None:
            raise
        print(f"oobtools: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("oobtools: interrupted", file=sys.stderr)
        return 130
