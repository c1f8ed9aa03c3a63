"""Chromium for tests of the site."""

from contextlib import contextmanager

import pytest

from oobgrader.errors import UsageError
from oobtools.site import browser


def require_chromium():
    try:
        browser.find_chromium()
    except UsageError as error:
        pytest.skip(str(error))


@contextmanager
def launch():
    """A browser, or a skip. Playwright runs once at a time in a thread: hold this for a module at most."""
    require_chromium()
    with browser.launch() as chromium:
        yield chromium
