"""Runs an op's function in the ways that foreign.h describes. The engine derives the bound."""

from __future__ import annotations

from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from opbench._arrays import DTYPES
from opbench._errors import Misuse, Unsupported, headline
from opbench._functions import flat_results, record
from opbench._jitter import Jittered
from opbench._problem import Problem
from opbench._trace import Traced
from opbench._wide import Wide, in_f64, widened_tensor

AS_GIVEN, WIDE, JITTERED, TRACED = range(4)

#: How PyTorch refuses shapes, dtypes and values. Any other exception is a fault in the function.
REFUSALS = (RuntimeError, ValueError, IndexError, AssertionError, ZeroDivisionError)

NAMES = {getattr(torch, name): dtype for dtype, (name, _) in reversed(DTYPES.items())}


def _run(problem: Problem, inputs: list[Any]) -> list[Any]:
    function = problem.definition()
    if problem.backward:
        return list(record(function, problem, inputs)())
    return flat_results(function(*problem.arguments(inputs)))


def _copy(x: Any) -> Any:
    """In the same layout."""
    span = x.untyped_storage().nbytes() // x.element_size()
    return x.as_strided([span], [1]).clone().as_strided(x.shape, x.stride()) if x.numel() else x


def _trace(problem: Problem, inputs: list[Any]) -> tuple[dict[str, Any], list[Any]]:
    copies = [_copy(x) for x in inputs]
    state = torch.get_rng_state()
    with sdpa_kernel(SDPBackend.MATH), Traced(copies) as traced:
        results = _run(problem, copies)
    for i, x in enumerate(copies):
        if x._version > 0:
            raise Misuse(
                f"the op's function changes input {i}; use operators that are not in place"
            )
    is_random = not torch.equal(state, torch.get_rng_state())
    return {**traced.found, "no_reference": "its results are random" if is_random else ""}, results


def evaluate(problem: Problem, inputs: list[Any], precision: int) -> tuple[Any, list[Any]]:
    found: dict[str, Any] = {}
    try:
        if precision == TRACED:
            found, results = _trace(problem, inputs)
        elif precision == AS_GIVEN:
            results = _run(problem, inputs)
        else:
            dtypes = [x.dtype for x in inputs if x.is_floating_point()]
            wide = [widened_tensor(x).contiguous() for x in inputs]
            with in_f64(Wide(problem) if precision == WIDE else Jittered(problem, dtypes)):
                results = _run(problem, wide)
    except REFUSALS as error:
        raise Unsupported(f"the op's function refuses it: {headline(error)}") from None
    for x in results:
        if x.dtype not in NAMES or x.layout != torch.strided:
            raise Unsupported(
                f"the op's function gives {x.layout} of {x.dtype}, which opbench lacks"
            )
    results = [torch.empty(x.shape, dtype=x.dtype).copy_(x.detach()) for x in results]
    found["results"] = [
        {"dtype": NAMES[x.dtype], "shape": list(x.shape), "data": x.data_ptr()} for x in results
    ]
    return found, results
