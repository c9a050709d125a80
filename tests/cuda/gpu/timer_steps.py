"""Steps that test the timer, and the ways in which kernels reach it."""

import json
import sys
from collections.abc import Sequence

from gpu_rig import HERE, ONCE, QUICK, Findings, Result, Rig, timed

SPIN_SCRATCH_BYTES = 3 << 20
DO_BENCH = """
import json, torch, triton.testing
x = torch.rand({elements}, device="cuda")
a, b = (torch.rand({side}, {side}, device="cuda", dtype=torch.bfloat16) * 2 - 1 for _ in "ab")
calls = dict(exp=lambda: torch.exp(x), matmul=lambda: a @ b)
times = {{op: triton.testing.do_bench(f, return_mode="median") for op, f in calls.items()}}
print(json.dumps(times))
"""


def spinning(**grid: Sequence[object]) -> Result:
    backends = [{"name": "spin", "grid": grid}]
    return {"devices": "cuda", "ops": "clone", "inputs": [[1]], "backends": backends}


def timer(rig: Rig) -> Findings:
    """Each call's time includes the gap between launches, which a difference cancels."""
    spec = rig.spec("spin", spinning(microseconds=[100, 200]))
    for mode, how in (((), "on the stream"), (("--graph",), "with --graph")):
        name = "spin" + "".join(mode)
        results = rig.run(name, spec, *rig.spin, *QUICK, *mode, command=(rig.timer, "run"))
        spins = timed([r for r in results if r["backend"].startswith("spin")])
        short, long = sorted(spins, key=lambda r: float(r["time_ns"]))
        more = (long["time_ns"] - short["time_ns"]) / 1000
        yield abs(more - 100) <= 1, f"{how}, 100 µs more spin adds {more:.2f} µs"
        yield None, f"{how}, a launch adds {short['time_ns'] / 1000 - 100:.2f} µs"
        yield "unheld" not in short["flags"], f"{how}, the flags are {short['flags']}"
    gpu = json.loads((rig.out / f"{name}.json").read_text())["contexts"][0]["gpu"]
    yield None, f"the GPU: {gpu}"
    clock, highest = long.get("sm_clock_mhz", 0), gpu["clock_mhz"]
    yield 0.75 <= clock / highest <= 1.02, f"it spins at {clock} MHz, of at most {highest}"
    kernel = short.get("kernel_time_ns", 0) / 1000
    yield 99 <= kernel <= 104, f"CUPTI reads 100 µs of spin as {kernel:.2f} µs"
    scratch = short.get("scratch_bytes")
    yield scratch == SPIN_SCRATCH_BYTES, f"{SPIN_SCRATCH_BYTES} bytes of scratch read {scratch}"


def faults(rig: Rig) -> Findings:
    """Each fault costs its own result, and the honest kernel that follows is still timed."""
    entries = [spinning(fault=[fault]) for fault in ("stream", "launch", "trap", "none")]
    spec = rig.spec("faults", *(e | {"inputs": [[1] * n]} for n, e in enumerate(entries, 1)))
    results = rig.run("faults", spec, *rig.spin, *ONCE, command=(rig.timer, "run"))
    spins = [r for r in results if r["backend"].startswith("spin")]
    for r, expected in zip(spins, ("wrong", "failed", "failed", "ok"), strict=True):
        yield r["status"] == expected, f"{r['backend']}: {r['status']} {r['reason']}"


def plugin(rig: Rig) -> Findings:
    module = HERE / "stream.so"
    flags = ("-std=c++20", "-arch=sm_75", "-shared", "-Xcompiler", "-fPIC", f"-I{HERE / 'include'}")
    rig.require("nvcc", "nvcc", *flags, HERE / "source/kernels/example/stream.cu", "-o", module)
    entry = {"ops": "relu", "passes": ["forward", "backward"], "cache": ["hot", "cold"]}
    spec = rig.spec("plugin", entry | {"devices": "cuda"})
    results = rig.run("plugin", spec, "--plugin", module, "--backend", "mine", *QUICK)
    texts = [f"{r['id']} {r['time_ns'] or r['reason']}" for r in results]
    yield rig.on_gpu([r["status"] for r in results] == ["ok"] * 4, ", ".join(texts))


def triton(rig: Rig) -> Findings:
    """The control leaves the maximum in, which only hard values show."""
    example = HERE / "source/kernels/example/with_triton.py"
    naive = rig.out / "naive.py"
    naive.write_text(example.read_text().replace("row - tl.max(row, axis=0)", "row"))
    spec = rig.spec("triton", {"ops": "softmax", "inputs": [[8, 1000]]})
    plugins = ("--plugin", example, "--plugin", naive, "--python", sys.executable)
    results = rig.run("triton", spec, *plugins, "--backend", "with_triton,naive", *QUICK)
    for r, expected in zip(results, ("ok", "wrong"), strict=True):
        yield (
            r["status"] == expected,
            f"{r['backend']}: {r['status']} {r['time_ns'] or r['reason']}",
        )


def do_bench(rig: Rig) -> Findings:
    """Both time the same PyTorch calls with a cold cache."""
    elements, side = (1 << 12, 64) if rig.rehearsing else (1 << 26, 4096)
    spec = rig.spec(
        "do_bench",
        {"ops": "exp", "inputs": [[elements]], "cache": "cold"},
        {"ops": "matmul", "inputs": [[side, side]] * 2, "dtypes": "bf16", "cache": "cold"},
    )
    ours = timed(rig.run("do_bench", spec, "--backend", "torch", *QUICK))
    script = DO_BENCH.format(elements=elements, side=side)
    if rig.rehearsing:
        compile(script, "do_bench", "exec")
        yield None, "Triton's timer needs a GPU"
        return
    theirs = json.loads(rig.require("do_bench_itself", sys.executable, "-c", script))
    for r in ours:
        ratio = r["time_ns"] / (theirs[r["op"]] * 1e6)
        yield 0.9 <= ratio <= 1.1, f"{r['id']}: {r['time_ns']:.0f} ns, {ratio:.3f} of do_bench's"
