#!/usr/bin/env python3
"""Measures the figures in docs/performance.md. Run it on an otherwise idle machine, after
`cmake --build build --target benchmarks`."""

import argparse
import contextlib
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import BUILD, KNOWN, OPBENCH, ROOT, UNARY, chosen, output_of, run, spec_of


def accuracy(_: int) -> None:
    """The cost of a call, and a kernel that spins for 50 µs."""
    example = BUILD / "examples/relu.so"
    [relu], _wall = run("--op", "relu", "--inputs", 1, "--plugin", f"p={example}", "--backend", "p")
    print(f"one-element relu: {relu['time_ns']:.2f} ns")
    [spin], _wall = run("--op", "clone", "--inputs", 1, "--plugin", KNOWN, "--backend", "known")
    print(f"50 µs spin: {spin['time_ns'] / 1000:.3f} µs")


def peak_memory(*arguments: object) -> float:
    """Of a run, in MB: all of its processes' proportional set sizes."""

    def pss(pid: str) -> int:
        with contextlib.suppress(OSError, IndexError):
            own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
            return own + sum(map(pss, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
        return 0

    peak = 0
    with subprocess.Popen(
        [OPBENCH, "run", *map(str, arguments)], stdout=subprocess.DEVNULL
    ) as sweep:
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
    print(
        f"specs/unary.yaml --tag short: {1000 * seconds / cases:.1f} ms for each of {cases} cases"
    )
    seconds, cases = least_time("--plugin", BUILD / "examples/relu.so")
    print(f"the example relu: {seconds:.2f} s for {cases} cases")
    for op in ("add", "softmax", "layer_norm", "matmul", "conv2d", "scaled_dot_product_attention"):
        kernel = ["--op", op, "--dtype", "f32", "--pass", "forward"]
        seconds, cases = least_time("--backend", "eigen", *kernel)
        print(f"eigen's {op}: {seconds:.2f} s for {cases} cases")


def scale(repeats: int) -> None:
    """The commands that only read and write, on few cases and on many."""

    def least_time(*arguments: object, before: Callable[[], object] = tuple) -> float:
        times: list[float] = []
        while len(times) < repeats and sum(times) < 5:
            before()
            start = time.monotonic()
            output_of(OPBENCH, *arguments)
            times.append(time.monotonic() - start)
        return min(times)

    stored = json.loads(output_of(OPBENCH, "run", UNARY, "--op", "s*", "--format", "json"))
    samples = [result for result in stored["results"] if result["status"] == "ok"]
    for count in (10, 100_000):
        grid = {"M": {"from": 1, "to": count, "step": 1}, "N": 1}
        with spec_of({"ops": "exp", "grid": grid}) as spec, tempfile.TemporaryDirectory() as name:
            was, now, odd, even, out = (Path(name, f"{letter}.json") for letter in "abcde")
            db = Path(name, "history.db")
            entries = [
                samples[i % len(samples)] | {"id": f"exp/{i + 1}x1/f32/cpu", "op": "exp"}
                for i in range(count)
            ]
            parts = {was: entries, now: entries, odd: entries[::2], even: entries[1::2]}
            for day, (file, part) in enumerate(parts.items(), 1):
                stored["contexts"][0]["started"] = f"2027-01-0{day}T00:00:00Z"
                file.write_text(json.dumps(stored | {"results": part}, separators=(",", ":")))
            seconds = {
                "list": least_time("list", spec),
                "report": least_time("report", now),
                "compare": least_time("compare", was, now),
                "merge": least_time(
                    "merge", odd, even, "-o", out, before=partial(out.unlink, True)
                ),
                "history add": least_time(
                    "history", "add", now, "--db", db, before=partial(db.unlink, True)
                ),
            }
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
            print(f"{count} cases, {now.stat().st_size / 1e6:.2f} MB; peak so far {peak:.0f} MB")
            print(", ".join(f"{command} {time:.3f} s" for command, time in seconds.items()))


def gate(repeats: int) -> None:
    """The example plugin against a copy of itself, and against one that then waits 2% longer."""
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
    parser = argparse.ArgumentParser(description=__doc__)
    for benchmark, options in chosen(parser, accuracy, memory, checking, hard_values, scale, gate):
        benchmark(options.repeats)


if __name__ == "__main__":
    main()
