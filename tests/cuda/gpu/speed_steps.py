"""Steps that hold the kernels and the harness to their targets for an H100."""

import itertools
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence

from gpu_rig import HERE, QUICK, Failure, Findings, Result, Rig, is_broken, listed, timed, verdict

BOTH_PASSES = {"passes": ["forward", "backward"]}
CASES_OF_A_FAMILY = 4


def against_torch(rig: Rig, name: str, entries: Sequence[Result]) -> list[tuple[Result, float]]:
    """Our results, each with its time over PyTorch's. A case that PyTorch fails has none."""
    spec = rig.spec(name, *entries)
    results = rig.run(name, spec, *rig.ours, "--backend", "torch", "--rounds", 1, "--spread", 0)
    theirs = {r["id"]: r["time_ns"] for r in results if r["backend"] == "torch"}
    ours = [r for r in results if r["backend"] == rig.backend]
    if broken := [verdict(r) for r in ours if is_broken(r)]:
        rig.remarks.append((False, listed("ours failed:", broken)))
    if lost := [f"{r['backend']}: {verdict(r)}" for r in results if r["status"] != "ok"]:
        rig.remarks.append((None, listed("not compared:", lost)))
    pairs = [
        (r, r["time_ns"] / theirs[r["id"]]) for r in ours if r["time_ns"] and theirs.get(r["id"])
    ]
    if not pairs:
        raise Failure("no case ran on both back ends")
    return pairs


def summary(name: str, pairs: Sequence[tuple[Result, float]]) -> tuple[float, str]:
    mean = statistics.geometric_mean(ratio for _, ratio in pairs)
    worst, ratio = max(pairs, key=lambda pair: pair[1])
    text = f"{name}: {mean:.2f} of PyTorch's time on {len(pairs)} cases"
    return mean, f"{text}; {ratio:.2f} on {worst['id']} {worst['note'] or ''}"


def foreach(rig: Rig) -> Findings:
    tensors = {"shape": [3, 200, 200], "count": 2 if rig.rehearsing else 100}
    entry = {"ops": ["foreach_abs", "foreach_exp", "foreach_sin"], "inputs": [tensors]}
    pairs = against_torch(rig, "foreach", [entry])
    yield len(pairs) == 3, f"{len(pairs)} of 3 cases were compared"
    for r, ratio in pairs:
        text = f"{r['op']}: {r['time_ns'] / 1000:.1f} µs (40), "
        text += f"{1 / ratio:.2f} times PyTorch's speed (1.3)"
        yield rig.on_gpu(r["time_ns"] <= 40_000 and 1 / ratio >= 1.3, text)


def bandwidth(rig: Rig) -> Findings:
    rows = [16 if rig.rehearsing else 16384, 4096]
    spec = rig.spec(
        "bandwidth",
        {"ops": ["abs", "exp", "softmax"], "inputs": [rows], "dtypes": ["f32", "bf16"]},
        {"ops": "add", "inputs": [rows, rows]},
        {"ops": "rms_norm", "inputs": [rows, [4096]], "dtypes": "bf16"},
        {"ops": "layer_norm", "inputs": [rows, [4096], [4096]], "dtypes": "bf16"},
    )
    for r in timed(rig.run("bandwidth", spec, *rig.ours, "--rounds", 1, "--spread", 0)):
        share = r["fraction_of_limit"] or 0
        yield rig.on_gpu(share >= 0.9, f"{r['id']}: {share:.0%} of copy bandwidth (90%)")


def libraries(rig: Rig) -> Findings:
    """Level means a geometric mean within 5% of PyTorch's time."""
    n, batch = (64, 1) if rig.rehearsing else (4096, 32)
    narrow, scale = {"dtypes": "bf16"}, {"shape": [], "dtype": "f32"}
    image = {"shape": [batch, n // 32, 28, 28], "layout": "channels_last"}
    taps = {"shape": [n // 32, n // 32, 3, 3], "layout": "channels_last"}
    queries, keys = [1, 32, n // 4, 128], [1, 8, n // 4, 128]
    entries: list[Result] = [
        {"ops": "matmul", "inputs": [[n, n], [n, n]], "dtypes": ["f32", "bf16"]},
        {"ops": "linear", "inputs": [[n // 2, n], [n, n], [n]]} | narrow | BOTH_PASSES,
        {"ops": "scaled_mm", "dtypes": "f8e4m3", "args": {"out_dtype": "bf16"},
         "inputs": [[n, n], {"shape": [n, n], "layout": "transposed"}, scale, scale]},
        {"ops": "conv2d", "inputs": [image, taps], "args": {"padding": 1}} | narrow | BOTH_PASSES,
        {"ops": "conv2d", "inputs": [image["shape"], taps["shape"]], "args": {"padding": 1}},
        {"ops": "scaled_dot_product_attention", "inputs": [queries, keys, keys],
         "args": {"enable_gqa": True}, "grid": {"is_causal": [False, True]}} | narrow | BOTH_PASSES,
    ]  # fmt: skip
    pairs = against_torch(rig, "libraries", entries)
    for op in dict.fromkeys(entry["ops"] for entry in entries):
        if own := [pair for pair in pairs if pair[0]["op"] == op]:
            mean, text = summary(op, own)
            yield rig.on_gpu(mean <= 1.05, text)
        else:
            yield False, f"{op}: no case ran on both back ends"


def families(rig: Rig) -> Findings:
    """A few cases of every bundled spec. The specs take turns, in case the time runs out."""
    samples = []
    for spec in sorted((HERE / "specs").glob("*.yaml")):
        cases = rig.cases(
            f"cases_{spec.stem}",
            spec,
            "--device",
            "cuda",
            "--tag",
            "short" if rig.rehearsing else "long",
        )
        cases = [case | {"tags": spec.stem} for case in cases if case["passes"] != ["compile"]]
        few = 1 if rig.rehearsing else CASES_OF_A_FAMILY
        samples.append(cases[:: max(len(cases) // few, 1)][:few])
    entries = [case for turn in itertools.zip_longest(*samples) for case in turn if case]
    by_family = defaultdict(list)
    for pair in against_torch(rig, "families", entries):
        by_family[pair[0]["tags"][0]].append(pair)
    for family, pairs in by_family.items():
        yield None, summary(family, pairs)[1]


def repeatability(rig: Rig) -> Findings:
    """With the default settings, as a user runs it."""
    cases = rig.cases("unary", HERE / "specs/unary.yaml", "--device", "cuda", "--tag", "short")
    spec = rig.spec("repeat", *cases[:: max(len(cases) // (4 if rig.rehearsing else 60), 1)])
    start = time.monotonic()
    settings = QUICK if rig.rehearsing else ()
    first, second = (timed(rig.run(f"repeat{i}", spec, *rig.ours, *settings)) for i in (1, 2))
    each = (time.monotonic() - start) / (len(first) + len(second))
    median = statistics.median(
        abs(b["time_ns"] / a["time_ns"] - 1) for a, b in zip(first, second, strict=True)
    )
    yield rig.on_gpu(
        median <= 0.005, f"{len(first)} cases differ by a median of {median:.2%} (0.5%)"
    )
    yield rig.on_gpu(each <= 0.3, f"a case takes {each:.2f} s (0.3)")
