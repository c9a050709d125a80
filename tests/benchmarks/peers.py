#!/usr/bin/env python3
"""Prints the speed of the `eigen` kernels as a multiple of the best peer's, from result files of

    opbench run tests/benchmarks/peers.yaml --threads 1,2 --plugin openblas.so
        --backend eigen,onednn,openblas -o FILE

Add `--dtype bf16` on a CPU for which oneDNN has it."""

import collections
import json
import sys
from pathlib import Path

from catalogue import Speeds, cell
from harness import Result


def main() -> None:
    peers: dict[str, list[Result]] = collections.defaultdict(list)
    for file in sys.argv[1:]:
        for result in json.loads(Path(file).read_text())["results"]:
            if result.get("ratio") and result["ratio"]["to"] == "eigen":
                peers[result["id"]].append(result)
    rows: dict[tuple[str, int], dict[bool, Speeds]] = collections.defaultdict(
        lambda: {True: [], False: []}
    )
    for case, results in peers.items():
        best = min(results, key=lambda result: result["ratio"]["value"])
        row = ", ".join(sorted(best["tags"], key=lambda tag: tag in ("tuned", "fresh")))
        near_limit = (best["fraction_of_limit"] or 0) >= 0.8
        rows[row, 2 if "/threads=2" in case else 1][near_limit].append(
            (best["ratio"]["value"], case.split("/cpu")[0])
        )
    print("| shapes | threads | cases | peer at 80% of the limit | worst | elsewhere | worst |")
    print("| --- " * 7 + "|")
    for (row, threads), speeds in sorted(rows.items()):
        counts = f"{len(speeds[True])} + {len(speeds[False])}"
        print(f"| {row} | {threads} | {counts} | {cell(speeds[True])} | {cell(speeds[False])} |")


if __name__ == "__main__":
    main()
