"""A scratch repository whose kernel states its cost to the simulated clock."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
OPBENCH = Path(os.environ["OPBENCH"])
SMALL, LARGE = "neg/64/f32/cpu", "neg/128/f32/cpu"
PLUGIN = ("bench.yaml", "--plugin", "build/mine.so")
BUILT = (*PLUGIN, "--build", "sh build.sh")
BUILD = """set -e
mkdir -p build
${{CC:-cc}} -shared -fPIC {source} -o build/libk.so -Wl,-soname,libk.so
${{CC:-cc}} -shared -fPIC -I{include} shell.c -o build/mine.so -Lbuild -lk {link}
"""
LIBRARY = """#include <stdint.h>
void simulated_clock_spend(int64_t ns);
int kernels_on_offer(void) {{ simulated_clock_spend(0); return {kernels}; }}
void pad(void) {{ __asm__ volatile(".skip {padding}"); }}
int64_t small_ns = {small}, large_ns = {large};
void negate(const float* x, float* y, int64_t count) {{
  simulated_clock_spend(count == 64 ? small_ns : large_ns);
  for (int64_t i = 0; i < count; ++i) y[i] = {answer};
}}
"""
PYTHON_PLUGIN = """import opbench, library.kernels

@opbench.kernel("neg", dtypes=["f32"], arrays="numpy")
def neg(x):
    return library.kernels.neg(x)
"""


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self) -> Any:
        if not self.out:
            raise AssertionError(self.err)
        return json.loads(self.out)

    @property
    def findings(self) -> list[tuple[str, str]]:
        return [(finding["kind"], finding["id"]) for finding in self.json["findings"]]


class Scratch(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.home = Path(scratch.name).resolve()
        self.root = self.home / "a repo"
        self.root.mkdir()
        self.cache = self.home / ".cache/opbench/builds"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "XDG_"))}
        self.environment = inherited | {
            "HOME": str(self.home),
            "LD_PRELOAD": "simulated_clock.so",
            "LD_LIBRARY_PATH": str(OPBENCH.parents[1] / "tests/preload"),
            "SIMULATED_CLOCK": str(self.home / "clock"),
        }
        (self.home / ".gitconfig").write_text(
            "[user]\nname = test\nemail = test@example.org\n[protocol.file]\nallow = always\n"
        )
        self.git("init", "-q", "-b", "main")
        shutil.copy(HERE / "shell.c", self.root)
        self.write(".gitignore", "build\n")
        self.write("bench.yaml", "benchmarks:\n- {ops: neg, inputs: [[N]], grid: {N: [64, 128]}}\n")
        self.link_with("-Wl,-rpath,'$ORIGIN'")
        self.edit()
        self.first = self.commit("First")

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def link_with(self, link: str, source: str = "k.c") -> None:
        include = f"'{OPBENCH.parents[1]}/include'"
        self.write("build.sh", BUILD.format(include=include, link=link, source=source))

    def edit(self, file: str = "k.c", **changes: object) -> None:
        usual = {"small": 100_000, "large": 100_000, "answer": "-x[i]", "kernels": 1, "padding": 1}
        self.write(file, LIBRARY.format_map(usual | changes))

    def call(self, *words: object) -> Finished:
        done = subprocess.run(
            list(map(str, words)),
            cwd=self.root,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        return Finished(done.returncode, done.stdout, done.stderr)

    def git(self, *words: object) -> str:
        done = self.call("git", *words)
        self.assertEqual(done.status, 0, done.err)
        return done.out.strip()

    def commit(self, subject: str) -> str:
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def opbench(self, *words: object) -> Finished:
        return self.call(OPBENCH, *words)

    def timed(self, command: str, *words: object) -> Finished:
        return self.opbench(command, *words, "--spread", "0", "--format", "json")

    def assert_refused(self, done: Finished, words: str) -> None:
        self.assertEqual(done.status, 2, done.err)
        self.assertIn(words, done.err)
