"""`python -m oobtools` in a student's zip, where `check` is the only command."""

import argparse
import io
import sys

from oobgrader.errors import UsageError
from oobgrader.handout import check

if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe can't carry every symbol that a hint may use
    parser = argparse.ArgumentParser(prog="python -m oobtools")
    check.register(parser.add_subparsers(metavar="COMMAND", required=True))
    arguments = parser.parse_args()
    try:
        sys.exit(arguments.run(arguments))
    except UsageError as error:
        sys.exit(f"oobtools: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"oobtools: this Python has no {error.name}. Use the one that START-HERE.txt sets up.")
    except KeyboardInterrupt:
        sys.exit("oobtools: interrupted")
