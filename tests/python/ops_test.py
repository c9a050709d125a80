#!/usr/bin/env python3
"""Ops that are defined in Python, and the bounds that are derived for them."""

import unittest

from program import PLUGINS, Test

JUDGED = ("--plugin", PLUGINS / "meanings.py", "--plugin", PLUGINS / "judged.py")
ODD = ("--plugin", PLUGINS / "odd_ops.py")


class Bounds(Test):
    def test_honest_kernels_pass(self) -> None:
        results = self.checked(*JUDGED).results
        self.assert_all_ok(results, 20)
        self.assertEqual([result["id"] for result in results if "weak" in result["flags"]], [])

    def test_faulty_kernels_are_caught(self) -> None:
        results = self.checked(*JUDGED, "--backend", "judged:faulty=true").results
        self.assertEqual(len(results), 20)
        for result in results:
            self.assert_outcome(result, "wrong", "an element of output")

    def test_a_nan_past_a_sequence_must_not_leak(self) -> None:
        case = ("--op", "paged_attention", "--set", "L=1", "--set", "G=1", "--dtype", "f32")
        both = ("--plugin", PLUGINS / "paged.py", "--backend", "paged,paged:masks=true")
        results = self.checked(*case, *both).results
        self.assert_all_ok(results, 2)
        self.assertEqual([result["flags"] for result in results], [[], ["finite-only"]])

    def test_narrow_dtypes(self) -> None:
        self.write(
            "s.yaml", "benchmarks:\n- ops: add_nibbles\n- {ops: third, dtypes: [f8e4m3, f8e5m2]}"
        )
        both = ("--plugin", PLUGINS / "narrow.py", "--backend", "torch,narrow")
        results = self.checked("s.yaml", *both).results
        statuses = {(r["dtype"], r["backend"]): r["status"] for r in results}
        self.assertEqual(len(statuses), 6)
        self.assertEqual(
            {case: status for case, status in statuses.items() if status != "ok"},
            {("f32", "narrow"): "wrong", ("f8e5m2", "narrow"): "wrong"},
        )


class Ops(Test):
    def test_a_plugin_serves_a_traced_operator_under_its_name(self) -> None:
        entry = '{ops: "acme::blend", inputs: [[8, 16], [8, 16]], args: {arg2: 0.25}}'
        self.write("s.yaml", f"benchmarks:\n- {entry}")
        self.assertEqual(self.timed("s.yaml").results[0]["status"], "skipped")
        both = ("--plugin", PLUGINS / "custom.py", "--backend", "custom,custom:swaps=true")
        right, swapped = self.timed("s.yaml", *both).results
        self.assertEqual(right["id"], "acme::blend/8x16,8x16/arg2=0.25/f32/cpu")
        self.assert_all_ok([right], 1)
        self.assert_outcome(swapped, "wrong")

    def test_torch_serves_each_or_says_why_not(self) -> None:
        results = {result["op"]: result for result in self.timed(*ODD).results}
        self.assertEqual({result["backend"] for result in results.values()}, {"torch"})
        plain = (
            "with_attributes",
            "with_a_constant",
            "with_a_module",
            "lookup",
            "only_a_view",
            "blurred",
        )
        self.assert_all_ok([results[name] for name in plain], 6)
        self.assertEqual([name for name in plain if "weak" in results[name]["flags"]], ["blurred"])
        self.assertEqual(results["with_a_constant"]["flops"], 2 * 8 * 24 * 5)
        for name, why in {"noisy": "random", "positives": "size"}.items():
            self.assertIn("unchecked", results[name]["flags"])
            self.assertIn(why, results[name]["unchecked_because"])
        self.assert_outcome(results["misshapen"], "skipped", "cannot be multiplied")
        self.assert_outcome(results["mistyped"], "failed", "AttributeError")
        self.assertIn("x.rleu()", results["mistyped"]["output"])
        self.assert_outcome(results["in_place"], "failed", "changes input 0")

    def test_shapes_are_drawn_with_indices_in_range(self) -> None:
        self.write(
            "mine.py",
            """import opbench
ROWS = "{shape: [M], dtype: i64, fill: {randint: [0, N]}}"
opbench.op(name="pick", inputs=f"[[N], {ROWS}]", axes={"M": 64, "N": 32})(lambda x, i: x[i] * 2)
@opbench.kernel("pick", knobs={"step": 1})
def pick(x, i, *, out, step):
    whole = len(i) // step * step
    out[:whole] = x[i[:whole]] * 2
""",
        )
        run = self.checked("--plugin", "mine.py", "--backend", "mine,mine:step=4", draws=10)
        statuses = [(result["backend"], result["status"]) for result in run.results]
        self.assertGreater(statuses.count(("mine", "ok")), 8)
        failures = {one for one in statuses if one[1] not in ("ok", "skipped")}
        self.assertEqual(failures, {("mine:step=4", "wrong")})

    def test_a_function_is_right_as_its_own_kernel(self) -> None:
        self.write(
            "mine.py",
            """import opbench, torch
@opbench.kernel("numbers", dtypes=["f32", "bf16"])
@opbench.op(inputs="[[64, 64]]")
def numbers(x):
    return [x.where(x > 0.1, 0), x.masked_fill(x < 0, torch.finfo(x.dtype).min)], x + 1
""",
        )
        self.assert_all_ok(self.checked("--plugin", "mine.py").results, 2)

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
