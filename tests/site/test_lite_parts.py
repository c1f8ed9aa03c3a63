"""What `--lite` downloads, what it offers, and how `preview` serves it. None of this needs a browser or a network."""

import hashlib
import json
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from jupyterlite_pyodide_kernel import constants
from support.lite import served

from oobgrader.errors import UsageError
from oobtools.site.lite import offer, runtime
from oobtools.site.preview import Server


def test_the_pinned_pyodide_is_the_one_that_the_kernel_is_made_for():
    assert (runtime.PYODIDE_VERSION, runtime.PYTHON_VERSION) == (
        constants.PYODIDE_VERSION,
        constants.PYODIDE_PYTHON_VERSION,
    )


def test_a_missing_npm_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="no npm on PATH"):
        runtime.fetch()


def test_a_download_is_checked_kept_and_fetched_again_if_damaged(tmp_path):
    pinned = [hashlib.sha256(b"right").hexdigest()]

    def fetch(program):
        return runtime._cached(tmp_path, pinned, "npm", [sys.executable, "-c", program])

    good, unreachable = "open('a.tgz', 'w').write('right')", "raise SystemExit('no network')"
    with pytest.raises(UsageError, match="doesn't match its pinned hash"):
        fetch("open('a.tgz', 'w').write('wrong')")
    with pytest.raises(UsageError, match="no network"):
        fetch(unreachable)
    assert list(tmp_path.iterdir()) == []
    assert fetch(good) == fetch(unreachable) == [tmp_path / "a.tgz"]
    (tmp_path / "a.tgz").write_text("righ")
    assert fetch(good)[0].read_text() == "right"


@pytest.mark.parametrize(
    ("code", "requirements", "packages", "lacking"),
    [
        ("import math", "", [], []),
        ("import numpy as np\nfrom sympy.abc import x", "", ["numpy", "sympy"], []),
        ("from IPython.display import display", "", ["ipython"], []),
        ("def answer():\n    import matplotlib.pyplot as plt", "", [], ["matplotlib"]),
        ("from multiprocessing import Pool", "", [], ["multiprocessing"]),
        ("import numpy", "# for week 2\nNumPy<2  # older\n\n./tool.whl\n", ["numpy"], ["./tool.whl", "NumPy<2"]),
    ],
)
def test_an_assignment_is_offered_if_its_imports_allow(tmp_path, code, requirements, packages, lacking):
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": [{"cell_type": "code", "source": code}]}))
    (tmp_path / "requirements.txt").write_text(requirements)
    found = offer.assess(tmp_path, "book/a")
    assert (found.packages, found.lacking) == (packages, lacking)


def test_the_preview_serves_the_site_alone_and_names_a_busy_port(tmp_path):
    (html := tmp_path / "html").mkdir()
    (html / "index.html").write_text("home")
    (tmp_path / "gradebook.db").write_text("private")
    get = build_opener(ProxyHandler({})).open
    with served(html, "Cours d'été") as home:
        host = home.rsplit("/", 2)[0]
        assert host.startswith("http://127.0.0.1:")
        assert get(host).url == home and get(home).read() == b"home"
        for outside in (f"{home}../gradebook.db", f"{host}/index.html"):
            with pytest.raises(HTTPError, match="404"):
                get(outside)
        with pytest.raises(UsageError, match="--port"):
            Server(html, "again", int(host.rpartition(":")[2]))
