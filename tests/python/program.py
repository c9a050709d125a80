"""Runs the built program on Python plugins, as a user would."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, NamedTuple

PLUGINS = Path(__file__).resolve().parent / "plugins"
EXAMPLES = Path(__file__).resolve().parents[2] / "kernels/example"
#: Checks every case in full, and spends next to nothing on timing.
QUICKLY = ("--spread", "0", "--rounds", "1", "--min-time", "100us")

Result = dict[str, Any]


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def results(self) -> list[Result]:
        if not self.out:
            raise AssertionError(self.err)
        return list(json.loads(self.out)["results"])


class Test(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def opbench(self, *words: object, **environment: str) -> Finished:
        done = subprocess.run(
            [os.environ["OPBENCH"], *map(str, words)],
            cwd=self.folder,
            env={**os.environ, "XDG_STATE_HOME": str(self.folder), **environment},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        return Finished(done.returncode, done.stdout, done.stderr)

    def timed(self, *words: object, **environment: str) -> Finished:
        return self.opbench("run", *words, *QUICKLY, "--format", "json", **environment)

    def checked(self, *words: object, draws: int = 0, **environment: str) -> Finished:
        return self.opbench("check", *words, "--draws", draws, "--format", "json", **environment)

    def assert_outcome(self, result: Result, status: str, reason: str = "") -> None:
        with self.subTest(case=result["id"], backend=result["backend"]):
            self.assertEqual(result["status"], status, result["reason"])
            self.assertIn(reason, result["reason"] or "")

    def assert_all_ok(self, results: list[Result], count: int) -> None:
        self.assertEqual(len(results), count)
        for result in results:
            self.assert_outcome(result, "ok")
            self.assertTrue(result["check"], result["id"])
