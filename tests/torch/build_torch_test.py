"""build_torch.py's cache and messages, with stand-ins for PyTorch and for the compiler.

The argument is a build tree, for the sources that it ships.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1))
SCRIPT = Path(__file__).resolve().parents[2] / "python/build_torch.py"
COMPILER = """#!/bin/sh
case "$*" in
  *-print-file-name*) echo /nowhere/libstdc++.so.6.0.30; exit ;;
  *" -E "*) exit "${OLD:-0}" ;;
  *-shared*) echo linked >>links ;;
esac
if [ -n "$BROKEN" ]; then echo "error: no such member" >&2; exit 1; fi
while [ -e hold ]; do echo $$ >>started; sleep 0.05; done
while [ "$1" != -o ]; do shift; done
echo made >"$2"
"""


class BuildTorch(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="a space ")).resolve()
        self.addCleanup(shutil.rmtree, self.root)
        self.script = self.write("lib/opbench/python/build_torch.py", SCRIPT.read_text())
        shutil.copytree(BUILD / "share/opbench/source", self.root / "share/opbench/source")
        self.write("site/torch/__init__.py", "raise SystemExit('torch was imported')")
        self.write("site/torch/version.py", "__version__ = '2.10.0+cpu'")
        self.write("site/torch/lib/libtorch_cpu.so", "")
        self.write("cxx", COMPILER).chmod(0o755)

    def write(self, name: str, text: str) -> Path:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        ours = {"PYTHONPATH": "site", "CXX": "./cxx", "XDG_CACHE_HOME": str(self.root / "cache")}
        return subprocess.Popen(
            [sys.executable, "-S", self.script, *arguments],
            cwd=self.root,
            env={**os.environ, **ours, **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, job: subprocess.Popen[str], status: int) -> tuple[str, str]:
        out, err = job.communicate(timeout=60)
        self.assertEqual(job.returncode, status, out + err)
        return out.strip(), err

    def module(self, *arguments: str, **variables: str) -> Path:
        module = Path(self.finish(self.start(*arguments, **variables), 0)[0])
        self.assertEqual(module.read_text(), "made\n")
        return module

    def refusal(self, *arguments: str, **variables: str) -> str:
        return self.finish(self.start(*arguments, **variables), 1)[0]

    def wait_for_compiler(self) -> None:
        deadline = time.monotonic() + 60
        while not (self.root / "started").exists():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def test_builds_once(self) -> None:
        self.assertEqual(self.refusal("--cached"), "built on first use, for PyTorch 2.10.0+cpu")
        self.assertFalse((self.root / "cache").exists())
        path, notice = self.finish(self.start(), 0)
        self.assertIn("Building", notice)
        self.assertEqual(self.finish(self.start(), 0), (path, ""))
        self.assertEqual(self.module("--cached"), Path(path))
        self.assertEqual(self.module(CXX="no-such-compiler"), Path(path))
        self.assertEqual((self.root / "links").read_text(), "linked\n")
        self.assertFalse(Path(path + ".preload").exists())
        Path(path).unlink()
        self.assertEqual(self.module(), Path(path))

    def test_any_change_builds_again(self) -> None:
        modules = {self.module()}
        for name in (
            "share/opbench/source/kernels/torch/binding.hpp",
            "include/opbench/abi.h",
            "site/torch/lib/libtorch_cpu.so",
            "cxx",
        ):
            self.write(name, COMPILER + "\n")
            modules.add(self.module())
        self.assertEqual(len(modules), 5)

    def test_only_a_newer_libstdcxx_is_preloaded(self) -> None:
        link = self.root / "site/torch/lib/libstdc++.so.6"
        for version, newer in (("6.0.9", False), ("6.0.30", False), ("6.0.34", True)):
            link.unlink(missing_ok=True)
            link.symlink_to(self.write(f"site/torch/lib/libstdc++.so.{version}", ""))
            self.write("site/torch/lib/libtorch_cpu.so", version + str(newer))
            lists = [file.read_text() for file in self.module().parent.glob("*.preload")]
            self.assertEqual(lists, [f"{link}\n"] if newer else [])

    def test_refusals_name_the_remedy(self) -> None:
        self.assertRegex(self.refusal(PYTHONPATH=""), "has no PyTorch.*pip install torch")
        self.assertRegex(self.refusal(CXX="absent"), "absent was not found.*CXX")
        self.assertRegex(self.refusal("--cached", OLD="1"), r"C\+\+20.*cxx is not one")
        self.assertIn("XDG_CACHE_HOME", self.refusal(XDG_CACHE_HOME=str(self.script)))
        log = Path(self.refusal(BROKEN="1").split("see ")[1].split(", and")[0])
        self.assertIn("no such member", log.read_text())
        self.module()
        self.write("site/torch/version.py", "__version__ = '2.6.0'")
        self.assertRegex(self.refusal(), "2.6.0, and 2.7 or later.*upgrade")

    def test_runs_that_start_together_share_a_build(self) -> None:
        hold = self.write("hold", "")
        jobs = [self.start() for _ in range(3)]
        self.wait_for_compiler()
        hold.unlink()
        self.assertEqual(len({self.finish(job, 0)[0] for job in jobs}), 1)
        self.assertEqual((self.root / "links").read_text(), "linked\n")

    def test_an_interrupted_build_leaves_nothing(self) -> None:
        hold = self.write("hold", "")
        job = self.start()
        self.wait_for_compiler()
        job.send_signal(signal.SIGTERM)
        self.finish(job, -signal.SIGTERM)
        self.assertEqual([file.name for file in self.root.glob("cache/opbench/*/*")], ["lock"])
        for compiler in set((self.root / "started").read_text().split()):
            self.assertRaises(ProcessLookupError, os.kill, int(compiler), 0)
        hold.unlink()
        self.module()


if __name__ == "__main__":
    unittest.main()
