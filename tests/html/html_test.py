#!/usr/bin/env python3
"""Opens real reports in Chromium, and uses them as a reader would."""

import json
import sys
import unittest
from pathlib import Path

from browser import DRAWN
from page import HOSTILE, Page
from samples import ROOT, Json, entry, opbench, ratio, round_of, sweep, timed


def change(value: float, verdict: str, trips: bool = False) -> Json:
    return ratio("base.json", value, verdict, time_ns=1000, trips=trips)


def nightly() -> Json:
    missing = change(1, "missing", True) | {"value": None, "interval": None}
    results = [
        timed("abs/8/f32/cpu", 900, tags=["short"], baseline=change(0.9, "faster")),
        timed("exp/8/f32/cpu", 1100, flags=["noisy"], baseline=change(1.1, "slower", True)),
        timed("exp/64/f32/cpu", 12000, bytes=32768, baseline=change(1.3, "slower", True)),
        timed("log/8/f32/cpu", 1030, baseline=change(1.03, "slower")),
        timed("neg/8/f32/cpu", 20000, baseline=change(1.2, "inconclusive")),
        entry("sin/8/f32/cpu", "crashed", "SIGSEGV", output="one\ntwo\n"),
        entry("tan/8/f32/cpu", "skipped", "only the baseline has it", baseline=missing),
    ]
    baseline = {
        "name": "base.json", "started": "2026-01-01T00:00:00Z", "max_slowdown": 0.05,
        "shifts": [{"backend": "eigen", "cases": 4, "median": 1.07, "pace": 1.06, "removed": 1.06}],
        "differences": [{"what": "build.flags", "was": "-O3", "now": "-O1"}],
    }  # fmt: skip
    return sweep(results, baseline=baseline)


class Report(Page):
    def test_the_summary_leads_with_what_is_wrong(self) -> None:
        self.show(nightly())
        self.assertEqual(self.texts("h1"), ["1 failure, 2 regressions and 1 missing result"])
        self.assertEqual(
            self.texts("h2")[:3], ["Failures", "Why it failed", "Regressions against the baseline"]
        )
        self.assertIn("exp/64/f32/cpu is 30.0% slower", "".join(self.rows("Why it failed")))
        self.assert_rows("Failures", "sin/8/f32/cpu|crashed|SIGSEGV")
        self.assert_rows(
            "Regressions",
            "tan/8/f32/cpu|1.000 µs|missing",
            "exp/64/f32/cpu|1.000 µs|12.00 µs|+30.0%|+29.0% to +31.0%|slower†",
            "exp/8/f32/cpunoisy|1.000 µs|1.100 µs|+10.0%|+9.0% to +11.0%|slower",
        )
        self.assert_rows(
            "Slower, but", "log/8/f32/cpu|1.000 µs|1.030 µs|+3.0%|+2.0% to +4.0%|slower"
        )
        self.assert_rows("Since the baseline", "eigen|4|+7.0%|+6.0%|+6.0%", "build.flags|-O3|-O1")
        self.assertIn("neg/8/f32/cpu", "".join(self.rows("Beyond the gate")))
        self.assertIn("share a change of +7.0%; +6.0% is the machine", self.texts(".banner p")[0])
        self.assertIn("a rerun may differ", self.texts("footer")[0])

    def test_the_table_sorts_and_filters_and_its_address_keeps_both(self) -> None:
        self.show(nightly(), "#cases")
        by_time = [
            "neg/8/f32/cpu",
            "exp/64/f32/cpu",
            "exp/8/f32/cpu",
            "log/8/f32/cpu",
            "abs/8/f32/cpu",
        ]
        self.focus("th button", "Time")
        for order in by_time, by_time[::-1]:
            self.browser.press("Enter")
            self.assertEqual(self.texts("td a.id"), [*order, "sin/8/f32/cpu", "tan/8/f32/cpu"])
        self.assertEqual(self.search("e*64"), ["exp/64/f32/cpu"])
        self.assertEqual(self.search("nothing("), [])
        self.assertEqual(
            self.search("CPU -noisy -sin -neg"),
            ["abs/8/f32/cpu", "log/8/f32/cpu", "exp/64/f32/cpu", "tan/8/f32/cpu"],
        )
        self.choose("status", "fails the gate")
        self.browser.open(self.folder / "report.html", self.browser.evaluate("location.hash"))
        self.assertEqual(self.texts("td a.id"), ["exp/64/f32/cpu", "tan/8/f32/cpu"])

    def test_a_long_table_sorts_the_rows_that_it_has_not_shown(self) -> None:
        self.show(
            sweep([timed(f"abs/{n}/f32/cpu", n, rounds=[]) for n in range(1, 151)]),
            "#cases&sort=-time",
        )
        self.assertEqual(self.texts("td a.id"), [f"abs/{n}/f32/cpu" for n in range(150, 50, -1)])
        self.each(".more button", "e.click()")
        self.assertEqual(len(self.texts("td a.id")), 150)

    def test_a_case_opens_from_a_link_and_from_a_chart(self) -> None:
        self.show(nightly())
        self.browser.navigate("document.querySelector('td a.id').click()")
        self.assertEqual(self.browser.evaluate("location.hash"), "#case=sin/8/f32/cpu")
        self.assertEqual(self.texts("pre"), ["one\ntwo"])
        self.assertEqual(
            self.texts(".command code"),
            ["opbench run results.json --case sin/8/f32/cpu --backend eigen"],
        )
        self.browser.go("#case=tan/8/f32/cpu")
        self.assertIn("opbench run spec.yaml --case tan/8/f32/cpu", self.texts(".command code")[0])
        self.browser.go("#op=exp")
        self.assertRegex(
            self.tips("Throughput", 1)[0], r"(?s)exp/8/f32/cpu.*4 KiB at 3\.72 GB/s.*noisy"
        )
        self.browser.evaluate(
            "void (opened = new Promise(done => addEventListener('hashchange', () => done())))"
        )
        self.browser.press("Enter")
        self.browser.evaluate("opened")
        self.assertEqual(self.texts("h1"), ["exp/8/f32/cpu"])
        self.browser.go("#case=%E0%")
        self.assertEqual(self.texts("h1"), ["No such case"])

    def test_rounds_survive_packing(self) -> None:
        times = [0.5, 3e10, 3e10, 3e10, 3e10, 20, 40, 80, 160, 160, 7]
        calls = [1, 1, 2, 3, 4, 5, 10**12, 31, 32, 16, 0]
        rounds = [round_of([time] * (1 + i), i, calls[i]) for i, time in enumerate(times)]
        rounds[5]["batches_ns"][2] = "nan"
        self.show(sweep([timed("abs/8/f32/cpu", 20, rounds=rounds)]), "#case=abs/8/f32/cpu")
        for tip, time, count in zip(self.tips("Rounds", len(times)), times, calls, strict=True):
            _, _, _, best, unit, shown, _ = tip.split()
            self.assertAlmostEqual(float(best) * {"ns": 1, "s": 1e9}[unit] / time, 1, delta=0.001)
            self.assertEqual(shown, f"{count:,}")
        self.assertTrue(self.texts("figcaption p")[1].startswith("65 batches"))

    def test_the_roofline_has_only_the_roofs_that_results_establish(self) -> None:
        def under_roofs(op: str, size: int, flops: int, bandwidth: float) -> Json:
            least = max(size / bandwidth, flops / 150)
            return timed(
                f"{op}/8/f32/cpu", 2 * least, bytes=size, flops=flops, fraction_of_limit=0.5
            )

        small, large = (
            under_roofs("abs", 1 << 14, 1 << 11, 200),
            under_roofs("neg", 1 << 26, 1 << 23, 20),
        )
        products = [
            under_roofs(op, 1 << 20, n << 20, 100) for op, n in [("matmul", 40), ("linear", 9)]
        ]
        self.show(sweep([small, large, *products]), "#roofline")
        slopes = ["200 GB/s, on 16 KiB", "20.0 GB/s, on 64 MiB"]
        self.assertEqual(self.texts(".legend li")[1:], [*slopes, "150 GFLOP/s"])
        self.search("-linear")
        unsure = "150 GFLOP/s, the highest limit of these cases"
        self.assertEqual(self.texts(".legend li")[1:], [*slopes, unsure])
        self.search("matmul")
        self.assertEqual(self.texts(".legend li")[1:], [unsure])

    def test_every_roof_is_in_view_though_all_cases_have_one_intensity(self) -> None:
        cases = [timed("abs/8/f32/cpu", 100), timed("neg/8/f32/cpu", 900)]
        for results, count in (cases, 2), (cases[:1], 1):
            self.show(sweep(results), "#roofline")
            in_view = self.each(
                ".frame path:is(.line, .dashes)",
                """((roof, view) => roof.width > view.width / 4
                    && roof.top > view.top && roof.bottom < view.bottom)(
                    e.getBoundingClientRect(), e.closest('.frame').getBoundingClientRect())""",
            )
            self.assertEqual(in_view, [True] * count)

    def test_a_verdict_that_the_times_seem_to_deny_has_a_footnote(self) -> None:
        case = "relu/8/f32/cpu"
        mine = timed(case, 21270, backend="mine", ratio=ratio("eigen", 0.98, "faster"))
        self.show(sweep([timed(case, 21180), mine]))
        for view in "#cases", "#backends", f"#case={case}&backend=mine":
            self.browser.go(view)
            self.assertRegex(self.texts("main")[0], r"(faster|0\.980)†.*† Go by the ratio", view)

    def test_back_ends_compile_times_host_times_and_model_totals(self) -> None:
        phases = [{"name": "llvm", "time_ns": 750000}, {"name": "other", "time_ns": 250000}]
        compiled: Json = {
            "pass": "compile",
            "bytes": 0,
            "flops": 0,
            "phases": phases,
            "break_even_calls": 1334,
        }
        results = [
            timed("abs/8/f32/cpu", 1000, calls=3),
            timed(
                "abs/8/f32/cpu", 250, calls=3, backend="jit", ratio=ratio("eigen", 0.25, "faster")
            ),
            timed("exp/8/f32/cpu", 1000, calls=1),
            timed("exp/8/f32/cpu", 2000, calls=1, backend="jit", ratio=ratio("eigen", 2, "slower")),
            timed("abs/8/f32/cpu/compile", 1e6, backend="jit", **compiled),
            timed("abs/8/f32/cuda", 2000, backend="cuda", device="cuda", host_time_ns=3500),
        ]
        self.show(sweep(results, settings={"max_slowdown": 0.02}))
        self.assertEqual(self.texts("h1"), ["1 regression"])
        self.assert_rows(
            "Slower than", "exp/8/f32/cpu|jit|eigen|2.000 µs|2.000|1.990 to 2.010|slower"
        )
        self.assertRegex(
            "".join(self.rows("Model totals")), r"(?s)eigen\|4\.000 µs.*jit\|2\.750 µs"
        )
        self.assertIn("1334 calls", "".join(self.rows("Compile times")))
        said = self.tour()
        for words in (
            "Geometric mean0.707",
            "Host time3.500 µs",
            "Break-even1,334 calls",
            "llvm750.0 µs75%",
        ):
            self.assertIn(words, said)

    def test_a_history_shows_its_step(self) -> None:
        for night in range(1, 17):
            results = [
                timed(
                    f"abs/{n}/f32/cpu", (1300 if n == 0 and night > 10 else 1000) + (night * n) % 3
                )
                for n in range(12)
            ]
            if night > 14:
                results[1] = entry("abs/1/f32/cpu", "skipped", "no kernel")
            latest = sweep(results, started=f"2026-01-{night:02}T03:00:00Z")
            (self.folder / f"{night}.json").write_text(json.dumps(latest))
        opbench(
            self.folder,
            "history",
            "add",
            "--db",
            "history.db",
            *(f"{n}.json" for n in range(1, 17)),
        )
        self.show(latest, "", "--db", "history.db")
        self.assertEqual(self.texts("h1"), ["2 regressions"])
        self.assert_rows(
            "Open regressions",
            "abs/1/f32/cpu|run 15 (2026-01-15 03:00 UTC)missing",
            "abs/0/f32/cpu|1.300 µs|+30.0%|run 11 (2026-01-11 03:00 UTC)",
        )
        self.browser.go("#case=abs/0/f32/cpu")
        self.assertEqual(self.texts("text.step"), ["+30.0%"])
        self.assertEqual([tip[:3] for tip in self.tips("History", 12)], ["1.0"] * 10 + ["1.3"] * 2)

    def test_users_text_stays_text(self) -> None:
        def named(text: str) -> list[Json]:
            everywhere: Json = {
                "op": text,
                "tags": [text],
                "source": text,
                "params": {text: text},
                "calls": 1,
            }
            paired = ratio(text, 2, "slower")
            return [
                timed(text, 10, backend=text, note=text, flags=[text], **everywhere),
                timed(
                    text,
                    20,
                    backend="mine",
                    ratio=paired,
                    phases=[{"name": text, "time_ns": 20}],
                    **everywhere,
                ),
                entry(text + "+2", "failed", text, output=text + "\n\x1b[31m\u202e", **everywhere),
            ]

        values = {HOSTILE: HOSTILE, "__proto__": "constructor"}
        results = named(HOSTILE) + named("__proto__")
        source = Path(f"bad\udcff{HOSTILE.replace('/', '')}.json")
        (self.folder / source).write_text(
            json.dumps(sweep(results, machine=HOSTILE, cpu=values, backends={"__proto__": values}))
        )
        opbench(self.folder, "report", source, "-o", "report.html")
        page = (self.folder / "report.html").read_text("utf-8")
        self.assertEqual(
            [page.count(markup) for markup in ("<script", "</script", "<!--", "<img")], [2, 2, 0, 0]
        )
        self.browser.open(self.folder / "report.html")
        said = self.tour()
        for words in (
            f"Algorithm{HOSTILE}",
            "Algorithm__proto__",
            "__proto__constructor",
            r"\x1b[31m\u202e",
            r"bad\xff",
        ):
            self.assertIn(words, said)
        self.browser.go("#cases")
        self.choose("tag", "__proto__")
        self.assertEqual(self.texts("td a.id"), ["__proto__", "__proto__", "__proto__+2"])

    def test_the_page_can_load_nothing(self) -> None:
        (self.folder / "beside.css").write_text("")
        self.show(sweep([]))
        refused = self.browser.evaluate("""new Promise(done => {
            const seen = [];
            addEventListener('securitypolicyviolation',
                e => seen.push(e.effectiveDirective) == 2 && done(seen.sort()));
            fetch('data:,').then(() => done('fetched'), () => {});
            const link = Object.assign(document.createElement('link'),
                {rel: 'stylesheet', href: 'beside.css'});
            link.onload = () => done('loaded');
            document.head.append(link);
        })""")
        self.assertEqual(refused, ["connect-src", "style-src-elem"])
        self.browser.evaluate(DRAWN)
        self.browser.problems.clear()

    def test_sweeps_with_nothing_to_draw(self) -> None:
        skipped = sweep([entry("abs/8/f32/cuda", "skipped", "no GPU")])
        odd = sweep(
            [
                timed("abs/0/f32/cpu", 0),
                timed("abs/1/f32/cpu", 5, time_ns="inf", interval_ns=["nan", "inf"]),
            ]
        )
        for results, headline in (
            (sweep([]), "There are no results"),
            (skipped, "Nothing was timed"),
            (odd, "No failures"),
        ):
            self.show(results)
            self.assertEqual(self.texts("h1"), [headline])
            self.tour()

    def test_a_file_of_version_1_on_a_phone(self) -> None:
        self.browser.resize(360, 700)
        self.addCleanup(self.browser.resize, 1280, 900)
        self.show(json.loads((ROOT / "tests/report/version-1.json").read_text("utf-8")))
        said = self.tour()
        for words in (
            "expected 0.25, actual nan",
            "café",
            "no GPU",
            "Ratio to eigen0.750",
            "--backend mine",
        ):
            self.assertIn(words, said)

    def test_the_theme_follows_the_system_until_it_is_switched(self) -> None:
        def is_dark() -> bool:
            (colour,) = self.each("html", "getComputedStyle(e).backgroundColor.match(/\\d+/)[0]")
            return int(colour) < 128

        self.show(sweep([]))
        for scheme in "light", "dark":
            self.browser.prefer(scheme)
            self.assertEqual(is_dark(), scheme == "dark")
        self.each("#theme", "e.click()")
        self.assertFalse(is_dark())

    def test_run_writes_a_report(self) -> None:
        quickly = ["--rounds", "2", "--iterations", "4", "--spread", "0"]
        opbench(self.folder, "run", "--op", "relu", "--inputs", "64", *quickly, "-o", "report.html")
        self.browser.open(self.folder / "report.html")
        self.assertIn(
            "opbench run --op relu --inputs 64 --case relu/64/f32/cpu --backend eigen", self.tour()
        )


if __name__ == "__main__":
    tests = sys.argv[1:] or ["html_test", "plot_test", "dashboard_test"]
    result = unittest.main(module=None, argv=[sys.argv[0], *tests], exit=False).result
    sys.exit(not result.wasSuccessful() or bool(result.skipped) or result.testsRun == 0)
