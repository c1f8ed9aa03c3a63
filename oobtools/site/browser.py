"""The browser that prints the book and the quizzes: the system's own Chromium or Chrome."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Error, sync_playwright

from oobgrader.errors import UsageError

SETTING = "OOBTOOLS_CHROMIUM"
_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)


def find_chromium() -> str:
    """The program that the setting names, or else the first that is installed."""
    if chosen := os.environ.get(SETTING):
        if program := shutil.which(chosen):
            return program
        raise UsageError(f"{SETTING} is set to {chosen}, which is not a program that can be run")
    for name in _PROGRAMS:
        if program := shutil.which(name):
            return program
    raise UsageError(f"making a PDF needs Chromium or Chrome. Install one, or set {SETTING} to its path")


@contextmanager
def launch() -> Iterator[Browser]:
    program = find_chromium()
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=program)
        except Error as error:
            raise UsageError(f"{program} would not start: {error.message.splitlines()[0]}") from None
        try:
            yield browser
        finally:
            browser.close()
