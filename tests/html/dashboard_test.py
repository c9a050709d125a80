"""The page that `history show` writes."""

import json
import shlex
from pathlib import Path

from page import HOSTILE, Page
from samples import Json, entry, opbench, report, sweep, timed

REPOSITORY = "https://example.invalid/owner/repo"


def commit(night: int) -> str:
    """Nights 1 and 2 have the same."""
    return f"{max(night, 2):02}".ljust(40, "a")


def results_of(night: int) -> list[Json]:
    """exp slows on night 7 and log on night 9, on eigen alone; sin breaks on the last."""
    noise = night % 3
    return [
        timed("abs/8/f32/cpu", 1000 + noise),
        timed("exp/8/f32/cpu", (2000 if night >= 7 else 1000) + noise),
        timed("exp/8/f32/cpu", 500 + noise, backend="mine"),
        timed("log/8/f32/cpu", (1600 if night >= 9 else 1000) + noise),
        timed("sin/8/f32/cpu", 1000) if night < 12 else entry("sin/8/f32/cpu", "wrong", "it is"),
    ]


def night_of(night: int, results: list[Json], url: str = REPOSITORY, **context: object) -> Json:
    revision = {"commit": commit(night), "dirty": night == 12, "url": url}
    build = {"compiler": "gcc 14" if night >= 9 else "gcc 13"}
    started = f"2026-01-{night:02}T03:00:00Z"
    return sweep(results, started=started, revision=revision, build=build, **context)


class Dashboard(Page):
    def add(self, sweeps: list[Json]) -> None:
        for i, one in enumerate(sweeps):
            (self.folder / f"{i}.json").write_text(json.dumps(one))
        files = [f"{i}.json" for i in range(len(sweeps))]
        opbench(self.folder, "history", "add", "--db", "h.db", *files)

    def add_nights(self) -> None:
        self.add([night_of(night, results_of(night)) for night in range(1, 13)])

    def open(self, fragment: str = "", *options: str) -> Path:
        opbench(self.folder, "history", "show", "--db", "h.db", "-o", "index.html", *options)
        self.browser.open(self.folder / "index.html", fragment)
        return self.folder / "index.html"

    def test_it_leads_with_what_is_open_and_links_to_the_commits(self) -> None:
        self.add_nights()
        self.open()
        self.assertEqual(self.texts("h1"), ["3 open regressions"])
        self.assert_rows(
            "Open regressions",
            "sin/8/f32/cpu|eigen|broken|1.000 µs|2026-01-12|11aaaaaaaa…12aaaaaaaa-dirty",
            "exp/8/f32/cpu|eigen|+99.9%|1.001 µs|2.001 µs|2026-01-07|06aaaaaaaa…07aaaaaaaa",
            "log/8/f32/cpu|eigen|+59.9%|1.001 µs|1.600 µs|2026-01-09|08aaaaaaaa…09aaaaaaaa",
        )
        links = self.each("a.commit", "e.href")
        self.assertEqual(links[0], f"{REPOSITORY}/commit/{commit(12)}")
        self.assertEqual(links[2], f"{REPOSITORY}/compare/{commit(6)}...{commit(7)}")
        self.assertEqual([text[:3] for text in self.texts("a.card")], ["sin", "exp", "log", "abs"])
        self.assertEqual(self.each("a.card", "e.querySelectorAll('.spark').length"), [1, 2, 1, 1])
        self.choose("back end", "mine")
        self.assertEqual(self.each("a.card", "e.hash"), ["#case=exp/8/f32/cpu"])
        self.browser.go("#run=9")
        self.assert_rows("What else", "build.compiler|gcc 13|gcc 14")
        self.assertIn("log/8/f32/cpu", "".join(self.rows("What began")))

    def test_a_case_has_a_line_for_each_series_by_date_or_by_commit(self) -> None:
        self.add_nights()
        self.add([night_of(n, [timed("exp/8/f32/cpu", 300)], machine="zen") for n in (11, 12)])
        page = self.open("#case=exp/8/f32/cpu")
        lines = ["eigen on test-cpu", "mine on test-cpu", "eigen on zen"]
        self.assertEqual(self.texts(".legend li"), lines)
        self.assertIn("8 Jan", self.texts(".frame text"))
        self.assertEqual(self.texts("text.step"), ["+99.9% open"])

        def places() -> int:
            paths = self.each(".frame path.dots", "e.getAttribute('d').match(/M\\S+/g)")
            return len({x for path in paths[-len(lines) :] for x in path})

        self.assertEqual(places(), 12)
        self.choose("By", "commit")
        self.assertEqual(places(), 11)
        ticks = self.each(".frame a", "[e.textContent, e.getAttribute('href')]")
        self.assertEqual(ticks[0], ["02aaaaaaaa", f"{REPOSITORY}/commit/{commit(2)}"])
        self.choose("Machine", "zen")
        self.browser.open(page, self.browser.evaluate("location.hash"))
        self.assertRegex(self.tips("exp", 1)[0], r"300\.[01] ns\nrun 13 \(11aaaaaaaa, 2026-01-11")

    def test_a_cards_line_stops_at_a_failed_night(self) -> None:
        good, bad = timed("abs/8/f32/cpu", 1000), entry("abs/8/f32/cpu", "wrong", "it is")
        self.add([night_of(n, [bad if n == 3 else good]) for n in range(1, 6)])
        self.open()
        strokes = self.each(".spark path", "e.getAttribute('d').match(/[ML]/g).join('')")
        self.assertEqual(strokes, ["MLML"])

    def test_the_command_that_it_offers_accepts_a_step_which_is_then_marked(self) -> None:
        self.add_nights()
        self.open("#case=exp/8/f32/cpu")
        (command,) = self.texts(".command code")
        opbench(self.folder, *shlex.split(command)[1:])
        self.open("#case=exp/8/f32/cpu")
        self.assertEqual(self.texts("text.step"), ["+99.9% accepted"])
        self.assertEqual(self.texts(".legend li"), ["eigen", "mine", "accepted"])
        self.browser.go("#regressions")
        self.assertRegex("".join(self.rows("Accepted")), r"^exp/8/f32/cpu.*accepted$")

    def test_the_latest_runs_still_show_what_opened_before_them(self) -> None:
        self.add_nights()
        self.open("#runs", "--last", "2", "--op", "log")
        self.assertEqual(self.texts("td:first-child"), ["Run 12", "Run 11"])
        self.assertIn("1 open regression", self.tour())

    def test_users_text_stays_text_on_a_phone_and_only_the_web_is_linked(self) -> None:
        self.browser.resize(360, 700)
        self.addCleanup(self.browser.resize, 1280, 900)

        def results(night: int) -> list[Json]:
            odd: Json = {"backend": HOSTILE, "tags": ["__proto__"], "flags": ["__proto__"]}
            return [
                timed(HOSTILE, 10 if night < 7 else 30, **odd),
                entry("never/8/f32/cpu", "failed", HOSTILE),
            ]

        self.add([night_of(n, results(n), "javascript:1", machine=HOSTILE) for n in range(1, 9)])
        page = self.open()
        self.assertEqual(page.read_text("utf-8").count("</script"), 2)
        self.assertIn("06aaaaaaaa…07aaaaaaaa", self.texts("span.commit"))
        self.assertEqual(self.texts("a:not([href^='#'])"), [])
        said = self.tour()
        self.assertIn(f"failed {HOSTILE}", said)
        self.assertIn("It has no time in these runs.", said)

    def test_a_report_names_the_commits_of_a_step(self) -> None:
        self.add_nights()
        page = report(self.folder, night_of(12, results_of(12)), "--db", "h.db")
        self.browser.open(page, "#case=log/8/f32/cpu")
        self.assertEqual(
            self.each("a.commit", "e.href"),
            [f"{REPOSITORY}/commit/{commit(9)}", f"{REPOSITORY}/compare/{commit(8)}...{commit(9)}"],
        )
