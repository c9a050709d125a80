#!/usr/bin/env python3
"""Prints the speed of the `eigen` kernels as a multiple of PyTorch's, by family, from result files
of `opbench run specs --device cpu --backend torch,eigen`. Only f32 counts."""

import collections
import json
import statistics
import sys
from pathlib import Path

from harness import OPBENCH, output_of

Speeds = list[tuple[float, str]]


def cell(speeds: Speeds) -> str:
    if not speeds:
        return " | "
    worst, case = min(speeds)
    mean = statistics.geometric_mean(speed for speed, _ in speeds)
    return f"{mean:.2f} | {worst:.2f}, `{case}`"


def main() -> None:
    listed = json.loads(output_of(OPBENCH, "list", "--format", "json"))["ops"]
    families = {op["name"]: op["family"] for op in listed}
    rows: dict[str, dict[int, Speeds]] = collections.defaultdict(lambda: {1: [], 2: []})
    for file in sys.argv[1:]:
        for result in json.loads(Path(file).read_text())["results"]:
            if (result["backend"], result["dtype"]) != ("eigen", "f32") or not result.get("ratio"):
                continue
            row = "backward" if result["pass"] == "backward" else families.get(result["op"])
            if row is not None:
                threads = 2 if "/threads=2" in result["id"] else 1
                rows[row][threads].append(
                    (1 / result["ratio"]["value"], result["id"].split("/f32/")[0])
                )
    print("| family | cases | one thread | worst | two threads | worst |")
    print("| --- " * 6 + "|")
    for row, speeds in sorted(rows.items()):
        print(f"| {row} | {len(speeds[1])} | {cell(speeds[1])} | {cell(speeds[2])} |")


if __name__ == "__main__":
    main()
