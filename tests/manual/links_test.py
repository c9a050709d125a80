#!/usr/bin/env python3
"""Every relative link in the manual leads to a file, and to a heading if it names one."""

import re
import tempfile
import unittest
from pathlib import Path

from pages import ROOT, prose_of


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them, with a number after a heading that repeats."""
    anchors: set[str] = set()
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        text = re.sub(r"\]\([^)]*\)", "", heading)
        name = anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{name}-{repeats}"
        anchors.add(anchor)
    return anchors


def broken_links_of(page: Path) -> list[str]:
    def resolves(link: str) -> bool:
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    without_code = re.sub(r"`[^`]*`", "", prose_of(page))
    links = re.findall(r"\]\(([^)\s]+)", without_code)
    return [link for link in links if not re.match(r"\w+:", link) and not resolves(link)]


class Links(unittest.TestCase):
    def test_the_manual_has_no_broken_link(self) -> None:
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
            with self.subTest(page=str(page.relative_to(ROOT))):
                self.assertEqual(broken_links_of(page), [])

    def test_broken_links_are_found(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "a.md")
            page.write_text(
                "# The `run`'s end\n## Two\n## Two\n```\n# Comment\n[a](in-a-block.md)\n```\n"
                "[a](#the-runs-end) [b](a.md#two-1) [c](https://example.org) `[d](in-code.md)`\n"
                "[e](#comment) [f](b.md) [`g`](a.md#two-2)\n"
            )
            self.assertEqual(broken_links_of(page), ["#comment", "b.md", "a.md#two-2"])


if __name__ == "__main__":
    unittest.main()
