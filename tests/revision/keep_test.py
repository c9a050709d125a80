#!/usr/bin/env python3
"""Nights that pair with the build that `--keep` stored."""

import json
import shutil
import unittest
from typing import Any

from scratch import BUILT, LARGE, PYTHON_PLUGIN, SMALL, Finished, Scratch

KEEP = ("--keep", "../kept")
FILES = ("../baseline.json", "../tonight.json")


class Keep(Scratch):
    def begin(self, *words: object, backend: str = "mine") -> None:
        self.common = (*BUILT, *KEEP, "--backend", backend, *words)
        done = self.timed("run", *self.common, "--machine", "a", "-o", FILES[0])
        self.assertEqual(done.status, 0, done.err)

    def night(self, *words: object, machine: str = "a") -> Finished:
        return self.timed(
            "run",
            *self.common,
            "--baseline",
            FILES[0],
            "-o",
            FILES[1],
            "--machine",
            machine,
            *words,
        )

    def builds(self) -> int:
        return len(list((self.home / "kept").iterdir()))

    def stored(self, name: str) -> Any:
        return json.loads((self.root / name).read_text())

    def test_a_week_of_nights_on_changing_machines(self) -> None:
        self.begin("--db", "../h.db")
        self.assertEqual(self.night(machine="b").findings, [])
        self.assertEqual(self.builds(), 1)

        self.edit(small=101_500, large=110_000)
        guilty = self.commit("Slower")
        done = self.night("--label", "third", "--commit", guilty[:7], machine="c")
        self.assertEqual(done.findings, [("slower", LARGE), ("regression", LARGE)])
        for finding in done.json["findings"]:
            self.assertEqual(finding["commits"], f"{self.first[:10]}..{guilty[:10]}")
        self.assertEqual(
            self.opbench("compare", *FILES, "--max-slowdown", "1%").err.count("slower:"), 2
        )

        before = (self.root / FILES[0]).read_text().splitlines()
        self.assertEqual(
            self.opbench("accept", *FILES, "--case", LARGE, "--db", "../h.db").status, 0
        )
        changed = set((self.root / FILES[0]).read_text().splitlines()) - set(before)
        self.assertFalse(any(SMALL in line for line in changed))
        self.assertEqual(self.night(machine="d").findings, [])

        # The other case is still held to the first build, so its slowdowns add up.
        self.edit(small=103_000, large=111_000)
        self.assertEqual(self.night(machine="e").findings, [("slower", SMALL)])
        (line,) = self.opbench(
            "history", "show", "--db", "../h.db", "--case", LARGE, "--format", "json"
        ).json["series"]
        times = {round(point["time_ns"] / 1000) for point in line["points"]}
        self.assertEqual((line["machine"], times), ("a", {100, 110, 111}))

        self.assertEqual(self.builds(), 3)
        self.assertEqual(self.opbench("prune", *KEEP, FILES[0]).status, 0)
        self.assertEqual(self.builds(), 2)
        self.assertEqual(self.night(machine="e").findings, [("slower", SMALL)])

    def test_the_kept_library_runs_however_the_plugin_finds_it(self) -> None:
        for tags in ("enable", "disable"):
            self.edit()
            self.link_with(f'-Wl,--{tags}-new-dtags,-rpath,"$PWD/build"')
            self.begin()
            self.edit(large=103_000)
            done = self.night()
            self.assertEqual(done.findings, [("slower", LARGE)], done.out)

    def test_a_python_build_keeps_the_files_that_it_read(self) -> None:
        for name in ("open('k/sign.txt')", "open(__file__.split('library')[0] + 'sign.txt')"):
            self.write("k/mine.py", PYTHON_PLUGIN)
            self.write(
                "k/library/kernels.py",
                f"sign = int({name}.read())\ndef neg(x):\n    return sign * x\n",
            )
            self.write("k/sign.txt", "-1")
            self.common = (
                "bench.yaml",
                "--plugin",
                "k/mine.py",
                *KEEP,
                "--backend",
                "mine",
                "--rounds",
                2,
            )
            self.assertEqual(self.timed("run", *self.common, "-o", FILES[0]).status, 0)
            self.write("k/sign.txt", "1")
            entry = self.night().json["results"][0]
            self.assertEqual((entry["status"], entry["predecessor"]["status"]), ("wrong", "ok"))

    def test_a_build_that_loads_tonights_library_is_not_believed(self) -> None:
        self.link_with('"$PWD/build/libk.so"')
        script = (self.root / "build.sh").read_text()
        self.write("build.sh", script.replace("-Wl,-soname,libk.so", "").replace("-lk", ""))
        self.begin()
        self.edit(large=150_000)
        done = self.night()
        self.assertEqual(done.findings, [("slower", LARGE)])
        self.assertIn("loads the newer", done.json["results"][1]["predecessor"]["reason"])

    def test_without_the_build_times_are_compared_on_one_machine_alone(self) -> None:
        self.begin()
        self.edit(large=150_000)
        (library,) = (self.home / "kept").rglob("libk.so")
        library.write_bytes(library.read_bytes() + b"!")
        self.assertIn("damaged", self.night().err)
        shutil.rmtree(self.home / "kept")
        done = self.night()
        self.assertEqual(done.findings, [("slower", LARGE)])
        self.assertIn("kept build cannot run", done.err)
        self.assertNotIn("paired_limit", done.json["results"][1]["baseline"])
        self.assertCountEqual(
            self.night(machine="b").findings, [("undecided", SMALL), ("undecided", LARGE)]
        )

    def test_a_built_in_back_end_is_kept_too(self) -> None:
        self.begin("--rounds", "2", backend="eigen,mine")
        results = self.night().json["results"]
        self.assertEqual([r["baseline"].get("paired_limit") for r in results], [0.02] * 4)
        self.assertEqual(results[1]["ratio"]["to"], "eigen")

    def test_a_result_file_alone_loads_nothing(self) -> None:
        self.begin()
        self.common = (*BUILT, "--backend", "mine")
        self.assertNotIn("predecessor", self.night().json["results"][0])
        self.assert_refused(self.opbench("prune", *KEEP, FILES[1]), "without --keep")

    def test_a_baseline_is_lean_and_judges_as_the_whole_file_does(self) -> None:
        self.timed("run", *BUILT, "-o", FILES[0], "-o", "../whole.json")
        self.timed("run", *BUILT, "-o", FILES[1])
        self.assertEqual(self.stored(FILES[0])["results"][0]["rounds"][0]["batches_ns"], [])
        self.assertTrue(self.stored("../whole.json")["results"][0]["rounds"][0]["batches_ns"])
        lean, whole = (
            self.opbench("compare", name, FILES[1], "--format", "json").json["comparisons"]
            for name in (FILES[0], "../whole.json")
        )
        self.assertEqual(len(lean), 4)
        for a, b in zip(lean, whole, strict=True):
            self.assertEqual(a["verdict"], b["verdict"])
            self.assertAlmostEqual(a["interval"][1], b["interval"][1], 4)


if __name__ == "__main__":
    unittest.main()
