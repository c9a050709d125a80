#!/usr/bin/env python3
"""How often the gate cries wolf, and how often it catches a slowdown of 10%.

It makes the sweeps that FOLDER lacks, one at a time on each CPU, and prints the figures. The first
four are baselines. Each later one is a night, run against one of them in which ten random cases
have been made faster by a factor of 1.1."""

import argparse
import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import OPBENCH, ROOT

FAMILIES = "unary", "binary", "activation", "reduction", "matmul", "pool", "layout"
SWEEP = [*(f"{ROOT}/specs/{name}.yaml" for name in FAMILIES)]
SWEEP += ["--tag", "short", "--device", "cpu", "--pass", "forward"]
BASELINES = 4
NIGHTS = 20
PLANTED = 10
CPUS = sorted(os.sched_getaffinity(0))


def opbench(*arguments: object, cpu: int) -> str:
    words = [str(word) for word in ("taskset", "-c", cpu, OPBENCH, *arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return done.stdout


def plant(folder: Path, baseline: int, seed: int) -> tuple[Path, set[str]]:
    stored = json.loads((folder / f"{baseline}.json").read_text())
    chosen = random.Random(seed).sample(stored["results"], PLANTED)
    for result in chosen:
        result["time_ns"] /= 1.1
        result["interval_ns"] = [end / 1.1 for end in result["interval_ns"]]
        for one in result["rounds"]:
            one["best_ns"] /= 1.1
            one["elapsed_ns"] /= 1.1
    file = folder / f"planted-{seed}.json"
    file.write_text(json.dumps(stored))
    return file, {result["id"] for result in chosen}


def add_sweeps(folder: Path, numbers: range) -> None:
    waiting = iter([n for n in numbers if not (folder / f"{n}.json").exists()])

    def work(cpu: int) -> None:
        for number in waiting:
            gate: list[object] = []
            if number >= BASELINES:
                gate = ["--baseline", plant(folder, number % BASELINES, number)[0]]
            opbench("run", *SWEEP, *gate, "-o", folder / f"{number}.json", cpu=cpu)

    with ThreadPoolExecutor(len(CPUS)) as pool:
        list(pool.map(work, CPUS))


def say(name: str, nights: list[tuple[list[dict[str, Any]], set[str]]]) -> None:
    alarms = [
        [r["id"] for r in rows if r["trips"] and r["id"] not in planted] for rows, planted in nights
    ]
    caught = sum(r["trips"] for rows, planted in nights for r in rows if r["id"] in planted)
    others = [r for rows, planted in nights for r in rows if r["id"] not in planted]
    unsure = sum(r["verdict"] == "inconclusive" for r in others) / len(others)
    false_alarms = [case for night in alarms for case in night]
    planted_in_all = PLANTED * len(nights)
    print(f"{name}: {alarms.count([])} of {len(nights)} pass; {caught} of {planted_in_all} caught;")
    print(f"  {unsure:.0%} of the unchanged cases inconclusive; false alarms: {false_alarms}")


def judged(folder: Path, baseline: int, number: int) -> tuple[list[dict[str, Any]], set[str]]:
    file, planted = plant(
        folder,
        baseline,
        number if baseline == number % BASELINES else 1000 * (baseline + 1) + number,
    )
    output = opbench("compare", file, folder / f"{number}.json", "--format", "json", cpu=CPUS[0])
    return json.loads(output)["comparisons"], planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--nights", type=int, default=NIGHTS)
    arguments = parser.parse_args()
    folder: Path = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)
    nights = range(BASELINES, BASELINES + arguments.nights)
    add_sweeps(folder, range(BASELINES))
    add_sweeps(folder, nights)
    say("run --baseline", [judged(folder, n % BASELINES, n) for n in nights])
    # The extra rounds went to the suspects of another baseline, so these had next to none.
    say(
        "compare",
        [judged(folder, b, n) for n in nights for b in range(BASELINES) if b != n % BASELINES],
    )


if __name__ == "__main__":
    main()
