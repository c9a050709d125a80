#!/usr/bin/env python3
"""Plugins and interpreters, with no need of any package."""

import json
import sys
import unittest

from program import Test

COPY = """
import ctypes
import opbench

def address(buffer):
    get = ctypes.pythonapi.PyCapsule_GetPointer
    get.restype, get.argtypes = ctypes.POINTER(ctypes.c_void_p), [ctypes.py_object, ctypes.c_char_p]
    capsule = buffer.__dlpack__()
    return get(capsule, b"dltensor")[0]

@opbench.kernel("clone", arrays="dlpack")
def clone(x, *, out):
    ctypes.memmove(address(out), address(x), 4 * 64)
"""
CASE = ("--op", "clone", "--inputs", "64")


class Loading(Test):
    def refusal(self, text: str, *more: str) -> str:
        self.write("mine.py", text)
        run = self.opbench("run", "--plugin", "mine.py", *(more or ("--python", sys.executable)))
        self.assertEqual(run.status, 2, run.err)
        return run.err

    def test_mistakes_are_named_with_their_remedy(self) -> None:
        for text, cause in {
            "x = 1": "needs @opbench.kernel or @opbench.op",
            "def f(:": "SyntaxError",
            "\nimport no_such_package": "(mine.py:2); install it, as with",
            "import sys; sys.exit(3)": "SystemExit: 3",
            "import opbench\n@opbench.kernel\ndef f(x): pass": "name the op",
            COPY.replace('"dlpack")', '"jax")'): '"torch", "numpy" or "dlpack"',
            COPY.replace('"dlpack")', '"dlpack", dtypes=["f23"])'): "did you mean 'f32'",
            COPY.replace('"dlpack")', '"dlpack", device="gpu")'): "unknown device 'gpu'",
        }.items():
            with self.subTest(text):
                self.assertIn(cause, self.refusal(text))
        self.assertIn("name one with --python", self.refusal(COPY, "--python", "no/python"))

    def test_a_file_as_people_save_it(self) -> None:
        (self.folder / "neighbour.py").write_text("NAME = 'clone'", encoding="utf-8")
        text = COPY.replace('"clone"', "NAME").replace("\n", "\r\n")
        # Its name is also that of a module that it imports.
        (self.folder / "ctypes.PY").write_text(
            "from neighbour import NAME\r\n" + text, encoding="utf-8-sig"
        )
        run = self.timed(*CASE, "--plugin", "ctypes.PY", OPBENCH_PYTHON=sys.executable)
        self.assertEqual([result["backend"] for result in run.results], ["eigen", "ctypes"])
        self.assert_all_ok(run.results, 2)

    def test_two_interpreters_are_paired(self) -> None:
        self.write("mine.py", COPY + "import os; assert os.environ['WHICH'] in 'ab'")
        words = ["--backend", "a,b"]
        for label in "ab":
            self.write(label + ".sh", f'#!/bin/sh\nWHICH={label} exec "{sys.executable}" "$@"\n')
            (self.folder / f"{label}.sh").chmod(0o755)
            words += ["--plugin", f"{label}=mine.py", "--python", f"{label}=./{label}.sh"]
        results = self.timed(*CASE, *words, OPBENCH_PYTHON="no/python").results
        self.assert_all_ok(results, 2)
        self.assertEqual(results[1]["ratio"]["to"], "a")

    def test_a_failure_can_be_repeated(self) -> None:
        self.write("mine.py", COPY.replace("4 * 64", "4 * 63"))
        run = self.opbench("check", *CASE, "--plugin", "mine.py", "--python", sys.executable)
        self.assertEqual(run.status, 1)
        self.assertIn(f"--python {sys.executable}", run.out)

    def test_the_compile_pass_imports_the_file_each_time(self) -> None:
        self.write("mine.py", COPY + "print('imported')")
        words = ("--plugin", "mine.py", "--backend", "mine", "--pass", "compile")
        run = self.timed(*CASE, *words, "--iterations", 3, OPBENCH_PYTHON=sys.executable)
        self.assert_all_ok(run.results, 1)
        self.assertGreater(run.err.count("imported"), 3)
        self.assertIn("first call", json.dumps(run.results[0]["phases"]))


if __name__ == "__main__":
    unittest.main()
