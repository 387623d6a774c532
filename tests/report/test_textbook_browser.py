"""The lesson's program can be copied from the page."""

import pytest
from lessons import blocks_of, fitted
from playwright.sync_api import sync_playwright
from test_browser import CHROMIUM


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_a_button_copies_the_program(tmp_path):
    lesson = fitted("one_slope").textbook(sections="program")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.goto(lesson.save(tmp_path / "page.html").as_uri())
        page.get_by_role("button", name="Copy").click()
        page.get_by_role("button", name="Copied").wait_for()
        copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == blocks_of(lesson, "program", "code")[0].text + "\n"
