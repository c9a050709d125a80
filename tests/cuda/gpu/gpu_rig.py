"""What the steps of check.py share: running opbench against a deadline, and reading its results."""

import contextlib
import json
import math
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
OPBENCH = HERE / "bin/opbench"
ONCE = ("--rounds", 1, "--iterations", 2, "--warmup", 0, "--spread", 0, "--quick")
QUICK = ("--rounds", 3, "--spread", 0)

Result = dict[str, Any]
Finding = tuple[bool | None, str]  # None is a note, which fails nothing.
Findings = Iterator[Finding]


class Failure(Exception):
    pass


class OutOfTime(Failure):
    pass


def verdict(result: Result) -> str:
    return f"{result['id']} {result['status']}: {result['reason']}"


def listed(heading: str, lines: Sequence[str], most: int = 10) -> str:
    rest = [f"and {len(lines) - most} more"] if len(lines) > most else []
    return "\n    ".join([heading, *lines[:most], *rest])


def is_broken(result: Result) -> bool:
    return result["status"] not in ("ok", "skipped")


def timed(results: Sequence[Result]) -> Sequence[Result]:
    """For a step in which every case must run."""
    others = [verdict(r) for r in results if r["status"] != "ok"]
    if others or not results:
        raise Failure(listed(f"{len(results) - len(others)} of {len(results)} cases ran", others))
    return results


class Rig:
    """In a rehearsal, the kernels are the host build's, and the timer's GPU is the tests' fake."""

    def __init__(self, out: Path, torch: Path | None, rehearsal: Path | None, share: int) -> None:
        self.out = out
        self.torch = torch
        self.rehearsing = rehearsal is not None
        self.share = share if rehearsal else 1
        self.deadline = math.inf
        self.remarks: list[Finding] = []  # Findings besides the step's own.
        self.device, self.backend = ("cpu", "host") if rehearsal else ("cuda", "cuda")
        self.ours: tuple[object, ...] = ("--backend", self.backend)
        self.planted: tuple[object, ...] = ("--plugin", HERE / "tests/benchmarks/planted.so")
        self.spin: tuple[object, ...] = ("--plugin", HERE / "tests/benchmarks/spin.so")
        self.timer = OPBENCH
        if rehearsal:
            self.stand_in(rehearsal / "tests")
        self.planted += ("--backend", "planted")

    def stand_in(self, tests: Path) -> None:
        # Its fused ops look for the op definitions beside it.
        host = shutil.copy(tests / "cuda_on_host.so", HERE / "lib/opbench/host")
        self.ours += ("--plugin", f"host={host}")
        self.planted = ("--plugin", f"planted={tests / 'planted_on_host.so'}")
        self.spin = ("--plugin", tests / "fake/spin.so")
        for folder in ("bin", "lib/opbench"):
            shutil.copytree(HERE / folder, HERE / "fake" / folder, dirs_exist_ok=True)
        shutil.copy(tests / "fake/cuda.so", HERE / "fake/lib/opbench")
        self.timer = HERE / "fake/bin/opbench"

    def on_gpu(self, met: bool, text: str) -> Finding:
        """For what only a real GPU can meet."""
        return None if self.rehearsing else met, text

    def call(self, name: str, *command: object) -> tuple[int, str]:
        """The exit status and standard output. Both streams are kept."""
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

    def log(self, name: str) -> str:
        files = sorted(self.out.glob(f"{name}.[oe][ur][tr]"), reverse=True)
        return "".join(file.read_text(errors="replace") for file in files)

    def require(self, name: str, *command: object) -> str:
        status, text = self.call(name, *command)
        if status != 0:
            raise Failure(f"{name} exited with {status}: {self.log(name)[-500:].strip()}")
        return text

    def run(
        self, name: str, *arguments: object, command: Sequence[object] = (OPBENCH, "run")
    ) -> list[Result]:
        """A sweep that runs out of time fails its step, and gives what its journal holds."""
        file = self.out / f"{name}.json"
        try:
            self.call(name, *command, *arguments, "-o", file)
        except OutOfTime as error:
            self.remarks.append((False, f"{error}; only the cases that it reached are judged"))
            report = [str(word) for word in (OPBENCH, "report", f"{file}.journal", "-o", file)]
            subprocess.run(report, capture_output=True, timeout=10, check=False)
            if not file.exists():
                return []
        if not file.exists():
            raise Failure(self.log(name)[-500:].strip())
        results: list[Result] = json.loads(file.read_text())["results"]
        return results

    def spec(self, name: str, *entries: Result) -> Path:
        file = self.out / f"{name}.yaml"
        file.write_text(json.dumps({"benchmarks": [{"devices": self.device} | e for e in entries]}))
        return file

    def cases(self, name: str, *selection: object) -> list[Result]:
        """As entries for this device. This plugin serves hardly any, so the sweep lists them."""
        plugin = ("--plugin", HERE / "examples/neg.so", "--backend", "plain")
        results = self.run(name, *selection, *plugin, *ONCE)
        return [r["case"] | {"threads": 1, "devices": self.device} for r in results]

    def in_parallel(
        self,
        name: str,
        entries: Sequence[Result],
        *more: object,
        command: Sequence[object] = (OPBENCH, "run"),
    ) -> list[Result]:
        """Each process takes its entries in their order."""
        entries = entries[:: self.share]
        count = min(len(os.sched_getaffinity(0)), 8, len(entries))

        def part(i: int) -> list[Result]:
            spec = self.spec(f"{name}{i}", *entries[i::count])
            return self.run(f"{name}{i}", spec, *self.ours, *more, command=command)

        with ThreadPoolExecutor(count) as pool:
            return [r for results in pool.map(part, range(count)) for r in results]
