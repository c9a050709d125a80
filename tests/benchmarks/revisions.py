#!/usr/bin/env python3
"""How often `run --against` and `bisect` are right, on a real plugin beside a bursty neighbour.

    revisions.py caught|unchanged|moved|bisect [--trials N] [--cases N] [--busy]

A kernel makes 100 passes over a small tensor, and a slowed one makes 103 in the same code."""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

OPBENCH = str(Path(__file__).resolve().parents[2] / "build/bin/opbench")
ALIGNED = "-falign-functions=4096 -falign-loops=64"
OPS = {"neg": "-x[i]", "abs": "fabsf(x[i])", "sqrt": "sqrtf(x[i])", "square": "x[i] * x[i]"}
SOURCE = """#include <math.h>
#include <opbench/abi.h>
/* {comment} */
void unrelated(void) {{ __asm__ volatile(".skip {padding}"); }}
static volatile const int64_t slowed[16] = {{{slowed}}};
#define KERNEL(name, index, formula) \\
  __attribute__((noinline)) static void name##_loop(const float* x, float* y, int64_t count) {{ \\
    for (int64_t i = 0; i < count; ++i) y[i] = formula; \\
  }} \\
  static opbench_status name##_run(const opbench_call* call) {{ \\
    const int64_t count = call->inputs[0].elements; \\
    int passes = 100; \\
    for (int i = 0; i < 16; ++i) passes += 3 * (slowed[i] == 4 * count + index); \\
    for (int done = 0; done < passes; ++done) \\
      name##_loop(call->inputs[0].dl.data, call->outputs[0].dl.data, count); \\
    return OPBENCH_OK; \\
  }} \\
  static const opbench_kernel name##_kernel = {{.struct_size = sizeof(opbench_kernel), \\
    .op = #name, .dtypes = OPBENCH_DTYPE_BIT(OPBENCH_F32), .run = name##_run}};
{kernels}
const opbench_module* opbench_module_entry(void) {{
  static const opbench_kernel* const all[] = {{{list}}};
  static const opbench_module module = {{.abi_version = OPBENCH_ABI_VERSION,
    .struct_size = sizeof module, .name = "mine", .version = "1",
    .kernels = all, .kernel_count = 4}};
  return &module;
}}
"""
Case = tuple[str, int]


def neighbour(rests: bool) -> None:
    """Copies memory on any CPU, in bursts."""
    block = bytearray(64 << 20)
    while True:
        end = time.monotonic() + random.expovariate(1 / 0.3)
        while time.monotonic() < end:
            bytes(block)
        time.sleep(random.expovariate(1 / 0.3) if rests else 0)


def id_of(case: Case) -> str:
    return f"{case[0]}/{case[1]}/f32/cpu"


class Project:
    def __init__(self, folder: Path, cases: int, flags: str = ALIGNED) -> None:
        self.folder = folder
        sizes = [512 + 64 * i for i in range(cases // len(OPS))]
        self.cases = [(op, size) for op in OPS for size in sizes]
        self.build = f"cc -O3 -fno-math-errno -fno-toplevel-reorder {flags} -shared -fPIC"
        self.build += f" $({OPBENCH} --cflags) mine.c -o mine.so"
        folder.mkdir()
        self.git("init", "-q")
        spec = {"benchmarks": [{"ops": list(OPS), "inputs": [["N"]], "grid": {"N": sizes}}]}
        (folder / "bench.yaml").write_text(json.dumps(spec))
        self.edit()
        self.first = self.commit()

    def git(self, *words: str) -> str:
        command = ["git", "-c", "user.name=benchmark", "-c", "user.email=", *words]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def edit(self, slowed: Iterable[Case] = (), padding: int = 1) -> None:
        text = SOURCE.format(
            comment="\n" * random.randrange(9) + str(random.random()),
            padding=padding,
            slowed=",".join(["-1", *(str(4 * size + list(OPS).index(op)) for op, size in slowed)]),
            kernels="\n".join(f"KERNEL({op}, {i}, {OPS[op]})" for i, op in enumerate(OPS)),
            list=",".join(f"&{op}_kernel" for op in OPS),
        )
        (self.folder / "mine.c").write_text(text)

    def commit(self) -> str:
        self.git("add", "mine.c", "bench.yaml")
        self.git("commit", "-qm", "Edit")
        return self.git("rev-parse", "HEAD")

    def opbench(self, command: str, *words: str) -> Any:
        common = ["bench.yaml", "--plugin", "mine.so", "--build", self.build, "--format", "json"]
        done = subprocess.run(
            [OPBENCH, command, *common, *words],
            cwd=self.folder,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def findings(self) -> Any:
        return self.opbench("run", "--against", "HEAD")["findings"]


def caught(folder: Path, cases: int) -> Counter[str]:
    project = Project(folder, cases)
    slowed = random.sample(project.cases, min(cases // 4, 10))
    project.edit(slowed)
    blamed = {finding["id"] for finding in project.findings()}
    wanted = set(map(id_of, slowed))
    return Counter(
        slowed=len(wanted),
        caught=len(blamed & wanted),
        others=cases - len(wanted),
        blamed=len(blamed - wanted),
    )


def unchanged(folder: Path, cases: int) -> Counter[str]:
    project = Project(folder, cases)
    project.edit()
    return Counter(failed=len(project.findings()) > 0)


def moved(folder: Path, cases: int) -> Counter[str]:
    counts: Counter[str] = Counter()
    padding = 1 + 16 * random.randrange(1, 1024)
    for name, flags in {
        "plain": "",
        "lines": ALIGNED.replace("4096", "64"),
        "pages": ALIGNED,
    }.items():
        project = Project(folder.with_suffix("." + name), cases, flags)
        project.edit(padding=padding)
        findings = project.findings()
        counts[f"{name}: runs failed"] += len(findings) > 0
        counts[f"{name}: findings"] += len(findings)
        counts[f"{name}: said to have moved"] += sum("moved" in one["message"] for one in findings)
    return counts


def bisect(folder: Path, cases: int) -> Counter[str]:
    project = Project(folder, cases)
    step, case = random.randrange(64), random.choice(project.cases)
    commits = []
    for index in range(64):
        project.edit([case] if index >= step else [])
        commits.append(project.commit())
    found = project.opbench("bisect", "--good", project.first, "--case", id_of(case))
    outcome = {commits[step]: "right", None: "no answer"}.get(found["commit"], "wrong")
    return Counter([outcome, f"in {found['builds']} builds"])


def main() -> None:
    trials = {trial.__name__: trial for trial in (caught, unchanged, moved, bisect)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=trials)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument(
        "--busy", action="store_true", help="more neighbours than CPUs, and no rests"
    )
    options = parser.parse_args()
    for _ in range(len(os.sched_getaffinity(0)) + 1 if options.busy else 1):
        multiprocessing.Process(target=neighbour, args=[not options.busy], daemon=True).start()
    counts: Counter[str] = Counter()
    times = []
    for _ in range(options.trials):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_CACHE_HOME"] = scratch
            start = time.monotonic()
            counts.update(trials[options.name](Path(scratch) / "project", options.cases))
            times.append(time.monotonic() - start)
        print(f"{len(times)} trials of {statistics.median(times):.0f} s:", dict(counts), flush=True)


if __name__ == "__main__":
    main()
