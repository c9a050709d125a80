#!/usr/bin/env python3
"""Follows the README and the pages of recipes as a reader would: in order, in an empty folder.

Every block is run unless its page's `excluded` names it. bin/opbench keeps the commands short."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from pages import ROOT, Block, blocks_of

HERE = Path(__file__).resolve().parent
SLOWED = "gelu/512x512/f32/cpu"
# The README's blocks that need PyTorch: a plugin, a command and its output.
PYTHON_WALK = ("import opbench", "--plugin mine.py", "geglu/64x256")
MODEL_WALK = ("gemv.cpp", "gemv makes the model")
# What a sample of output may show, and another machine or moment need not.
VARIES = re.compile(r"\d[\d\W]*|[nµm]?s|faster|slower|same|inconclusive|noisy|\(\w+\)")


def steps_of(workflow: str) -> list[str]:
    """The commands of a GitHub workflow. Each goes on for as long as it is indented."""
    steps = re.findall(r"^( *)[- ] run: >?(.*(?:\n\1   .*)*)", workflow, re.MULTILINE)
    return [" ".join(command.split()) for _, command in steps]


class Page(unittest.TestCase):
    page: Path
    excluded: tuple[str, ...] = ()

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.blocks = blocks_of(self.page)
        self.printed: dict[Block, str] = {}
        # tests/cluster has a stand-in for sbatch.
        path = [HERE / "bin", ROOT / "tests/cluster", os.environ["PATH"]]
        self.environment = os.environ | {
            "PATH": os.pathsep.join(map(str, path)),
            "HOME": scratch.name,
            "XDG_STATE_HOME": scratch.name,
            "COLUMNS": "200",
            "GITHUB_SHA": "3f9c2ab",
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary.md"),
        }

    def block(self, phrase: str) -> Block:
        found = [block for block in self.blocks if phrase in block.text]
        self.assertEqual(len(found), 1, f"one block of {self.page.name} should have '{phrase}'")
        return found[0]

    def shell(self, script: str, status: int = 0) -> str:
        (self.folder / "script.sh").write_text(script, encoding="utf-8")
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "script.sh"],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(done.returncode, status, f"\n{script}\n{done.stdout}")
        return done.stdout

    def follow(self) -> None:
        excluded = [self.block(phrase) for phrase in self.excluded]
        last = ""
        for block in self.blocks:
            if block in excluded:
                continue
            if block.language == "sh":
                last = self.printed[block] = self.shell(block.text)
            elif block.language == "yaml" and steps_of(block.text):
                last = self.printed[block] = self.shell("\n".join(steps_of(block.text)))
            elif block.language == "cpp":
                (self.folder / "mine.cpp").write_text(block.text, encoding="utf-8")
            elif block.language == "make":
                self.assertEqual(self.read("Makefile"), block.text)
            elif block.language == "":
                self.assert_like(block.text, last)
            else:
                self.fail(f"teach this test to run this block, or exclude it:\n{block.text}")

    def assert_like(self, sample: str, output: str) -> None:
        words = {word for word in sample.replace(",", " ").split() if not VARIES.fullmatch(word)}
        absent = words - set(output.replace(",", " ").split())
        self.assertFalse(absent, f"\nThe page shows\n{sample}\nbut opbench printed\n{output}")

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(encoding="utf-8")

    def slow_one_case(self) -> None:
        """By making its baseline a million times as fast, which no noise can undo."""
        baseline = json.loads(self.read("baseline.json"))
        (entry,) = (result for result in baseline["results"] if result["id"] == SLOWED)
        entry["time_ns"] /= 1e6
        entry["interval_ns"] = [end / 1e6 for end in entry["interval_ns"]]
        (self.folder / "baseline.json").write_text(json.dumps(baseline), encoding="utf-8")

    def assert_blames_slowed_case(self, script: str) -> str:
        output = self.shell(script, status=1)
        blamed = re.findall(r"^error: (?:slower|undecided): (\S+)", output, re.MULTILINE)
        self.assertEqual(blamed, [SLOWED], output)
        return output

    def labels_in(self, history: str) -> list[str]:
        self.shell(f"opbench history show --db {history} --format json >shown.json")
        return [run["label"] for run in json.loads(self.read("shown.json"))["runs"]]


class Readme(Page):
    page = ROOT / "README.md"
    excluded = (
        "./bootstrap test",  # It installs packages, and builds.
        *PYTHON_WALK,
        *MODEL_WALK,
        "--against main",  # Revisions follows these.
        "torch.profiler",  # It needs the reader's model, so trace.json stands for what it writes.
    )

    def test_commands(self) -> None:
        shutil.copy(HERE / "trace.json", self.folder)
        self.follow()
        model = self.printed[self.block("opbench import")]
        self.assertIn("Model total of model.yaml", model)
        self.assertRegex(model, r"(?m)^mine .* 1 \+ 1 on (torch|eigen)$")
        self.assertEqual(len(self.labels_in("history.db")), 1)
        self.assertIn(SLOWED, self.read("tonight.html"))

        self.slow_one_case()
        self.assert_blames_slowed_case(self.block("--baseline").text.splitlines()[1])


class ReadmeInPython(Page):
    page = ROOT / "README.md"

    def test_commands(self) -> None:
        plugin, command, sample = map(self.block, PYTHON_WALK)
        (self.folder / "mine.py").write_text(plugin.text, encoding="utf-8")
        output = self.shell(command.text)
        self.assert_like(sample.text, output)
        self.assertIn("3 results: 3 ok", output)

    def test_model(self) -> None:
        command, _ = map(self.block, MODEL_WALK)
        (self.folder / "kernels").symlink_to(ROOT / "kernels")
        self.assertIn("In operator time, gemv makes", self.shell(command.text))


class Nightly(Page):
    page = ROOT / "docs/nightly.md"

    def test_commands(self) -> None:
        self.follow()
        night, cron = self.block("--label"), self.block("mkdir -p nights")
        self.assertEqual(self.printed[cron], "")
        self.assertRegex(self.labels_in("history.db")[0], r"^\d{4}-\d\d-\d\d$")
        self.assertEqual(self.labels_in("opbench-history.db"), ["3f9c2ab"])
        self.assertIn("opbench passed", self.read("summary.md"))
        self.assertIn(SLOWED, self.printed[self.block("opbench submit")])

        self.slow_one_case()
        mail = self.assert_blames_slowed_case(cron.text)
        self.assertIn(SLOWED, self.read(mail.rpartition("The report is ")[2].strip()))
        self.assert_blames_slowed_case(night.text)
        self.shell(self.block("opbench accept").text)
        self.shell(night.text)


class Revisions(Page):
    page = ROOT / "docs/revisions.md"
    excluded = ("opbench bisect",)  # It needs a bad commit.

    def commit(self, subject: str) -> None:
        self.shell(f"git -c user.name=test -c user.email= commit -qam {subject} --allow-empty")

    def test_commands(self) -> None:
        (kernel,) = (block.text for block in blocks_of(Readme.page) if block.language == "cpp")
        (self.folder / "mine.cpp").write_text(kernel, encoding="utf-8")
        (self.folder / "Makefile").write_text(self.block("c++").text, encoding="utf-8")
        (self.folder / "bench.yaml").write_text("benchmarks: [{ops: relu, inputs: [[64]]}]")
        (self.folder / "bin").mkdir()
        (self.folder / "bin/pipx").symlink_to("/bin/true")
        self.environment["PATH"] += f"{os.pathsep}{self.folder / 'bin'}"
        self.environment["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.shell("git init -qb main && git add mine.cpp Makefile bench.yaml")
        self.commit("First")
        self.shell("git tag v1.2")
        self.commit("Second")
        self.follow()
        self.assertIn("opbench passed", self.read("summary.md"))

        (self.folder / "mine.cpp").write_text(kernel.replace(": 0;", ": 1;"), encoding="utf-8")
        self.commit("Guilty")
        self.commit("Later")
        self.assertIn("Guilty", self.shell(self.block("opbench bisect").text))


if __name__ == "__main__":
    unittest.main()
