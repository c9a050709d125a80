#!/usr/bin/env python3
"""The Triton example, under Triton's interpreter."""

import unittest

from program import EXAMPLES, Finished, Test

EXAMPLE = EXAMPLES / "with_triton.py"


class Interpreted(Test):
    def interpreted(self, *words: object, inputs: str = "2x37") -> Finished:
        case = ("--op", "softmax", "--inputs", inputs, "--spread", "0", "--rounds", "2")
        return self.opbench("run", *case, *words, "--format", "json", TRITON_INTERPRET="1")

    def test_a_result_is_checked_and_has_no_time(self) -> None:
        self.write("faulty.py", EXAMPLE.read_text().replace(" - tl.max(row, axis=0)", ""))
        _, honest, faulty = self.interpreted("--plugin", EXAMPLE, "--plugin", "faulty.py").results
        self.assert_all_ok([honest], 1)
        self.assertEqual((honest["flags"], honest["time_ns"]), (["untimed"], None))
        self.assert_outcome(faulty, "wrong")

    def test_it_is_stored_and_read_again(self) -> None:
        # It takes microseconds, since a true time such as 240.0 ns would look like a zero below.
        outputs = ("-o", "a.json", "-o", "a.html", "--db", "a.db")
        self.interpreted("--plugin", EXAMPLE, *outputs, inputs="2x8000")
        self.assertIn("untimed", self.opbench("report", "a.json").out)
        self.assertEqual(self.opbench("compare", "a.json", "a.json").status, 0)
        self.assertNotRegex(self.opbench("history", "show", "--db", "a.db").out, r"\b0 ns")

    def test_no_gate_passes_it(self) -> None:
        run = self.interpreted("--plugin", EXAMPLE, "--max-slowdown", "2%")
        self.assertEqual(run.status, 1)
        self.assertIn("has no time on with_triton", run.err)


if __name__ == "__main__":
    unittest.main()
