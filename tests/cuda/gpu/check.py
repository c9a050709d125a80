#!/usr/bin/env python3
"""Checks opbench on a GPU machine, from the folder that `bundle` makes, within nine minutes.
Exits 1 unless every step passes. --out gets the findings, and an archive of results and logs."""

import argparse
import importlib.util
import json
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from answer_steps import compilers, conformance, llm, sanitizer, shapes
from gpu_rig import HERE, OPBENCH, Failure, Findings, Rig
from speed_steps import bandwidth, families, foreach, libraries, repeatability
from timer_steps import do_bench, faults, plugin, timer, triton

Step = Callable[[Rig], Findings]
SECONDS = 540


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
        toolkit = Path(nvcc).resolve().parents[1]
        folders += [toolkit / "lib64", toolkit / "extras/CUPTI/lib64"]
    return ":".join(filter(None, [*map(str, folders), os.environ.get("LD_LIBRARY_PATH")]))


def build(rig: Rig) -> Findings:
    folder = HERE / "build"
    places = ("-S", HERE / "source", "-B", folder, f"-DOPBENCH_TORCH={rig.torch or ''}")
    rig.require("configure", "cmake", "-G", "Ninja", *places)
    rig.require("build", "cmake", "--build", folder)
    listing = json.loads(rig.require("backends", OPBENCH, "list", "--backends", "--format", "json"))
    for backend in listing["backends"]:
        if backend["name"] in ("cuda", "nvrtc", "torch"):
            text = f"{backend['name']}: {backend['reason'] or 'available'}"
            yield rig.on_gpu(backend["available"], text)
            yield rig.on_gpu("cuda" in backend["devices"], f"it serves {backend['devices']}")


# Each step's share of the seconds. What one leaves over goes to those after it.
PARTS: dict[str, dict[Step, int]] = {
    "first": {timer: 30, faults: 20, plugin: 25, conformance: 220, build: 90,
              foreach: 35, do_bench: 35, triton: 35, repeatability: 50},
    "speed": {build: 90, bandwidth: 70, libraries: 130, families: 250},
    "deeper": {sanitizer: 220, llm: 110, shapes: 130, compilers: 80},
}  # fmt: skip


def findings_of(step: Step, rig: Rig) -> Findings:
    rig.remarks = []
    try:
        yield from step(rig)
    except Exception as error:  # Time on a GPU is scarce, so no step may end the others.
        yield False, str(error) if isinstance(error, Failure) else repr(error)
    yield from rig.remarks


def take(steps: dict[Step, int], rig: Rig, out: Path) -> bool:
    """What is in `out` is whole after each step, so a run that is cut short loses only one."""
    deadline = time.monotonic()
    stretch = SECONDS / sum(steps.values()) * (20 if rig.rehearsing else 1)
    passed = True
    with (out / "findings.txt").open("w") as findings:
        for step, share in steps.items():
            start = time.monotonic()
            rig.deadline = deadline = deadline + share * stretch
            for met, text in findings_of(step, rig):
                word = "note" if met is None else "pass" if met else "FAIL"
                passed &= word != "FAIL"
                for file in (sys.stdout, findings):
                    print(f"{word} {step.__name__}: {text}", file=file, flush=True)
            print(f"     {step.__name__} took {time.monotonic() - start:.0f} s", flush=True)
            os.replace(
                shutil.make_archive(str(out / "next"), "gztar", rig.out), out / "results.tar.gz"
            )
    return passed


def main() -> int:
    named = {
        step.__name__: {step: share} for part in PARTS.values() for step, share in part.items()
    }
    named = PARTS | named
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        default=["first"],
        help="parts or steps, which share the time: " + " ".join(named),
    )
    parser.add_argument("--out", type=Path, default=HERE / "results")
    parser.add_argument(
        "--torch",
        type=Path,
        default=package_folder("torch"),
        help="the folder above lib/libtorch_cpu.so",
    )
    parser.add_argument(
        "--rehearse", type=Path, metavar="BUILD", help="use that folder's stand-ins for a GPU"
    )
    parser.add_argument(
        "--share",
        type=int,
        default=10,
        metavar="N",
        help="rehearse one case in N of the long steps",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - set(named):
        parser.error(f"no such part or step: {', '.join(sorted(unknown))}")

    os.environ["LD_LIBRARY_PATH"] = library_path()
    if options.rehearse:
        os.environ["TRITON_INTERPRET"] = "1"
    options.out.mkdir(parents=True, exist_ok=True)
    steps = {step: share for name in options.names for step, share in named[name].items()}
    with tempfile.TemporaryDirectory() as scratch:
        rig = Rig(
            Path(scratch),
            options.torch,
            options.rehearse and options.rehearse.resolve(),
            options.share,
        )
        return 0 if take(steps, rig, options.out.resolve()) else 1


if __name__ == "__main__":
    sys.exit(main())
