import re

import pytest
from support.browser import launch
from support.lite import SLOWLY, served


@pytest.fixture(scope="module")
def chromium(lite_site):
    with launch() as browser:
        yield browser


@pytest.fixture
def context(chromium):
    """A new student's browser. Nothing may be asked of another host."""
    context, faults = chromium.new_context(), []
    context.set_default_timeout(SLOWLY)
    context.on("request", lambda r: re.match(r"https?://(?!127\.0\.0\.1:)", r.url) and faults.append(r.url))
    yield context
    context.close()
    assert not faults


@pytest.fixture
def no_python(context):
    """Keeping work mustn't depend on Python's starting, and the tests are quicker without it."""
    context.route("**/python.js", lambda route: route.abort())


@pytest.fixture
def home(lite_site):
    with served(lite_site) as address:
        yield address
