"""A test that opens pages in Chromium, and uses them as a reader would."""

import atexit
import functools
import json
import shutil
import tempfile
import unittest
from pathlib import Path
from typing import Any

from browser import DRAWN, Browser
from samples import Json, report

HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>\"'`${1}&amp;"


@functools.cache
def shared_browser() -> Browser:
    browser = Browser()
    atexit.register(browser.close)
    return browser


class Page(unittest.TestCase):
    def setUp(self) -> None:
        self.browser = shared_browser()
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.browser.problems.clear()

    def tearDown(self) -> None:
        self.assertEqual(self.browser.problems, [])

    def show(self, results: Json, fragment: str = "", *options: str) -> None:
        self.browser.open(report(self.folder, results, *options), fragment)

    def each(self, selector: str, script: str) -> Any:
        return self.browser.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {script})"
        )

    def texts(self, selector: str) -> Any:
        return self.each(selector, "e.textContent")

    def rows(self, heading: str) -> Any:
        """Of the tables under a heading, with a bar between cells that hold anything."""
        return self.each(
            "section",
            f"""e.firstChild.textContent.startsWith({json.dumps(heading)})
                ? [...e.querySelectorAll('tbody tr')]
                    .map(row => [...row.cells].map(c => c.textContent).filter(Boolean).join('|'))
                    .join('\\n')
                : ''""",
        )

    def assert_rows(self, heading: str, *expected: str) -> None:
        self.assertEqual("".join(self.rows(heading)).split("\n"), list(expected))

    def focus(self, selector: str, text: str = "") -> None:
        found = self.each(
            selector, f"e.textContent.includes({json.dumps(text)}) && (e.focus(), true)"
        )
        self.assertIn(True, found)

    def search(self, text: str) -> Any:
        self.each("input", "(e.focus(), e.select())")
        self.browser.call("Input.insertText", text=text)
        return self.texts("td a.id")

    def choose(self, label: str, value: str) -> None:
        self.each(
            f"select[aria-label='{label}']",
            f"(e.value = {json.dumps(value)}, e.dispatchEvent(new Event('change')))",
        )
        self.browser.evaluate(DRAWN)

    def tips(self, chart: str, count: int) -> list[str]:
        self.focus(f".frame[aria-label^='{chart}']")
        found = []
        for _ in range(count):
            self.browser.press("ArrowRight")
            found += self.each(":focus .tip", "e.innerText")
        return found

    def tour(self) -> str:
        """Visits every view and every case, and returns all that they say."""
        links = self.each("header nav a", "e.hash")
        self.browser.go("#cases&find")
        links += self.each("td a.id", "e.hash")
        said = ""
        for link in dict.fromkeys(links):
            self.browser.go(link)
            said += self.texts("main")[0]
            self.assertNotRegex(
                self.each("main", "e.innerHTML")[0], r"NaN|undefined|Infinity|\[object|>null<", link
            )
            self.assertTrue(
                self.browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), link
            )
        self.assertNotIn("No such case", said)
        return said
