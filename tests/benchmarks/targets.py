#!/usr/bin/env python3
"""Measures the figures in docs/performance.md. Run it on an otherwise idle machine, after
`cmake --build build --target benchmarks`."""

import argparse
import contextlib
import itertools
import json
import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPBENCH_BUILD", ROOT / "build"))
OPBENCH = BUILD / "bin/opbench"
KNOWN = BUILD / "tests/benchmarks/known.so"
UNARY = ROOT / "specs/unary.yaml"

Result = dict[str, Any]


def output_of(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], check=True, stdout=subprocess.PIPE
    ).stdout.decode()


def run(*arguments: object) -> tuple[list[Result], float]:
    """The timed results, and the wall time."""
    start = time.monotonic()
    results = json.loads(output_of(OPBENCH, "run", *arguments, "--format", "json"))["results"]
    return [result for result in results if result["status"] == "ok"], time.monotonic() - start


@contextlib.contextmanager
def spec_of(*entries: object) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump({"benchmarks": entries}, file)
        file.flush()
        yield file.name


def spread_of(values: Sequence[float]) -> str:
    deciles = statistics.quantiles(values, n=10)
    return f"median {deciles[4]:.2%}, 90th percentile {deciles[8]:.2%}"


def differences(runs: Sequence[dict[str, float]], without_shift: bool = False) -> list[float]:
    """Between every two runs, for every case."""
    found: list[float] = []
    for a, b in itertools.combinations(runs, 2):
        logs = [math.log(a[case] / b[case]) for case in a]
        shift = statistics.median(logs) if without_shift else 0
        found += [math.expm1(abs(log - shift)) for log in logs]
    return found


def coverage(runs: Sequence[list[Result]]) -> str:
    inside = [
        first["interval_ns"][0] <= rerun["time_ns"] <= first["interval_ns"][1]
        for a, b in itertools.permutations(runs, 2)
        for first, rerun in zip(a, b)
    ]
    reach = statistics.median(
        r["interval_ns"][1] / r["time_ns"] - 1 for results in runs for r in results
    )
    return f"{statistics.mean(inside):.1%} of {len(inside)} reruns inside; the median interval is ±{reach:.1%}"


def accuracy(_: int) -> None:
    """The cost of a call, and a kernel that spins for 50 µs."""
    example = BUILD / "examples/relu.so"
    [relu], _wall = run("--op", "relu", "--inputs", 1, "--plugin", f"p={example}", "--backend", "p")
    print(f"one-element relu: {relu['time_ns']:.2f} ns")
    [spin], _wall = run("--op", "clone", "--inputs", 1, "--plugin", KNOWN, "--backend", "known")
    print(f"50 µs spin: {spin['time_ns'] / 1000:.3f} µs")


def repeatability(repeats: int) -> None:
    """Sweeps of `--tag short`, in turn with Google Benchmark on the same kernels."""
    ours: list[list[Result]] = []
    theirs: list[dict[str, float]] = []
    walls: list[float] = []
    for _ in range(repeats):
        results, wall = run(UNARY, "--tag", "short")
        ours.append(results)
        walls.append(wall / len(results))
        text = output_of(
            BUILD / "tests/benchmarks/google_benchmark",
            BUILD / "lib/opbench",
            UNARY,
            "--benchmark_format=json",
        )
        theirs.append(
            {entry["name"]: entry["real_time"] for entry in json.loads(text)["benchmarks"]}
        )
    times = [{result["id"]: result["time_ns"] for result in results} for results in ours]
    shared = [{case: each[case] for case in theirs[0]} for each in times]
    print(f"opbench, {len(times[0])} cases: {spread_of(differences(times))}")
    print(
        f"  without each pair's shared shift: {spread_of(differences(times, without_shift=True))}"
    )
    print(f"opbench, {len(shared[0])} out-of-place cases: {spread_of(differences(shared))}")
    print(f"Google Benchmark, the same: {spread_of(differences(theirs))}")
    print(coverage(ours))
    print(f"wall time: {statistics.mean(walls):.3f} s a case")


def one_case(repeats: int) -> None:
    """Whether a one-case run's interval holds its reruns."""
    ops = ("exp", "relu", "neg_", "argsort", "matmul")
    print(coverage([[run("--op", op)[0][0] for op in ops] for _ in range(repeats)]))


def peak_memory(*arguments: object) -> float:
    """Of a run, in MB: all of its processes' proportional set sizes."""

    def pss(pid: str) -> int:
        with contextlib.suppress(OSError, IndexError):
            own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
            return own + sum(map(pss, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
        return 0

    peak = 0
    with subprocess.Popen([OPBENCH, "run", *map(str, arguments)], stdout=subprocess.DEVNULL) as sweep:
        while sweep.poll() is None:
            peak = max(peak, pss(str(sweep.pid)))
            time.sleep(0.005)
    return peak * 1024 / 1e6


def memory(_: int) -> None:
    """Over the whole unary spec."""
    print(f"peak memory: {peak_memory(UNARY):.0f} MB")


def checking(_: int) -> None:
    """The largest bundled case, with both full checks and one timed call."""
    case = [ROOT / "specs/conv.yaml", "--case", "conv2d/32x3x256x256*/cpu/backward"]
    once = ["--rounds", "1", "--spread", "0", "--iterations", "1", "--warmup", "0"]
    [result], wall = run(*case, *once)
    print(f"{wall:.1f} s in all, at {result['time_ns'] / 1e9:.2f} s a call")
    print(f"{peak_memory(*case, *once):.0f} MB, for {result['bytes'] / 1e6:.0f} MB of tensors")


def hard_values(repeats: int) -> None:
    """All the checks that come before timing, with no timing; and `check` on one kernel."""

    def least_time(*arguments: object) -> tuple[float, int]:
        times: list[float] = []
        for _ in range(repeats):
            start = time.monotonic()
            output = output_of(OPBENCH, "check", *arguments, "--format", "json")
            times.append(time.monotonic() - start)
        return min(times), sum(r["status"] == "ok" for r in json.loads(output)["results"])

    seconds, cases = least_time(UNARY, "--tag", "short", "--device", "cpu", "--draws", 0)
    print(f"specs/unary.yaml --tag short: {1000 * seconds / cases:.1f} ms for each of {cases} cases")
    seconds, cases = least_time("--plugin", BUILD / "examples/relu.so")
    print(f"the example relu: {seconds:.2f} s for {cases} cases")
    for op in ("add", "softmax", "layer_norm", "matmul", "conv2d", "scaled_dot_product_attention"):
        kernel = ["--op", op, "--dtype", "f32", "--pass", "forward"]
        seconds, cases = least_time("--backend", "eigen", *kernel)
        print(f"eigen's {op}: {seconds:.2f} s for {cases} cases")


def scale(repeats: int) -> None:
    """`list`, and `run`'s bookkeeping on cases that are all skipped."""

    def least_time(*arguments: object) -> float:
        times: list[float] = []
        for _ in range(repeats):
            start = time.monotonic()
            subprocess.run([OPBENCH, *map(str, arguments)], capture_output=True, check=False)
            times.append(time.monotonic() - start)
        return min(times)

    print(f"list specs/unary.yaml: {1000 * least_time('list', UNARY):.1f} ms")
    for command, rows in itertools.product(("list", "run"), (10, 100)):
        grid = {"M": {"from": 1, "to": rows, "step": 1}, "N": {"from": 1, "to": 1000, "step": 1}}
        with spec_of({"ops": "exp", "devices": "cuda", "grid": grid}) as spec:
            seconds = least_time(command, spec)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
        print(f"{command}, {1000 * rows} cases: {seconds:.3f} s; peak so far {peak:.0f} MB")


def paired(repeats: int) -> None:
    """Sweeps of 20 cases: identical code, then 1% more work."""
    # A loop that is bound by the caches must far outgrow L1. Otherwise the part that it repeats is
    # still there for the next call, and 1% more work takes no more time.
    streams = {
        "ops": ["relu", "reciprocal"],
        "inputs": [["N"]],
        "grid": {"N": [51200, 64000, 76800, 102400]},
    }
    maps = {"ops": ["exp", "log"], "inputs": [["N"]], "grid": {"N": [3200, 12800, 64000, 256000]}}
    products = {
        "ops": "matmul",
        "inputs": [["M", "K"], ["K", "K"]],
        "grid": {"M": [100, 200], "K": [64, 128]},
    }
    for knobs, truth in (({"copy": [0, 1]}, 1.0), ({"extra": [0, 0.01]}, 1.01)):
        backends = {"backends": [{"name": "known", "grid": knobs}]}
        with spec_of(streams | backends, maps | backends, products | backends) as spec:
            sweeps = [run(spec, "--plugin", KNOWN) for _ in range(repeats)]
        ratios = [
            result["ratio"] for results, _ in sweeps for result in results if result.get("ratio")
        ]
        verdicts = [ratio["verdict"] for ratio in ratios]
        errors = [abs(ratio["value"] / truth - 1) for ratio in ratios]
        print(
            f"truth {truth}: "
            + ", ".join(f"{verdicts.count(v)} {v}" for v in sorted(set(verdicts)))
        )
        print(
            f"  within 0.5%: {sum(error <= 0.005 for error in errors)} of {len(errors)}; error {spread_of(errors)}"
        )
        print(f"  {sum(wall for _, wall in sweeps) / len(ratios):.2f} s a case")


def paired_busy(repeats: int) -> None:
    """The same, beside a process that streams through memory on another core."""
    with subprocess.Popen(
        [sys.executable, "-c", "x = bytearray(64 << 20)\nwhile True: bytes(x)"]
    ) as busy:
        try:
            paired(repeats)
        finally:
            busy.kill()


def gate(repeats: int) -> None:
    """The example plugin against a copy of itself, and against one that then waits 2% of its time."""
    source = (ROOT / "kernels/example/relu.cpp").read_text()
    [loop] = [line for line in source.splitlines() if line.lstrip().startswith("for (")]
    now = "std::chrono::steady_clock::now()"
    slowed = f"auto a = {now}; {loop} auto b = {now}; while ({now} < b + (b - a) / 50) {{}}"
    flags = ["-std=c++20", "-O3", "-march=native", "-shared", "-fPIC", "-include", "chrono"]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {
            "old": source,
            "copy": source,
            "slowed": source.replace(loop, slowed),
        }.items():
            Path(folder, "plugin.cpp").write_text(text)
            output_of(
                "c++",
                *flags,
                output_of(OPBENCH, "--cflags").strip(),
                f"{folder}/plugin.cpp",
                "-o",
                f"{folder}/{name}.so",
            )
        for name in ("copy", "slowed"):
            command = [
                str(OPBENCH),
                "run",
                "--op",
                "relu",
                "--backend",
                "old,new",
                "--max-slowdown",
                "1%",
            ]
            command += ["--plugin", f"old={folder}/old.so", "--plugin", f"new={folder}/{name}.so"]
            statuses = [
                subprocess.run(command, capture_output=True, check=False).returncode
                for _ in range(repeats)
            ]
            print(f"{name}: exit statuses {statuses}")


def main() -> None:
    benchmarks: list[Callable[[int], None]] = [
        accuracy,
        repeatability,
        one_case,
        memory,
        checking,
        hard_values,
        scale,
        paired,
        paired_busy,
        gate,
    ]
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=by_name)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    for name in arguments.names:
        print(f"== {name}", flush=True)
        by_name[name](arguments.repeats)


if __name__ == "__main__":
    main()
