#!/usr/bin/env python3
"""Sets what opbench says that a kernel does to a model beside what it does in the real one.

    python models.py [MODEL...]    # with torch and transformers; it downloads the weights

Each model is traced, imported and run as the README has it. Then the same kernels are patched into
it, and steps with and without them alternate: under the profiler for operator time, and with no
profiler for the time of a whole step. Ratios are of times, so under 1 is faster."""

import argparse
import ctypes
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import transformers
from torch._C._profiler import _RecordFunctionFast
from transformers.models.llama.modeling_llama import LlamaRMSNorm

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path += [str(ROOT / "python"), str(ROOT / "specs/models")]

import model_kernels  # noqa: E402
import record  # noqa: E402

OPBENCH = str(ROOT / "build/bin/opbench")
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
PUBLISHED = {
    "smollm2-decode": (transformers.AutoModelForCausalLM, SMOLLM2),
    "smollm2-prefill": (transformers.AutoModelForCausalLM, SMOLLM2),
    "bert-base": (transformers.AutoModel, "google-bert/bert-base-uncased"),
    "resnet50": (transformers.AutoModelForImageClassification, "microsoft/resnet-50"),
}
Step = Callable[[], object]
Patch = AbstractContextManager[Any]


@dataclass
class Trial:
    title: str
    plugin: Path
    knobs: str
    patch: Patch


def native(source: Path, folder: Path) -> Path:
    library = folder / f"{source.stem}.so"
    flags = ["-std=c++20", "-O3", "-march=native", "-shared", "-fPIC", opbench("--cflags").strip()]
    subprocess.run(["c++", *flags, source, "-o", library], check=True)
    return library


def through_c(function: Any, x: Any, weight: Any, y: Any, *numbers: Any) -> Any:
    pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (x, weight, y)]
    with _RecordFunctionFast("patched"):
        function(*pointers, *numbers)
    return y


def with_gemv(function: Any) -> Patch:
    def linear(x: Any, weight: Any, _: Any) -> Any:
        y = torch.empty(1, 1, weight.shape[0], dtype=x.dtype)
        return through_c(function, x, weight, y, *map(ctypes.c_size_t, weight.shape))

    return mock.patch("torch.nn.functional.linear", linear)


def with_norm(function: Any, passes: int) -> Patch:
    def forward(layer: Any, x: Any) -> Any:
        sizes = map(ctypes.c_size_t, x.shape[1:])
        eps = ctypes.c_float(layer.variance_epsilon)
        return through_c(function, x, layer.weight, torch.empty_like(x), *sizes, eps, passes)

    return mock.patch.object(LlamaRMSNorm, "forward", forward)


def in_python(title: str, op: str, use: str) -> Trial:
    def kernel(*arguments: Any, **named: Any) -> Any:
        with _RecordFunctionFast("patched"):
            return model_kernels.KERNELS[op][use](*arguments, **named)

    patch = mock.patch(f"torch.nn.functional.{op}", kernel)
    return Trial(title, HERE / "model_kernels.py", f":use={use}", patch)


def trials_by_model(folder: Path) -> dict[str, list[Trial]]:
    gemv = native(ROOT / "kernels/example/gemv.cpp", folder)
    others = native(HERE / "model_kernels.cpp", folder)
    library = ctypes.CDLL(str(others))
    norm = Trial("a fused RMSNorm", others, ":passes=1", with_norm(library.rms_norm_bf16, 1))
    return {
        "smollm2-decode": [
            Trial("the example's GEMV", gemv, "", with_gemv(ctypes.CDLL(str(gemv)).gemv_bf16)),
            Trial("a scalar GEMV", others, "", with_gemv(library.slow_gemv_bf16)),
            norm,
            Trial("that, 100 times", others, ":passes=100", with_norm(library.rms_norm_bf16, 100)),
        ],
        "smollm2-prefill": [
            in_python("`linear` in f32", "linear", "widened"),
            in_python("`linear`, twice", "linear", "twice"),
            norm,
        ],
        "bert-base": [
            in_python("`linear` on oneDNN", "linear", "onednn"),
            in_python("`linear` in f64", "linear", "in_f64"),
        ],
        "resnet50": [
            in_python("pooling with channels last", "max_pool2d", "channels_last"),
            in_python("`conv2d` by `unfold`", "conv2d", "unfolded"),
        ],
    }


def opbench(*arguments: str | Path) -> str:
    return subprocess.run(
        [OPBENCH, *arguments], stdout=subprocess.PIPE, text=True, check=False
    ).stdout


def said(report: str, opening: str) -> str:
    """A sentence's percentages as ratios: the estimate, and its interval if it has one."""
    found = re.search(rf"{opening}(.*?)\.( |$)", " ".join(report.split()))
    if found is None:
        return "-"
    sentence = found[1].split(";")[0].split(", since")[0]
    if "no clear change" in sentence:
        return "no clear change ({})".format(" to ".join(re.findall(r"\d\.\d{3}", sentence)))
    gains = [1 + float(percent) / 100 for percent in re.findall(r"([\d.]+)%", sentence)]
    value, *ends = [1 / gain for gain in gains] if "faster" in sentence else gains
    return f"{value:.3f}" + (f" ({min(ends):.3f} to {max(ends):.3f})" if ends else "")


def wall_time(step: Step) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def operator_time(step: Step) -> float:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profiler:
        step()
    events = profiler.profiler.kineto_results.events()
    total = reached = 0
    for start, end in sorted((event.start_ns(), event.end_ns()) for event in events):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total / 1e9


def real_ratio(clock: Callable[[Step], float], old: Step, new: Step, patch: Patch) -> float:
    """The median of at least five pairs of steps, and of as many as five seconds hold."""
    ratios: list[float] = []
    end = time.perf_counter() + 5
    while len(ratios) < 5 or time.perf_counter() < end:
        before = clock(old)
        with patch:
            ratios.append(clock(new) / before)
    return statistics.median(ratios)


def imported(step: Step, spec: Path) -> Path:
    trace = spec.with_suffix(".json")
    record.record(step, str(trace))
    opbench("import", trace, "-o", spec)
    return spec


def stepping(name: str, dtype: Any = "auto") -> Step:
    kind, published = PUBLISHED[name]
    step: Step = record.inference(name, kind.from_pretrained(published, dtype=dtype))
    return step


def total_ms(spec: Path) -> float:
    found = re.search(r"^torch +([\d.]+) ms", opbench("run", spec), re.MULTILINE)
    assert found is not None
    return float(found[1])


def print_row(*cells: str | float) -> None:
    texts = [f"{cell:.3f}" if isinstance(cell, float) else cell for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=", ".join(PUBLISHED))
    names = parser.parse_args().models or list(PUBLISHED)
    torch.set_num_threads(1)
    clocks = (operator_time, wall_time)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        trials = trials_by_model(folder)
        print_row("model", "kernel", "operator time: said", "real", "a step: said", "real", "run")
        print_row(*["---"] * 7)
        for name in names:
            step = stepping(name)
            spec = imported(step, folder / f"{name}.yaml")
            for trial in trials[name]:
                start = time.perf_counter()
                plugin = ["--plugin", f"mine={trial.plugin}", "--python", sys.executable]
                report = opbench("run", spec, *plugin, "--backend", f"torch,mine{trial.knobs}")
                taken = f"{time.perf_counter() - start:.0f} s"
                print(report, file=sys.stderr)
                operators, whole = (real_ratio(clock, step, step, trial.patch) for clock in clocks)
                ours = said(report, "In operator time"), said(report, "A whole step")
                print_row(name, trial.title, ours[0], operators, ours[1], whole, taken)
            if name == "smollm2-decode":
                wide = stepping(name, torch.float32)
                totals = total_ms(imported(wide, folder / "f32.yaml")) / total_ms(spec)
                operators, whole = (
                    real_ratio(clock, step, wide, nullcontext()) for clock in clocks
                )
                print_row(name, "f32 for bf16, by two totals", totals, operators, "-", whole, "")


if __name__ == "__main__":
    main()
