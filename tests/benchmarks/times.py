#!/usr/bin/env python3
"""How true, how repeatable and how quick the timer is, in turn with another build of opbench.

Run it on an otherwise idle machine, after `cmake --build build --target benchmarks`."""

import argparse
import collections
import contextlib
import itertools
import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import BUILD, KNOWN, OPBENCH, UNARY, Result, chosen, output_of, run, spec_of, spread_of

COSTS = BUILD / "tests/plugins/costs.so"
# Streams through memory for up to a second, then rests as long.
NEIGHBOUR = """
import random, time
source, copy = bytearray(64 << 20), bytearray(64 << 20)
while True:
    end = time.monotonic() + random.random()
    while time.monotonic() < end:
        copy[:] = source
    time.sleep(random.random())
"""

Builds = dict[str, Path]
Sweep = tuple[list[Result], float]


@contextlib.contextmanager
def neighbour() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) as busy:
        try:
            yield
        finally:
            busy.kill()


def in_turn(builds: Builds, repeats: int, *arguments: object) -> dict[str, list[Sweep]]:
    sweeps: dict[str, list[Sweep]] = {name: [] for name in builds}
    for _, (name, program) in itertools.product(range(repeats), builds.items()):
        sweeps[name].append(run(*arguments, program=program))
    return sweeps


def wall_of(sweeps: Sequence[Sweep]) -> float:
    return statistics.median(wall for _, wall in sweeps)


def times_of(sweeps: Sequence[Sweep]) -> list[dict[str, float]]:
    return [{result["id"]: result["time_ns"] for result in results} for results, _ in sweeps]


def differences(runs: Sequence[dict[str, float]], cases: Sequence[str]) -> list[float]:
    """Between every two runs."""
    pairs = itertools.product(itertools.combinations(runs, 2), cases)
    return [math.expm1(abs(math.log(a[case] / b[case]))) for (a, b), case in pairs]


def coverage(runs: Sequence[list[Result]]) -> str:
    """The real spread is the distance that nine in ten of all the reruns keep within."""
    pairs = [pair for a, b in itertools.permutations(runs, 2) for pair in zip(a, b, strict=True)]
    inside = [a["interval_ns"][0] <= b["time_ns"] <= a["interval_ns"][1] for a, b in pairs]
    gaps = [abs(math.log(a["time_ns"] / b["time_ns"])) for a, b in pairs]
    reach = statistics.median(math.log(a["interval_ns"][1] / a["interval_ns"][0]) for a, _ in pairs)
    width = reach / 2 / statistics.quantiles(gaps, n=10)[8]
    return (
        f"{statistics.mean(inside):.0%} of {len(inside)} reruns inside; "
        f"±{reach / 2:.1%} in the median, {width:.1f} times the real spread"
    )


def repeatability(builds: Builds, repeats: int) -> None:
    """Sweeps of `--tag short`, and Google Benchmark on its out-of-place kernels."""
    sweeps: dict[str, list[Sweep]] = collections.defaultdict(list)
    theirs: list[dict[str, float]] = []
    their_wall = 0.0
    for _ in range(repeats):
        for name, one in in_turn(builds, 1, UNARY, "--tag", "short", "--device", "cpu").items():
            sweeps[name] += one
        start = time.monotonic()
        peer = BUILD / "tests/benchmarks/google_benchmark"
        rows = json.loads(output_of(peer, BUILD / "lib/opbench", UNARY, "--benchmark_format=json"))
        their_wall += time.monotonic() - start
        theirs.append({row["name"]: row["real_time"] for row in rows["benchmarks"]})
    shared = list(theirs[0])
    for name, own in sweeps.items():
        times = times_of(own)
        results = [result for sweep, _ in own for result in sweep]
        flags = collections.Counter(word for result in results for word in result["flags"])
        print(f"{name}: {wall_of(own) / len(times[0]):.3f} s a case; {dict(flags)}")
        print(f"  {len(times[0])} cases differ by {spread_of(differences(times, list(times[0])))}")
        print(f"  {len(shared)} of them by {spread_of(differences(times, shared))}")
        print(f"  {coverage([sweep for sweep, _ in own])}")
        print(f"  at most {max(r['fraction_of_limit'] for r in results):.0%} of the limit")
    print(f"Google Benchmark: {their_wall / repeats / len(shared):.3f} s a case")
    print(f"  {len(shared)} cases differ by {spread_of(differences(theirs, shared))}")


def one_case(builds: Builds, repeats: int) -> None:
    """Alone, and paired with PyTorch."""
    by_op = [in_turn(builds, repeats, "--op", op) for op in ("exp", "relu", "neg_", "matmul")]
    far, near = (
        in_turn(builds, repeats, "--op", op, "--backend", "torch,eigen") for op in ("exp", "relu")
    )
    for name in builds:
        wall = wall_of([sweep for sweeps in by_op for sweep in sweeps[name]])
        print(f"{name}: {wall:.2f} s")
        print(f"  with torch: exp {wall_of(far[name]):.2f} s, relu {wall_of(near[name]):.2f} s")
        runs = [[sweeps[name][i][0][0] for sweeps in by_op] for i in range(repeats)]
        print(f"  {coverage(runs)}")


def edit_loop(builds: Builds, repeats: int) -> None:
    """The example relu against the built-in one, on the five sizes of the bundled spec."""
    five = [UNARY, "--op", "relu", "--plugin", BUILD / "examples/relu.so"]
    for name, sweeps in in_turn(builds, repeats, *five).items():
        print(f"{name}: {wall_of(sweeps):.2f} s")
    print(f"--quick: {wall_of([run(*five, '--quick') for _ in range(repeats)]):.2f} s")


def paired_sweeps(builds: Builds, repeats: int, extra: float, *options: str) -> None:
    """Of 20 cases: identical code, then more work."""
    # A loop that is bound by the caches must far outgrow L1. Otherwise the part that it repeats is
    # still there for the next call, and 1% more work takes no more time.
    sizes = [51200, 64000, 76800, 102400]
    streams = {"ops": ["relu", "reciprocal"], "inputs": [["N"]], "grid": {"N": sizes}}
    maps = {"ops": ["exp", "log"], "inputs": [["N"]], "grid": {"N": [3200, 12800, 64000, 256000]}}
    grid = {"M": [200, 400], "K": [32, 64]}
    products = {"ops": "matmul", "inputs": [["M", "K"], ["K", "K"]], "grid": grid}
    for knobs, truth in (({"copy": [0, 1]}, 1.0), ({"extra": [0, extra]}, 1 + extra)):
        backends = {"backends": [{"name": "known", "grid": knobs}]}
        with spec_of(streams | backends, maps | backends, products | backends) as spec:
            by_build = in_turn(builds, repeats, spec, "--plugin", KNOWN, *options)
        for name, sweeps in by_build.items():
            ratios = [r["ratio"] for results, _ in sweeps for r in results if r["ratio"]]
            verdicts = collections.Counter(ratio["verdict"] for ratio in ratios)
            errors = [abs(ratio["value"] / truth - 1) for ratio in ratios]
            print(f"{name}, truth {truth}: {dict(verdicts)}; {wall_of(sweeps) / 20:.2f} s a case")
            print(f"  error {spread_of(errors)}")


def paired(builds: Builds, repeats: int) -> None:
    paired_sweeps(builds, repeats, 0.01)


def paired_finely(_: Builds, repeats: int) -> None:
    paired_sweeps({"this": OPBENCH}, repeats, 0.005, "--precision", "0.25%")


def hidden_costs(builds: Builds, repeats: int) -> None:
    """Kernels that spin for known times, each paired with one that lacks the cost."""
    rows: list[tuple[dict[str, float], int]] = [
        ({"us": 100, "rare_us": 10_000, "every": 100}, 200),
        ({"us": 10, "rare_us": 10_000, "every": 1000}, 20),
        ({"us": 1000, "rare_us": 20_000, "every": 20}, 2000),
        ({"us": 100, "slow_share": 0.5}, 200),
    ]
    for knobs, truth_us in rows:
        backends = [{"name": "costs", "grid": grid} for grid in ({"us": knobs["us"]}, knobs)]
        with spec_of({"ops": "relu", "inputs": [[16]], "backends": backends}) as spec:
            by_build = in_turn(builds, repeats, spec, "--plugin", COSTS)
        print(f"{knobs}: {truth_us} µs")
        for name, sweeps in by_build.items():
            for (_, r), _ in sweeps:
                ratio = f"{r['ratio']['value']:.3f} {r['ratio']['verdict']}"
                print(f"  {name}: {r['time_ns'] / 1000:.1f} µs, {ratio} {r['flags']}")


def weights(_: Builds, repeats: int) -> None:
    """One token through five layers of a small language model."""
    sizes = ((576, 576), (192, 576), (1536, 576), (576, 1536), (49152, 576))
    with spec_of(*({"ops": "linear", "inputs": [[1, k], [n, k]]} for n, k in sizes)) as spec:
        for cache in ("hot", "weights", "cold"):
            sweeps = [run(spec, "--cache", cache) for _ in range(repeats)]
            rates = ", ".join(f"{r['bytes'] / r['time_ns']:.1f}" for r in sweeps[-1][0])
            print(f"{cache}: {wall_of(sweeps):.2f} s; {rates} GB/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, metavar="OPBENCH", help="the other build's program")
    parser.add_argument("--busy", action="store_true", help="with a neighbour that comes and goes")
    benchmarks = repeatability, one_case, edit_loop, paired, paired_finely, hidden_costs, weights
    for benchmark, options in chosen(parser, *benchmarks):
        builds = {"this": OPBENCH} | ({"other": options.beside} if options.beside else {})
        with neighbour() if options.busy else contextlib.nullcontext():
            benchmark(builds, options.repeats)


if __name__ == "__main__":
    main()
