#!/usr/bin/env python3
"""Real compilations, and as few as will do: each takes a second, and a worker's first takes ten."""

import os
import shlex
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from results import HERE, check, faults_in, opbench

INDUCTOR = ("--backend", "inductor")
RELU = [{"ops": ["relu"], "inputs": [[5, 19]]}]


class Compiled(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        os.environ.pop("TORCHINDUCTOR_CACHE_DIR", None)

    def assert_skipped(self, result: Any, reason: str) -> None:
        self.assertEqual(result["status"], "skipped", result["reason"])
        self.assertIn(reason, result["reason"])

    def test_a_sweep(self) -> None:
        """One sweep, since each pays for probing the CPU and for precompiling a header."""
        log, compiler, temporary = (self.folder / name for name in ("log", "g++", "tmp"))
        compiler.write_text(f'#!/bin/sh\necho "$@" >>{shlex.quote(str(log))}\nexec g++ "$@"\n')
        compiler.chmod(0o755)
        temporary.mkdir()
        results = opbench(
            *("run", HERE / "compiled.yaml", "--plugin", HERE / "defined.py"),
            *("--rounds", 2, "--spread", 0),
            CXX=str(compiler),
            TMPDIR=str(temporary),
        )["results"]
        found = {(r["op"], r["pass"]): r for r in results if r["backend"] == "inductor"}

        self.assert_skipped(found.pop(("branching", "forward")), "would run part of it eagerly")
        self.assert_skipped(found.pop(("nothing", "forward")), "nothing to compile")
        self.assertEqual(faults_in(found.values()), [])
        # A note would also say if the code were scalar.
        self.assertEqual(
            {key: r["note"] for key, r in found.items()},
            {
                ("swish", "forward"): "1 generated kernel",
                ("swish", "compile"): "1 generated kernel",
                ("exp_", "forward"): "1 generated kernel",
                ("gated", "backward"): "1 generated kernel",
                ("transposed", "forward"): "no generated kernel",
                ("matmul", "forward"): "no generated kernel; calls ATen's mm",
            },
        )

        compiled = found["swish", "compile"]
        self.assertLessEqual({"dynamo", "inductor", "c++"}, {p["name"] for p in compiled["phases"]})
        self.assertIn("break_even_calls", compiled)
        # A kernel's file is named by its hash. Only the compile pass may build one twice.
        words = log.read_text().split()
        sources = [Path(word).name for word in words if word.endswith(".main.cpp")]
        counts = sorted(sources.count(name) for name in set(sources))
        self.assertEqual(counts[:-1], [1] * 4)
        self.assertGreater(counts[-1], 2 * len(compiled["rounds"]))

        deadline = time.monotonic() + 120
        while any(temporary.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.assertEqual(list(temporary.iterdir()), [])

    def test_what_would_run_eagerly_is_skipped(self) -> None:
        for name, value, reason in [
            ("CXX", str(self.folder / "absent"), "no C++ compiler"),
            ("TORCHDYNAMO_DISABLE", "1", "torch.compile is off"),
            ("TORCHDYNAMO_SUPPRESS_ERRORS", "1", "could fall back to eager"),
        ]:
            with self.subTest(name):
                self.assert_skipped(check(RELU, *INDUCTOR, **{name: value})[0], reason)

    def test_a_python_without_pytorch_gets_the_remedy(self) -> None:
        python = self.folder / "python"
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -S "$@"\n')
        python.chmod(0o755)
        backends = opbench("list", "--backends", OPBENCH_PYTHON=str(python))["backends"]
        self.assertIn("pip install", str(next(b for b in backends if b["name"] == "inductor")))


if __name__ == "__main__":
    unittest.main()
