"""Steps that test the kernels' answers. One that could pass emptily first finds a planted fault."""

import json
import re
import sys
import time
from collections import Counter
from collections.abc import Sequence

from gpu_rig import HERE, ONCE, OPBENCH, Findings, Result, Rig, is_broken, listed, timed, verdict
from timer_steps import spinning

FLOATS = ["f32", "f64", "f16", "bf16"]
SHARE_MEMORY = re.compile(
    r"sort|topk|top_p|unique|norm|softmax|attention|sum|arg|contiguous|grouped"
)
SANITIZER_REPORT = re.compile(r"^=+ ((?:Invalid|(?:Error|Warning): Race).*\n.*)", re.MULTILINE)


def unserved(results: Sequence[Result]) -> list[str]:
    """Each op and dtype of which no case ran."""
    ran = {(r["op"], r["dtype"]) for r in results if r["status"] != "skipped"}
    reasons = {(r["op"], r["dtype"]): r["reason"] for r in results}
    return [f"{' '.join(key)}: {reason}" for key, reason in reasons.items() if key not in ran]


def judge(rig: Rig, results: Sequence[Result]) -> Findings:
    right = sum(r["status"] == "ok" for r in results)
    broken = [verdict(r) for r in results if is_broken(r)]
    yield right > 0 and not broken, listed(f"{right} of {len(results)} cases are right", broken, 25)
    missing = unserved(results)
    text = listed(f"{len(missing)} pairs of op and dtype had no case that ran", missing)
    yield not missing if rig.share == 1 else None, text
    if skips := Counter(r["reason"] for r in results if r["status"] == "skipped"):
        yield None, listed("skipped:", [f"{n} as {reason}" for reason, n in skips.most_common()])


def kernel_dtypes(rig: Rig) -> dict[str, tuple[set[str], bool]]:
    """For each op, the dtypes that the cuda back end claims, and whether it has a backward pass."""
    ops = json.loads(rig.require("ops", OPBENCH, "list", "--format", "json"))["ops"]
    return {
        op["name"]: (
            {d for k in op["kernels"] if k["backend"] == "cuda" for d in k["dtypes"]},
            op["backward"],
        )
        for op in ops
    }


def small_cases(rig: Rig) -> list[Result]:
    """The awkward cases of the CPU's tests."""
    claimed = kernel_dtypes(rig)
    cases = rig.cases("small_cases", HERE / "tests/kernels/cases")
    return [case for case in cases if case["dtypes"][0] in claimed[case["ops"][0]][0]]


def conformance(rig: Rig) -> Findings:
    spec = rig.spec("planted", {"ops": ["neg", "tanh", "conv2d"]})
    control = rig.run("planted", spec, *rig.planted, *ONCE)
    yield control[0]["status"] == "wrong", f"control, one wrong element: {verdict(control[0])}"
    yield control[1]["status"] == "wrong", f"control, hard values: {verdict(control[1])}"
    yield len(unserved(control)) == 1, f"control, an op that is always skipped: {unserved(control)}"

    claimed = kernel_dtypes(rig)
    lacking = [op for op, (dtypes, _) in claimed.items() if not dtypes]
    yield (
        not lacking,
        f"{len(claimed) - len(lacking)} ops have a kernel, and these do not: {lacking}",
    )
    defaults = [
        {"ops": op, "dtypes": floats, "passes": ["forward", "backward"][: 1 + backward]}
        for op, (dtypes, backward) in claimed.items()
        if (floats := [d for d in FLOATS if d in dtypes])
    ]
    results = rig.in_parallel("conformance", [*defaults, *small_cases(rig)], *ONCE)
    yield from judge(rig, results)
    for flag in ("finite-only", "limited-range"):
        ops = sorted({r["op"] for r in results if flag in r["flags"]})
        yield None, f"on hard values, these are {flag}: {ops}"
    for op, library in (
        ("conv2d", "cuDNN"),
        ("scaled_dot_product_attention", "cuDNN"),
        ("linear", "cuBLASLt"),
        ("scaled_mm", "cuBLASLt"),
    ):
        notes = Counter(r["note"] or "" for r in results if r["op"] == op and r["status"] == "ok")
        served = sum(n for note, n in notes.items() if note.startswith(library))
        refusals = [note for note in notes if note.startswith("the general kernel")]
        yield rig.on_gpu(
            served > 0, listed(f"{library} served {served} cases of {op}", refusals, 3)
        )


def shapes(rig: Rig) -> Findings:
    """`opbench check`, on drawn shapes."""
    command = (OPBENCH, "check")
    spec = rig.spec("tail", {"ops": "abs", "inputs": [[64, 64]]})
    control = [r for r in rig.run("tail", spec, *rig.planted, command=command) if is_broken(r)]
    yield len(control) == 1, listed("control, a forgotten tail:", [verdict(r) for r in control])
    entries = [
        {"ops": op, "dtypes": "bf16" if "bf16" in dtypes else min(dtypes)}
        for op, (dtypes, _) in kernel_dtypes(rig).items()
    ]
    yield from judge(rig, rig.in_parallel("shapes", entries, "--draws", 12, command=command))


def sanitizer(rig: Rig) -> Findings:
    """Workers are killed, not asked to exit, so the verdict comes from the tool's messages."""
    cases = [case for case in small_cases(rig) if case["dtypes"][0] in ("f32", "bf16")]
    cases.sort(key=lambda case: not SHARE_MEMORY.search(case["ops"][0]))
    sharing = [case for case in cases if SHARE_MEMORY.search(case["ops"][0])]
    halfway = (time.monotonic() + rig.deadline) / 2
    for tool, fault, entries, deadline in (
        ("racecheck", "race", sharing, halfway),
        ("memcheck", "overrun", cases, rig.deadline),
    ):
        rig.deadline = deadline
        under: tuple[object, ...] = ("compute-sanitizer", "--tool", tool)
        under += ("--target-processes", "all")
        under += ("--kernel-name", "kns=opbench", "--report-api-errors", "no", "--print-limit", 0)
        if rig.rehearsing:
            under = ()  # With no driver, it ends any program.
        spec = rig.spec(fault, spinning(fault=[fault]))
        rig.call(fault, *under, OPBENCH, "run", spec, *rig.spin, "--backend", "spin", "--profile")
        found = SANITIZER_REPORT.findall(rig.log(fault))
        yield rig.on_gpu(
            bool(found), f"control, {fault}: {found[0] if found else rig.log(fault)[-300:]}"
        )
        if not found and not rig.rehearsing:
            continue
        results = rig.in_parallel(tool, entries, "--profile", command=(*under, OPBENCH, "run"))
        reports = sorted(set(SANITIZER_REPORT.findall(rig.log(f"{tool}*"))))
        yield not reports, listed(f"{tool}: {len(reports)} reports", reports, 25)
        yield next(judge(rig, results))


def llm(rig: Rig) -> Findings:
    """The quantised and LLM ops, at the sizes of real models."""
    specs = (HERE / "specs/quantized.yaml", HERE / "specs/llm.yaml")
    entries = rig.cases("llm_cases", *specs, "--device", "cpu", "--tag", "short")
    yield from judge(rig, rig.in_parallel("llm", entries, *ONCE))


def compilers(rig: Rig) -> Findings:
    selection = "--device cpu --tag short --pass forward --op fused --exclude add_rms_norm*"
    cases = rig.cases("fused", HERE / "specs/fusion.yaml", *selection.split())
    results = rig.run("nvrtc", rig.spec("nvrtc", *cases), "--backend", "nvrtc", *ONCE)
    others = [verdict(r) for r in results if r["status"] != "ok"]
    yield rig.on_gpu(
        bool(results) and not others,
        listed(f"nvrtc: {len(results) - len(others)} cases are right", others, 3),
    )
    spec = rig.spec("inductor", {"ops": ["softmax", "rms_norm"]})
    python = ("--python", sys.executable)
    results = rig.run("inductor", spec, "--backend", "inductor", *python, *ONCE)
    yield True, f"inductor: {len(timed(results))} cases are right"
