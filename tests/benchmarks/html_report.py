#!/usr/bin/env python3
"""Measures the HTML report's figures in docs/performance.md, in Chromium. Run it on an otherwise
idle machine, after `cmake --build build --target benchmarks`."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import BUILD, ROOT, output_of

sys.path.append(str(ROOT / "tests/html"))

from browser import DRAWN, Browser

TARGET_S = 2
CASES = 10_000
VIEWS = ["#summary", "#roofline", "#case=op0/32x32/f32/cpu", "#cases&sort=case"]


def seconds_for(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def slowest_opening(browser: Browser, page: Path, runs: int) -> float:
    """Each is from the request to the second frame after loading, when the charts are drawn."""
    maker = BUILD / "tests/benchmarks/html_page"
    making = seconds_for(lambda: page.write_text(output_of(maker, CASES, runs), "utf-8"))
    size = page.stat().st_size / 1e6
    print(f"{CASES} cases, {runs} runs of history: {size:.1f} MB, made in {making:.1f} s")
    slowest = 0.0
    for fragment in VIEWS:
        times = [seconds_for(partial(browser.open, page, fragment)) for _ in range(3)]
        slowest = max(slowest, *times)
        print(
            f"  {fragment} opens in {statistics.median(times):.2f} s, at worst {max(times):.2f} s"
        )
    browser.evaluate("document.querySelector('input').focus()")
    typing = seconds_for(
        lambda: (browser.call("Input.insertText", text="op"), browser.evaluate(DRAWN))
    )
    print(f"  a search that every case matches takes {typing:.2f} s")
    return slowest


def main() -> int:
    browser = Browser()
    with tempfile.NamedTemporaryFile(suffix=".html") as file:
        slowest = max(slowest_opening(browser, Path(file.name), runs) for runs in (0, 365))
    browser.close()
    print(*browser.problems, f"the target is {TARGET_S} s", sep="\n")
    return 0 if slowest <= TARGET_S and not browser.problems else 1


if __name__ == "__main__":
    sys.exit(main())
