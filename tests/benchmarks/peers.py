#!/usr/bin/env python3
"""Prints the speed of the `eigen` kernels as a multiple of the best peer's, from result files of

    opbench run tests/benchmarks/peers.yaml --threads 1,2 --plugin openblas.so
        --backend eigen,onednn,openblas -o FILE

Add `--dtype bf16` on a CPU for which oneDNN has it. This goes by each back end's own time:
with as many threads as cores, one stalled turn can spoil a paired ratio."""

import collections
import json
import sys
from pathlib import Path

from catalogue import Speeds, cell
from harness import Result


def main() -> None:
    cases: dict[str, dict[str, Result]] = collections.defaultdict(dict)
    for file in sys.argv[1:]:
        for result in json.loads(Path(file).read_text())["results"]:
            if result.get("time_ns"):
                cases[result["id"]][result["backend"]] = result
    rows: dict[tuple[str, int], dict[bool, Speeds]] = collections.defaultdict(
        lambda: {True: [], False: []}
    )
    for case, results in cases.items():
        ours = results.pop("eigen", None)
        if ours is None or not results:
            continue
        best = min(results.values(), key=lambda result: float(result["time_ns"]))
        row = ", ".join(sorted(best["tags"], key=lambda tag: tag in ("tuned", "fresh")))
        near_limit = (best["fraction_of_limit"] or 0) >= 0.8
        rows[row, 2 if "/threads=2" in case else 1][near_limit].append(
            (best["time_ns"] / ours["time_ns"], case.split("/cpu")[0])
        )
    print("| shapes | threads | cases | peer at 80% of the limit | worst | elsewhere | worst |")
    print("| --- " * 7 + "|")
    for (row, threads), speeds in sorted(rows.items()):
        counts = f"{len(speeds[True])} + {len(speeds[False])}"
        print(f"| {row} | {threads} | {counts} | {cell(speeds[True])} | {cell(speeds[False])} |")


if __name__ == "__main__":
    main()
