"""A small course built with --lite, and a student who works in it through a browser."""

import json
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import TimeoutError as PageTimeout
from playwright.sync_api import expect
from support import guide, small_site, term
from support.assignments import NAMES, ROOT

from oobgrader.files import save
from oobtools.site.preview import Server

SLOWLY = 240_000  # milliseconds: Python's start on a busy machine

# An instructor's own, in a notebook format too old to have cell ids. It reads a data file and imports a script.
OWN = {
    "Week 1.ipynb": json.dumps(
        {
            "nbformat": 4,
            "nbformat_minor": 2,
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
            "cells": [
                {"cell_type": "code", "source": code, "metadata": {}, "outputs": [], "execution_count": None}
                for code in ("import helper\nprint('total', helper.total('data/claims.txt'))", "answer = ...")
            ],
        }
    ),
    "helper.py": "import numpy\ndef total(name):\n    return numpy.loadtxt(name).sum()\n",
    "data/claims.txt": "1.5\n2\n",
}


def write_course(root):
    small_site.write(root)
    shutil.copytree(ROOT / "exercises", root / "exercises")
    for name, text in OWN.items():
        save(root / "exercises/own" / name, text.encode())
    shutil.copytree(_released_question(root / "_teaching"), root / "exercises/pension")
    shutil.rmtree(root / "_teaching")
    pages = {f"book/assignments/{name}": name for name in [*NAMES, "own", "pension"]}
    for page, name in pages.items():
        save(root / f"{page}.md", f"# The {name} assignment\n\n```{{handout}} {name}\n```\n".encode())
    small_site.write_toc(root, [*small_site.PAGES, *pages])


def _released_question(course):
    """The docs' example of an instructor's own question."""
    term.make_course(course, pension=term.notebook(*guide.cells(guide.OWN_QUESTION)))
    (course / "source/pension/annuity.py").write_text(guide.QUESTION_FILE.replace("An annuity", "For $5 or $6 it"))
    subprocess.run([sys.executable, "-m", "oobtools", "release"], cwd=course, check=True, capture_output=True)
    return course / "release/pension"


def build(root):
    if not shutil.which("npm"):
        pytest.skip("npm is not on PATH")
    command = [sys.executable, "-m", "oobtools", "build", "--lite"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return root / "_build/html"


@contextmanager
def served(html, name="a course"):
    """The site's address, under a sub-path and with no special headers, as on GitHub Pages."""
    with Server(html, name, port=0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.address
        finally:
            server.shutdown()


def sources(notebook):
    return {cell["id"]: "".join(cell["source"]) for cell in notebook["cells"]}


class Student:
    """Does only what the page offers: clicks, and typing."""

    def __init__(self, context, home, name, wait=True):
        self.page = context.new_page()
        self.answer = lambda dialog: dialog.accept()  # when the browser asks whether to leave
        self.page.on("dialog", lambda dialog: self.answer(dialog))
        self.page.goto(f"{home}book/assignments/{name}.html")
        self.page.get_by_role("link", name="Open in your browser").click()
        self.status = self.page.get_by_role("status").first
        self.total = self.page.locator("#oob-total")
        self.danger = self.page.locator("#oob-danger")
        if wait:
            self.wait_for_notebook()

    def wait_for_notebook(self):
        expect(self.button("Run all")).to_be_enabled(timeout=SLOWLY)

    def wait_until_saved(self):
        expect(self.page.locator("#oob-saved")).to_have_text("Saved in this browser", timeout=SLOWLY)

    def button(self, name):
        return self.page.locator("#oob-bar, dialog[open]").get_by_role("button", name=name)

    def cell(self, holding):
        return self.page.locator(".jp-CodeCell").filter(has=self.page.locator(".cm-content", has_text=holding)).first

    def type(self, holding, code):
        """Replace the code of the first cell that holds this text."""
        self.cell(holding).locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code)

    def press(self, holding, *keys):
        """Select a cell, and press keys in Jupyter's command mode."""
        self.cell(holding).locator(".cm-content").click()
        for key in ("Escape", *keys):
            self.page.keyboard.press(key)

    def add_cell(self, below, code):
        self.press(below, "b", "Enter")
        self.page.keyboard.insert_text(code)

    def choose_command(self, command):
        """The palette closes if anything else takes the focus, as a page that is still starting may."""
        search = self.page.locator(".lm-CommandPalette-input")
        item = self.page.locator(".lm-CommandPalette-item", has_text=command).first
        for tries_left in reversed(range(10)):
            if not search.is_visible():
                self.page.keyboard.press("ControlOrMeta+Shift+c")
            try:
                search.fill(command, timeout=10_000)
                item.click(timeout=10_000)
                return
            except PageTimeout:
                if not tries_left:
                    raise

    def run_all(self):
        self.button("Run all").click()
        self.is_told("Every cell has run")

    def is_told(self, text):
        expect(self.status).to_contain_text(text, timeout=SLOWLY)

    def sees(self, text):
        output = self.page.locator(".jp-OutputArea-output", has_text=text).first
        expect(output).to_be_attached(timeout=SLOWLY)
        return output

    def download(self):
        with self.page.expect_download() as event:
            self.button("Download notebook").click()
        return event.value.suggested_filename, json.loads(event.value.path().read_bytes())
