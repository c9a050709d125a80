#!/usr/bin/env python3
"""Checks opbench on a GPU machine, from the folder that `bundle` makes, within ten minutes.
Exits 1 unless every step passes. Results and logs go to --out."""

import argparse
import contextlib
import importlib.util
import json
import math
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
OPBENCH = HERE / "bin/opbench"
SPIN = ("--plugin", HERE / "tests/benchmarks/spin.so")
ONCE = ("--rounds", 1, "--iterations", 2, "--warmup", 0, "--spread", 0)
QUICK = ("--rounds", 3, "--spread", 0)
FLOATS = ["f32", "f64", "f16", "bf16"]
ON_GPU: dict[str, Any] = {"devices": "cuda"}  # Even in a rehearsal.

Result = dict[str, Any]
Findings = Iterator[tuple[bool | None, str]]  # None is a note, which fails nothing.


class Failure(Exception):
    pass


class OutOfTime(Failure):
    pass


def package_folder(name: str) -> Path | None:
    found = importlib.util.find_spec(name)
    folders = list(found.submodule_search_locations or []) if found else []
    return Path(folders[0]) if folders else None


def library_path() -> str:
    """pip's NVIDIA libraries come before the toolkit's, so that both back ends use the same."""
    folders = [HERE / "lib/bundled"]
    if nvidia := package_folder("nvidia"):
        folders += sorted(nvidia.glob("*/lib"))
    if nvcc := shutil.which("nvcc"):
        folders.append(Path(nvcc).resolve().parents[1] / "lib64")
    return ":".join(filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")]))


def verdict(result: Result) -> str:
    return f"{result['id']} {result['status']}: {result['reason']}"


def timed(results: Sequence[Result]) -> list[Result]:
    """Those with a time. Only a few of the rest may be skipped, and none may have failed."""
    good = [r for r in results if r["status"] == "ok"]
    others = [r for r in results if r["status"] != "ok"]
    broken = [r for r in others if r["status"] != "skipped"]
    if broken or len(good) <= 9 * len(others):
        lines = [verdict(r) for r in (broken or others)[:10]]
        raise Failure("\n    ".join([f"{len(good)} of {len(results)} cases ran", *lines]))
    return good


class Check:
    def __init__(self, out: Path, torch: Path | None, rehearsal: Path | None) -> None:
        self.out = out
        self.torch = torch
        self.deadline = math.inf
        self.remarks: list[tuple[bool | None, str]] = []  # Findings besides the step's own.
        self.device, self.ours = ("cpu", "host") if rehearsal else ("cuda", "cuda")
        self.plugin: tuple[str, ...] = ()
        if rehearsal:  # Its fused ops look for the op definitions beside it.
            self.plugin = ("--plugin", f"host={shutil.copy(rehearsal, HERE / 'lib/opbench/host')}")
        self.rehearsing = rehearsal is not None

    def call(self, name: str, *command: object) -> tuple[int, str]:
        """The exit status and standard output. Both streams are kept in --out."""
        words = [str(word) for word in command]
        output = self.out / f"{name}.out"
        with output.open("w") as out, (self.out / f"{name}.err").open("w") as err:
            process = subprocess.Popen(words, stdout=out, stderr=err, start_new_session=True)
            try:
                process.wait(max(self.deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                raise OutOfTime(f"{name} ran out of time") from None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, output.read_text(errors="replace")

    def require(self, name: str, *command: object) -> str:
        status, text = self.call(name, *command)
        if status != 0:
            raise Failure(f"{command[0]} exited with {status}; see {self.out / name}.*")
        return text

    def run(self, name: str, *arguments: object, under: Sequence[object] = ()) -> list[Result]:
        """A sweep that runs out of time fails its step, and gives what its journal holds."""
        file = self.out / f"{name}.json"
        journal = self.out / f"{name}.json.journal"
        file.unlink(missing_ok=True)
        journal.unlink(missing_ok=True)
        plugin = self.plugin if "--backend" in arguments else ()
        try:
            self.call(name, *under, OPBENCH, "run", *arguments, *plugin, "-o", file)
        except OutOfTime as error:
            self.remarks.append((False, f"{error}; only the cases that it reached are judged"))
            report = [str(word) for word in (OPBENCH, "report", journal, "-o", file)]
            subprocess.run(report, capture_output=True, timeout=10, check=False)
            if not file.exists():
                return []
        if not file.exists():
            raise Failure((self.out / f"{name}.err").read_text(errors="replace")[-500:].strip())
        results: list[Result] = json.loads(file.read_text())["results"]
        return results

    def spec(self, name: str, *entries: Result) -> Path:
        file = self.out / f"{name}.yaml"
        file.write_text(json.dumps({"benchmarks": [{"devices": self.device} | e for e in entries]}))
        return file

    def bundled(self, name: str, tag: str) -> tuple[object, ...]:
        few = ("--shard", "1/8") if self.rehearsing else ()
        tag = "short" if self.rehearsing else tag
        return (HERE / f"specs/{name}.yaml", "--device", self.device, "--tag", tag, *few)

    def small_cases(self) -> list[Result]:
        """The awkward cases of the CPU's tests. No back end runs them here, so this only lists."""
        listed = self.run("listing", HERE / "tests/kernels/cases", "--backend", "cuda")
        return [r["case"] | {"threads": 1, "devices": self.device} for r in listed]

    def in_shards(
        self, name: str, spec: Path, *more: object, under: Sequence[object] = ()
    ) -> list[Result]:
        count = min(len(os.sched_getaffinity(0)), 8)
        parts = 40 if self.rehearsing else count

        def shard(i: int) -> list[Result]:
            part = ("--shard", f"{i + 1}/{parts}")
            return self.run(f"{name}{i}", spec, "--backend", self.ours, *part, *more, under=under)

        with ThreadPoolExecutor(count) as pool:
            return [r for results in pool.map(shard, range(count)) for r in results]

    def beside_torch(self, name: str, *arguments: object) -> list[Result]:
        """Ours, each with a ratio to PyTorch. A case that PyTorch fails has none."""
        results = self.run(name, *arguments, "--backend", f"torch,{self.ours}", *QUICK)
        ours = [r for r in results if r["backend"] == self.ours]
        self.remarks += [
            (None, f"torch: {verdict(r)}")
            for r in results
            if r["backend"] != self.ours and r["status"] != "ok"
        ]
        paired = [r for r in timed(ours) if r.get("ratio")]
        if not paired:
            raise Failure("no case ran on both back ends")
        return paired


def build(check: Check) -> Findings:
    torch = check.torch or ""
    folder = HERE / "build"
    check.require(
        "configure",
        "cmake",
        "-S",
        HERE / "source",
        "-B",
        folder,
        "-G",
        "Ninja",
        f"-DOPBENCH_TORCH={torch}",
    )
    check.require("build", "cmake", "--build", folder)
    listed = json.loads(
        check.require("backends", OPBENCH, "list", "--backends", "--format", "json")
    )
    found = {backend["name"]: backend for backend in listed["backends"]}
    for name in ("cuda", "nvrtc", "torch"):
        yield found[name]["available"], f"{name}: {found[name]['reason'] or 'available'}"


def conformance(check: Check) -> Findings:
    ops = json.loads(check.require("ops", OPBENCH, "list", "--format", "json"))["ops"]
    defaults = [
        {
            "ops": op["name"],
            "dtypes": dtypes,
            "passes": ["forward", "backward"][: 1 + op["backward"]],
        }
        for op in ops
        if (dtypes := [d for d in FLOATS if any(d in k["dtypes"] for k in op["kernels"])])
    ]
    yield len(defaults) == len(ops), f"{len(defaults)} of {len(ops)} ops have a kernel"
    spec = check.spec("conformance", *defaults, *check.small_cases())
    results = check.in_shards("conformance", spec, *ONCE)
    yield True, f"{len(timed(results))} of {len(results)} cases are right, and any others skipped"


def sanitizer(check: Check) -> Findings:
    """Workers are killed, not asked to exit, so the verdict comes from the tool's messages."""
    spec = check.spec("small", *check.small_cases())
    halfway = (time.monotonic() + check.deadline) / 2
    for tool, deadline in (("memcheck", halfway), ("racecheck", check.deadline)):
        check.deadline = deadline
        under = ("compute-sanitizer", "--tool", tool, "--target-processes", "all")
        logs = f"{tool}*.[oe][ur][tr]"
        for file in check.out.glob(logs):
            file.unlink()
        try:
            results = check.in_shards(tool, spec, "--profile", "--dtype", "f32,f16", under=under)
            ran = True, f"{tool}: {len(timed(results))} cases ran"
        except Failure as error:  # A fault that the tool finds also fails its case.
            ran = False, f"{tool}: {error}"
        text = "".join(file.read_text(errors="replace") for file in check.out.glob(logs))
        faults = re.findall(
            r"^=+ (?:Invalid|(?:Error|Warning): Race|Program hit).*", text, re.MULTILINE
        )
        yield not faults, f"{tool}: {faults[0] if faults else 'no report'}"
        yield ran


def spin_entry(**grid: Sequence[object]) -> Result:
    return ON_GPU | {"ops": "clone", "inputs": [[1]], "backends": [{"name": "spin", "grid": grid}]}


def timer(check: Check) -> Findings:
    """Each call's time includes the gap between launches, which a difference cancels."""
    spec = check.spec("spin", spin_entry(microseconds=[100, 200]))
    for mode in ((), ("--graph",)):
        results = check.run("spin" + "".join(mode), spec, *SPIN, *QUICK, *mode)
        results = timed([r for r in results if r["backend"].startswith("spin")])
        short, long = sorted(r["time_ns"] / 1000 for r in results)
        how = "with --graph" if mode else "on the stream"
        yield abs(long - short - 100) <= 1, f"{how}, 100 µs more spin adds {long - short:.2f} µs"
        yield None, f"{how}, a launch adds {short - 100:.2f} µs"


def faults(check: Check) -> Findings:
    """Each fault costs its own case, and the honest kernel that follows is still timed."""
    for fault in ("stream", "launch", "trap"):
        spec = check.spec(fault, spin_entry(fault=[fault]), ON_GPU | {"ops": "abs"})
        found = {
            (r["op"], r["backend"].split(":")[0]): r for r in check.run(fault, spec, *SPIN, *ONCE)
        }
        bad, honest = found["clone", "spin"], found["abs", "cuda"]
        caught = bad["status"] in ("wrong", "failed", "crashed")
        yield (
            caught and honest["status"] == "ok",
            f"{fault}: {bad['status']} ({bad['reason']}); then {honest['status']}",
        )


def plugin(check: Check) -> Findings:
    module = check.out / "stream.so"
    source = HERE / "source/kernels/example/stream.cu"
    flags = ("-std=c++20", "-arch=sm_75", "-shared", "-Xcompiler", "-fPIC", f"-I{HERE / 'include'}")
    check.require("nvcc", "nvcc", *flags, source, "-o", module)
    spec = check.spec(
        "plugin",
        ON_GPU | {"ops": "relu", "passes": ["forward", "backward"], "cache": ["hot", "cold"]},
    )
    results = timed(check.run("plugin", spec, "--plugin", module, "--backend", "mine", *QUICK))
    yield len(results) == 4, ", ".join(f"{r['id']} {r['time_ns']:.0f} ns" for r in results)


def nvrtc(check: Check) -> Findings:
    cases = ("--device", "cuda", "--tag", "short", "--exclude", "add_rms_norm*")  # Not elementwise.
    results = check.run("nvrtc", HERE / "specs/fusion.yaml", *cases, "--backend", "nvrtc", *QUICK)
    yield True, f"{len(timed(results))} fused cases are right"


def foreach(check: Check) -> Findings:
    tensors = {"shape": [3, 200, 200], "count": 2 if check.rehearsing else 100}
    spec = check.spec(
        "foreach", {"ops": ["foreach_abs", "foreach_exp", "foreach_sin"], "inputs": [tensors]}
    )
    for r in check.beside_torch("foreach", spec):
        speed = 1 / r["ratio"]["value"]
        met = r["time_ns"] <= 40_000 and speed >= 1.3
        took = f"{r['time_ns'] / 1000:.1f} µs (40)"
        yield met, f"{r['op']}: {took}, {speed:.2f} times PyTorch's speed (1.3)"


def bandwidth(check: Check) -> Findings:
    shape = [64_000 if check.rehearsing else 64_000_000]
    spec = check.spec(
        "bandwidth",
        {"ops": ["abs", "exp", "sin"], "inputs": [shape], "dtypes": ["f32", "bf16"]},
        {"ops": "add", "inputs": [shape, shape]},
    )
    for r in timed(
        check.run("bandwidth", spec, "--backend", check.ours, "--rounds", 1, "--spread", 0)
    ):
        share = r.get("fraction_of_limit") or 0
        yield share >= 0.9, f"{r['id']}: {share:.0%} of copy bandwidth (90%)"


def libraries(check: Check) -> Findings:
    """Level means a geometric mean within 5% of PyTorch's time."""
    for name in ("matmul", "conv"):
        results = check.beside_torch(name, *check.bundled(name, "long"))
        mean = statistics.geometric_mean(r["ratio"]["value"] for r in results)
        worst = max(results, key=lambda r: float(r["ratio"]["value"]))
        yield (
            mean <= 1.05,
            f"{name}: {mean:.2f} of PyTorch's time; {worst['ratio']['value']:.2f} on {worst['id']}",
        )


def repeatability(check: Check) -> Findings:
    arguments = (*check.bundled("unary", "short"), "--backend", check.ours, *QUICK)
    first, second = (
        {r["id"]: r["time_ns"] for r in timed(check.run(f"unary{i}", *arguments))} for i in (1, 2)
    )
    median = statistics.median(abs(second[case] / first[case] - 1) for case in first)
    yield median <= 0.005, f"{len(first)} cases differ by a median of {median:.2%} (0.5%)"


# The most seconds that each may take when all run. What one leaves over goes to those after it.
STEPS: dict[Callable[[Check], Findings], int] = {
    build: 80, conformance: 110, sanitizer: 90, timer: 15, faults: 15, plugin: 15, nvrtc: 20,
    foreach: 25, bandwidth: 45, libraries: 95, repeatability: 70,
}  # fmt: skip


def findings_of(step: Callable[[Check], Findings], check: Check) -> Findings:
    check.remarks = []
    try:
        yield from step(check)
    except Exception as error:  # Time on a GPU is scarce, so no step may end the others.
        yield False, str(error) if isinstance(error, Failure) else repr(error)
    yield from check.remarks


def main() -> int:
    by_name = {step.__name__: step for step in STEPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "steps", nargs="*", help="only these, which share the time: " + " ".join(by_name)
    )
    parser.add_argument("--out", type=Path, default=HERE / "results")
    parser.add_argument(
        "--torch",
        type=Path,
        default=package_folder("torch"),
        help="the folder above lib/libtorch_cpu.so",
    )
    parser.add_argument(
        "--rehearse",
        type=Path,
        metavar="cuda_on_host.so",
        help="run a few cases of each step on the CPU",
    )
    options = parser.parse_args()
    if unknown := set(options.steps) - set(by_name):
        parser.error(f"no such step: {', '.join(sorted(unknown))}")
    chosen = [by_name[name] for name in options.steps] or list(STEPS)

    os.environ["LD_LIBRARY_PATH"] = library_path()
    options.out.mkdir(parents=True, exist_ok=True)
    check = Check(options.out.resolve(), options.torch, options.rehearse)
    check.deadline = time.monotonic()
    stretch = sum(STEPS.values()) / sum(STEPS[step] for step in chosen)
    passed = True
    for step in chosen:
        check.deadline += STEPS[step] * stretch
        for met, text in findings_of(step, check):
            word = "note" if met is None else "pass" if met else "FAIL"
            print(f"{word} {step.__name__}: {text}", flush=True)
            passed &= word != "FAIL"
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
