"""Reading, practice and an assignment in Firefox and in WebKit, which Playwright's own builds don't stand in for."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from support.lite import SLOWLY, served

pytestmark = pytest.mark.site
FIND = "return [...document.querySelectorAll(arguments[0])].find((it) => it.textContent.includes(arguments[1]))"


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or program("firefox")
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        yield driver


@contextmanager
def webkit():
    driver_path = program("WebKitWebDriver")
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(min(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    with subprocess.Popen([program("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as screen:
        try:
            environment = {**os.environ, "DISPLAY": f":{screen.stdout.readline().strip()}"}
            with webdriver.WebKitGTK(options, webdriver.WebKitGTKService(driver_path, env=environment)) as driver:
                yield driver
        finally:
            screen.terminate()


@pytest.mark.parametrize("browser", [firefox, webkit])
def test_a_student_reads_practises_and_works_an_assignment(lite_site, browser, monkeypatch):
    monkeypatch.setenv("SE_OFFLINE", "true")
    with served(lite_site) as home, browser() as driver:

        def find(selector, text=""):
            wait = WebDriverWait(driver, SLOWLY / 1000)
            return wait.until(lambda _: driver.execute_script(FIND, selector, text), f"no {selector} with {text!r}")

        def click(selector, text=""):
            element = find(selector, text)
            driver.execute_script("arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})", element)
            element.click()

        driver.get(f"{home}search.html?q=end_of_table")
        click("#search-results a")
        find("mjx-container[data-more~=right]")
        assert not driver.find_elements(By.CSS_SELECTOR, "mjx-merror")

        driver.get(f"{home}book/practice.html")
        click(".oob-question .oob-choice")
        click(".oob-question button", "Check")
        find(".oob-feedback")
        driver.refresh()
        assert find("[data-part=totals] b", "1").get_attribute("textContent") == "1"

        driver.get(f"{home}book/assignments/regression.html")
        click("a.in-browser")
        find("#oob-status", "Python is ready")
        for stub, answer in (("student_id =", "student_id = 'student01'"), ("my_counts =", "my_counts = 6 * [5]")):
            click(".jp-CodeCell .cm-content", stub)
            driver.switch_to.active_element.send_keys(Keys.CONTROL, "a")
            driver.switch_to.active_element.send_keys(answer)
        click("#oob-run")
        find(".jp-OutputArea-output a.oob-section", "Chapter")
        find("#oob-total", "Marks so far")
        find("#oob-saved", "Saved in this browser")
        driver.refresh()
        find(".jp-CodeCell .cm-content", "my_counts = 6 * [5]")
