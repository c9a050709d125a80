#!/usr/bin/env python3
"""Compares opbench's times with PyTorch's own for the Python call: the torch back end's, or
those of Python kernels that make that very call.

Run it on a quiet machine, with the Python of the PyTorch that the back end was built against.
It prints a Markdown table, and exits with 1 if opbench makes PyTorch look slower than it is.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from torch.utils.benchmark import Timer

SIZE = 512
TURNS = 10
NOISE = 1.05  # The two are not timed in pairs, so a smaller difference means little.

# Each op's ordinary call, and the range that opbench fills its inputs from.
CALLS: dict[str, tuple[str, float, float]] = {
    "relu": ("torch.relu(x)", -1, 1),
    "clone": ("torch.clone(x)", -1, 1),
    "abs": ("torch.abs(x)", -1, 1),
    "exp": ("torch.exp(x)", -9, 9),
    "tanh": ("torch.tanh(x)", -6, 6),
    "gelu": ("torch.nn.functional.gelu(x)", -5, 5),
    "half": ("x.half()", -100, 100),
    "argsort": ("torch.argsort(x)", -1, 1),
    "add": ("x + y", -1, 1),
    "matmul": ("x @ y", -1, 1),
}


def as_kernels(folder: str) -> list[str]:
    """The options that time each call as a Python kernel."""
    lines = ["import opbench, torch"]
    lines += [f'opbench.kernel("{op}")(lambda x, y=None: {call[0]})' for op, call in CALLS.items()]
    plugin = Path(folder, "calls.py")
    plugin.write_text("\n".join(lines), encoding="utf-8")
    return ["--plugin", str(plugin), "--python", sys.executable, "--backend", "calls"]


def opbench_seconds(program: Path, backend: list[str], threads: int) -> dict[str, float]:
    command = [str(program), "run", "--op", ",".join(CALLS), *backend]
    command += [f"--set={axis}={SIZE}" for axis in "MNK"]
    command += ["--threads", str(threads), "--spread", "0", "--rounds", "3", "--format", "json"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return {result["op"]: result["time_ns"] * 1e-9 for result in json.loads(output)["results"]}


def python_seconds(op: str, threads: int) -> float:
    """The median, which is the figure that torch.utils.benchmark reports."""
    statement, low, high = CALLS[op]
    tensors = {name: torch.empty(SIZE, SIZE).uniform_(low, high) for name in "xy"}
    timer = Timer(statement, globals=tensors, num_threads=threads)
    return float(timer.blocked_autorange(min_run_time=0.1).median)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build/bin/opbench"
    parser.add_argument("--opbench", type=Path, default=built)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--python-kernels", action="store_true")
    arguments = parser.parse_args()
    scratch = tempfile.TemporaryDirectory()
    backend = as_kernels(scratch.name) if arguments.python_kernels else ["--backend", "torch"]

    # A machine's speed drifts, so the two take turns and each keeps its best.
    ours = dict.fromkeys(CALLS, math.inf)
    theirs = dict.fromkeys(CALLS, math.inf)
    for _ in range(TURNS):
        for op, seconds in opbench_seconds(arguments.opbench, backend, arguments.threads).items():
            ours[op] = min(ours[op], seconds)
            theirs[op] = min(theirs[op], python_seconds(op, arguments.threads))

    print("| op | Python call | torch.utils.benchmark, µs | opbench, µs | ratio |")
    print("| --- | --- | ---: | ---: | ---: |")
    for op, (statement, _, _) in CALLS.items():
        figures = f"{theirs[op] * 1e6:.1f} | {ours[op] * 1e6:.1f} | {ours[op] / theirs[op]:.2f}"
        print(f"| {op} | `{statement}` | {figures} |")
    return int(any(ours[op] > NOISE * theirs[op] for op in CALLS))


if __name__ == "__main__":
    sys.exit(main())
