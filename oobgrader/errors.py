"""The error that the command line shows without a traceback."""


class UsageError(Exception):
    """Something that the person at the keyboard can put right. The message says what, and how."""
