#!/usr/bin/env python3
"""Kernels in PyTorch and NumPy."""

import json
import unittest

from program import EXAMPLES, PLUGINS, Test

OUTCOMES = {
    "built_in": ("ok", ""),
    "transposed": ("ok", ""),
    "through_dlpack": ("ok", ""),
    "with_settings": ("ok", ""),
    "with_numpy": ("ok", ""),
    "declines": ("skipped", "not today"),
    "raises": ("failed", "ValueError: no luck (mistakes.py:"),
    "imports": ("failed", "pip install no_such_package"),
    "misspelt": ("failed", "nothing gives the kernel's parameter 'dmi'"),
    "crashes": ("crashed", "SIGABRT"),
    "forgets": ("wrong", "returned None"),
    "other_library": ("wrong", "ndarray, not exactly a torch.Tensor"),
    "other_dtype": ("wrong", "torch.float64, not torch.float32"),
    "other_shape": ("wrong", "shape [48], not [6, 8]"),
    "too_many": ("wrong", "returned 2"),
    "subclass": ("wrong", "Deferred"),
    "lazy": ("wrong", "lazy"),
    "meta": ("wrong", "device meta"),
    "view": ("wrong", "view of input 0"),
    "broadcast": ("wrong", "broadcast view"),
    "overwrites": ("wrong", "changed input 0"),
    "stale": ("wrong", ""),
}


class Kernels(Test):
    def test_each_mistake_costs_its_own_case(self) -> None:
        ops = [{"name": name, "op": "neg"} for name in OUTCOMES]
        self.write("a.yaml", json.dumps({"benchmarks": [{"ops": ops, "inputs": [[6, 8]]}]}))
        run = self.timed("a.yaml", "--plugin", PLUGINS / "mistakes.py", "--backend", "mistakes")
        results = {result["op"]: result for result in run.results}
        for name, (status, reason) in OUTCOMES.items():
            self.assert_outcome(results[name], status, reason)
        self.assertRegex(results["raises"]["output"], r"^Traceback.*\n.*mistakes.py.*, in raises")

    def test_lists_absent_inputs_and_gradients(self) -> None:
        self.write(
            "a.yaml",
            """benchmarks:
- {ops: [exp_, sort], inputs: [[9, 7]]}
- {ops: [cat], inputs: [{shape: [3, 4], count: 3}], args: {dim: 1}}
- {ops: [linear], inputs: [[3, 4], [5, 4], null]}
- {ops: [mul, sub], passes: [backward], inputs: [[9], [9]]}
- {ops: [mul, sub], passes: [backward], inputs: [{shape: [9], grad: false}, [9]]}
""",
        )
        run = self.timed("a.yaml", "--plugin", PLUGINS / "shapes.py", "--backend", "shapes")
        self.assert_all_ok(run.results, 8)

    def test_the_numpy_example_on_drawn_shapes(self) -> None:
        run = self.checked("--plugin", EXAMPLES / "with_numpy.py", draws=20)
        self.assertEqual((run.status, run.err), (0, ""))
        self.assertGreater(sum(result["status"] == "ok" for result in run.results), 50)

    def test_the_torch_example_beside_torch(self) -> None:
        words = ("--plugin", EXAMPLES / "with_torch.py", "--backend", "torch,with_torch")
        results = self.timed(*words, "--set", "M=8").results
        self.assert_all_ok(results, 8)
        self.assertEqual([result["ratio"]["to"] for result in results[1::2]], ["torch"] * 4)


if __name__ == "__main__":
    unittest.main()
