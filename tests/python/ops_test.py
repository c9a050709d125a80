#!/usr/bin/env python3
"""Ops that are defined in Python, and the bounds that are derived for them."""

import unittest

from program import PLUGINS, Test

JUDGED = ("--plugin", PLUGINS / "meanings.py", "--plugin", PLUGINS / "judged.py")
ODD = ("--plugin", PLUGINS / "odd_ops.py")


class Bounds(Test):
    def test_honest_kernels_pass(self) -> None:
        results = self.checked(*JUDGED).results
        self.assert_all_ok(results, 17)
        self.assertEqual([result["id"] for result in results if "weak" in result["flags"]], [])

    def test_faulty_kernels_are_caught(self) -> None:
        results = self.checked(*JUDGED, "--backend", "judged:faulty=true").results
        self.assertEqual(len(results), 17)
        for result in results:
            self.assert_outcome(result, "wrong", "an element of output")


class Ops(Test):
    def test_torch_serves_each_or_says_why_not(self) -> None:
        results = {result["op"]: result for result in self.timed(*ODD).results}
        self.assertEqual({result["backend"] for result in results.values()}, {"torch"})
        plain = ("with_attributes", "with_a_constant", "lookup", "only_a_view", "blurred")
        self.assert_all_ok([results[name] for name in plain], 5)
        self.assertEqual([name for name in plain if "weak" in results[name]["flags"]], ["blurred"])
        self.assertEqual(results["with_a_constant"]["flops"], 2 * 8 * 24 * 5)
        for name, why in {"noisy": "random", "positives": "size"}.items():
            self.assertIn("unchecked", results[name]["flags"])
            self.assertIn(why, results[name]["unchecked_because"])
        self.assert_outcome(results["misshapen"], "skipped", "cannot be multiplied")
        self.assert_outcome(results["mistyped"], "failed", "AttributeError")
        self.assertIn("x.rleu()", results["mistyped"]["output"])
        self.assert_outcome(results["in_place"], "failed", "changes input 0")

    def test_attributes_and_gradients(self) -> None:
        self.write(
            "a.yaml",
            """benchmarks:
- ops: [{op: with_attributes, args: {scale: 3, dims: [0], most: 0.5}}, lookup, only_a_view]
  passes: [forward, backward]
  dtypes: [bf16]
""",
        )
        results = self.timed("a.yaml", *ODD).results
        self.assert_all_ok(results, 6)
        # In bf16 and i64: the input, a sum for each column and an index for each row.
        self.assertEqual(results[0]["bytes"], 2 * 8 * 24 + 2 * 24 + 8 * 8)


if __name__ == "__main__":
    unittest.main()
