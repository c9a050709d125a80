"""Compiles a case's function, and makes sure that what is then timed is inductor's code."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import functools
import gc
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch._dynamo import config as dynamo_config
from torch._dynamo.exc import TorchDynamoException
from torch._dynamo.exc import Unsupported as GraphBreak
from torch._functorch import config as autograd_config
from torch._inductor import config as inductor_config
from torch._inductor.compile_fx import compile_fx
from torch._inductor.cpu_vec_isa import pick_vec_isa
from torch._inductor.graph import GraphLowering
from torch._inductor.utils import fresh_inductor_cache

from opbench._arrays import blank_tensors
from opbench._errors import Unsupported, headline
from opbench._problem import Problem, Setup
from opbench._sources import function_of, serve, source_of

KERNEL = re.compile(r"^\w+ = async_compile\.", re.MULTILINE)
LIBRARY_CALL = re.compile(
    r"^ +(?:\w+ = )?(?:extern_kernels|aten|torch\.ops\.\w+)\.(\w+)", re.MULTILINE
)


@dataclass
class Compiled:
    setup: Setup
    note: str


_sources: dict[str, str] = {}
_compiled: dict[str, Compiled] = {}


def _probe_cpu() -> None:
    """conda-forge keeps SLEEF out of libtorch, and inductor does not link it.

    Its trial of vector code would then not load, and it would write scalar code without a word.
    """
    sleef = re.findall(r"/.*/libsleef\.so.*", Path("/proc/self/maps").read_text())[:1]
    for library in sleef:
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    with mock.patch.dict(os.environ, LD_PRELOAD=":".join([*sleef, os.getenv("LD_PRELOAD", "")])):
        pick_vec_isa()


@functools.cache
def _start(device: str) -> None:
    """Pays now, in a worker's first preparation, for probing the CPU and precompiling headers."""
    dynamo_config.error_on_recompile = True
    autograd_config.donated_buffer = False  # The backward pass runs many times on one graph.
    autograd_config.enable_remote_autograd_cache = inductor_config.fx_graph_remote_cache = False
    inductor_config.compile_threads = 1  # No pool of processes outlives the compilation.
    os.environ["CCACHE_DISABLE"] = "1"
    with contextlib.suppress(RuntimeError):  # The case's own compilation will say what is wrong.
        _probe_cpu()
        torch.compile(lambda x: x + x)(torch.zeros(64, device=device))


def _refusal(error: Exception) -> Unsupported:
    cause = getattr(error, "inner_exception", error)
    if type(cause).__name__ == "InvalidCxxCompiler":
        return Unsupported("torch.compile found no C++ compiler; install g++, or set CXX to one")
    if isinstance(error, GraphBreak):
        why = headline(error).partition(": ")[2]
        return Unsupported(f"torch.compile would run part of it eagerly: {why}")
    return Unsupported(f"torch.compile failed: {headline(cause)}")


def _note(code: str, device: str) -> str:
    """Of the module that inductor wrote."""
    count = len(KERNEL.findall(code))
    kernels = f"{count or 'no'} generated kernel{'s' * (count > 1)}"
    if count and device == "cpu" and not pick_vec_isa():
        kernels += ", scalar since inductor could use no vector instructions"
    calls = ", ".join(dict.fromkeys(LIBRARY_CALL.findall(code)))
    return f"{kernels}; calls ATen's {calls}" if calls else kernels


def _compile(problem: Problem, source: str) -> Compiled:
    modules: list[str] = []
    finished: list[object] = []

    def on_code(code: str) -> None:
        modules.append(code)
        problem.end_phase("inductor")

    def inductor(graph: Any, inputs: Any) -> Any:
        problem.end_phase("dynamo")
        finished.append(compile_fx(graph, inputs))
        problem.end_phase("c++" if problem.device == "cpu" else "triton")
        return finished[-1]

    GraphLowering.save_output_code = on_code
    inductor_config.cpp.threads = (
        problem.threads
    )  # The code depends on it, so the cache's key must.
    function = function_of(problem, source)
    setup = serve(torch.compile(function, backend=inductor, fullgraph=True, dynamic=False), problem)
    blanks = blank_tensors(problem, problem.inputs)
    problem.end_phase("other")
    try:
        call = setup(blanks, [])
        if not call.returns:  # Any other has been called by now, to find its views.
            call.function(*call.arguments)
    except (TorchDynamoException, NotImplementedError) as error:
        raise _refusal(error) from None
    except (RuntimeError, ArithmeticError) as error:
        if not finished:
            raise _refusal(error) from None
        # The compiled code refused zeros, as a divisor perhaps. Real values may suit it.
    problem.end_phase("first call")
    if not modules:
        raise Unsupported("inductor was given nothing to compile, so the op would run eagerly")
    is_whole = len(modules) > 1 or not problem.backward
    return Compiled(setup, _note(modules[-1] if is_whole else "", problem.device))


def _key(problem: Problem) -> str:
    inputs = [dataclasses.replace(info, raw=0) for info in problem.inputs]
    how = problem.dtype, problem.device, problem.ordinal, problem.backward, problem.threads
    return repr((problem.op, problem.defined_in, problem.attributes, inputs, how))


def serve_compiled(problem: Problem) -> Setup:
    if dynamo_config.disable or os.environ.get("TORCHDYNAMO_DISABLE") == "1":
        raise Unsupported(
            "torch.compile is off; unset TORCHDYNAMO_DISABLE or TORCH_COMPILE_DISABLE"
        )
    if dynamo_config.suppress_errors:
        raise Unsupported(
            "torch.compile could fall back to eager; unset TORCHDYNAMO_SUPPRESS_ERRORS"
        )
    _start(problem.device)
    key = _key(problem)
    if key not in _sources:
        _sources[key] = source_of(problem)
    if problem.compiles:
        with fresh_inductor_cache():
            compiled = _compile(problem, _sources[key])
    elif key in _compiled:
        compiled = _compiled[key]
    else:
        compiled = _compiled[key] = _compile(problem, _sources[key])
        gc.collect()
        gc.freeze()  # Or a collection in a timed call would go through the compiler's objects.
    problem.note(compiled.note)
    return compiled.setup
