#!/usr/bin/env python3
"""What Python kernels cost. Run it with a Python that has PyTorch, on a quiet machine."""

import argparse
import statistics
import sys
import tempfile
import timeit
from pathlib import Path

from harness import ROOT, chosen, run

EMPTY = """
import opbench
opbench.kernel("neg")(lambda x, *, out: None)
"""
EXAMPLE = ROOT / "kernels/example/with_torch.py"
PYTHON = ("--python", sys.executable)


def overhead(repeats: int) -> None:
    """A tensor with no elements is the one that an empty kernel gets right."""
    with tempfile.TemporaryDirectory() as folder:
        plugin = Path(folder, "empty.py")
        plugin.write_text(EMPTY, encoding="utf-8")
        words = ("--op", "neg", "--inputs", 0, "--plugin", plugin, "--backend", "empty", *PYTHON)
        ours = [run(*words)[0][0]["time_ns"] for _ in range(repeats)]
    timer = timeit.Timer("f(1, out=1)", "f = lambda x, *, out: None")
    print(f"opbench: {statistics.median(ours):.0f} ns a call")
    print(f"timeit:  {min(timer.repeat(repeats, 10**6)) * 1e3:.0f} ns")


def one_case(repeats: int) -> None:
    """The first kernel is level with PyTorch, which takes more rounds and more workers."""
    for op in ("softmax", "geglu"):
        words = ("--op", op, "--plugin", EXAMPLE, "--backend", "torch,with_torch", *PYTHON)
        seconds = [run(*words)[1] for _ in range(repeats)]
        print(f"{op}: {statistics.median(seconds):.1f} s; {min(seconds):.1f} to {max(seconds):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for benchmark, options in chosen(parser, overhead, one_case):
        benchmark(options.repeats)
