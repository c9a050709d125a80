#!/usr/bin/env python3
"""The functions that `inductor` compiles mean what their ops do. Nothing is compiled here."""

import os
import unittest
from typing import Any

from results import HERE, check, faults_in, opbench

TABLE = ("--plugin", HERE / "table.py", "--backend", "table")
OPS = {op["name"]: op for op in opbench("list")["ops"]}
os.environ["OPS"] = " ".join(OPS)


def small_entry(case: Any) -> dict[str, Any]:
    op = OPS[case["op"]]
    limit = 64 if op["family"] == "random" or op["name"] == "dropout" else 5
    axes = {axis: min(size, limit + i) for i, (axis, size) in enumerate(case["params"].items())}
    is_plain = op["family"] in ("unary", "foreach") or not op["backward"]
    passes = ["forward"] if is_plain else ["forward", "backward"]
    return {"ops": [op["name"]], "rows": [axes], "passes": passes}


def as_expression(case: Any) -> dict[str, Any]:
    """A call of its op with no attributes, so that the catalogue's defaults must be known."""
    op, inputs = case["ops"][0], case["inputs"]
    operands = ", ".join(f"x{i}" for i in range(len(inputs)))
    if op in ("cat", "stack"):
        inputs, operands = [[3, 5], [3, 5]], "[x, y]"
    expression = {"name": "call_" + op, "op": "fused", "args": {"expr": f"{op}({operands})"}}
    return {"ops": [expression], "inputs": inputs}


def may_be_called(op: Any) -> bool:
    is_special = op["name"].endswith("_") or op["name"] in ("dropout", "top_p_sample")
    is_special |= op["name"] in ("grouped_mm", "paged_attention")  # They have structured inputs.
    apart = ("cast", "foreach", "fusion", "linalg", "quantized", "random", "sort")
    return not is_special and op["family"] not in apart


class Table(unittest.TestCase):
    def test_every_op_alone_and_in_an_expression(self) -> None:
        results = check([small_entry(c) for c in opbench("list", "--op", "*")["cases"]], *TABLE)
        self.assertEqual(faults_in(results), [])
        self.assertEqual({r["op"] for r in results}, set(OPS))

        called = [r for r in results if r["pass"] == "forward" and may_be_called(OPS[r["op"]])]
        results = check([as_expression(r["case"]) for r in called], *TABLE)
        self.assertEqual(faults_in(results), [])
        self.assertEqual(len(results), len(called))

    def test_variants(self) -> None:
        results = opbench("check", HERE / "variants.yaml", "--draws", 0, *TABLE)["results"]
        self.assertEqual(faults_in(results), [])
        self.assertIn("names", {r["id"].partition("@")[0] for r in results})


if __name__ == "__main__":
    unittest.main()
