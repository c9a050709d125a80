#!/usr/bin/env python3
"""Measures the jit's figures in docs/performance.md, each as a ratio within one paired run. Run it
on an otherwise idle machine, after `cmake --build build --target benchmarks`."""

import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD, OPBENCH, run, spec_of

SWISH = {"name": "swish", "op": "fused", "args": {"expr": "x * (min(relu(x), 6) + 3) / 6"}}


def swish(size: int, which_pass: str, backends: list[str]) -> dict[str, object]:
    return {"ops": [SWISH], "inputs": [[size]], "passes": [which_pass], "backends": backends}


def ratio(title: str, rival: str, size: int, which_pass: str, target: float) -> bool:
    plugin = BUILD / f"tests/benchmarks/{rival}.so"
    options: list[object] = ["--plugin", plugin] if plugin.exists() else []
    with spec_of(swish(size, which_pass, [rival, "jit"])) as spec:
        (theirs, ours), _ = run(spec, *options, *sys.argv[1:])
    value, (low, high) = ours["ratio"]["value"], ours["ratio"]["interval"]
    print(
        f"{title}, N = {size}: jit {ours['time_ns']:,.0f} ns, {rival} {theirs['time_ns']:,.0f} ns,"
        f" ratio {value:.3f} ({low:.3f} to {high:.3f}); the target is {target:.3f} or less"
    )
    return bool(value <= target)


def memory() -> None:
    """Follows the worker's resident memory while it compiles."""
    with spec_of(swish(512, "compile", ["jit"])) as spec:
        options = ["--iterations", "10000", "--rounds", "1", "--spread", "0", "--timeout", "600s"]
        process = subprocess.Popen([str(OPBENCH), "run", spec, *options], stdout=subprocess.DEVNULL)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        samples: dict[str, list[int]] = {}
        while process.poll() is None:
            try:
                for child in children.read_text().split():
                    status = Path(f"/proc/{child}/status").read_text()
                    samples.setdefault(child, []).append(int(status.split("VmRSS:")[1].split()[0]))
            except (OSError, IndexError):
                pass  # A process has just ended.
            time.sleep(0.1)
    sizes = max(samples.values(), key=max)
    tenths = [sizes[len(sizes) * tenth // 10] for tenth in range(1, 10)]
    print(f"resident KiB at each tenth of 10,000 compilations: {tenths}")


def main() -> int:
    met = [
        ratio("compiling", "o3", 512, "compile", 1 / 2),
        *(ratio("the loop", "ahead", size, "forward", 1.1) for size in (512, 1 << 16, 1 << 22)),
        ratio("fused against eager", "eigen", 1 << 22, "forward", 1 / 3),
    ]
    memory()
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
