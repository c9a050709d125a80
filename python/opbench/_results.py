"""Copies what a kernel returned into the outputs, if it is a finished answer of the right kind."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from opbench._arrays import DTYPES, numpy_dtype, torch_dtype, wrap
from opbench._errors import WrongResult
from opbench._problem import Problem, TensorInfo

KINDS = {"torch": "a torch.Tensor", "numpy": "a numpy.ndarray"}


def _kind_of(result: object) -> str | None:
    """A subclass could put its work off until it is read, which is not timed."""
    if "torch" in sys.modules and type(result) is sys.modules["torch"].Tensor:
        return "torch"
    numpy = sys.modules.get("numpy")
    if numpy and (type(result) is numpy.ndarray or isinstance(result, numpy.generic)):
        return "numpy"
    return None


def _flat(returned: object) -> list[object]:
    if isinstance(returned, (tuple, list)):
        # A subclass's own iterator could do the work, untimed.
        items = tuple.__iter__(returned) if isinstance(returned, tuple) else list.__iter__(returned)
        return [result for item in items for result in _flat(item)]
    return [returned]


def _in_order(problem: Problem, returned: object, own: Sequence[bool]) -> list[object]:
    """A result for each output. Those that are not its `own` are inputs, changed in place."""
    results = _flat(returned)
    count = len(problem.outputs)
    if len(results) == count:
        return results
    if problem.backward and len(results) > problem.outputs[-1].argument:
        return [results[info.argument] for info in problem.outputs]
    if len(results) < count and not any(own[len(results) :]):
        return results
    raise WrongResult(f"returned {len(results)} of its results, and the case has {count}")


def _address_of(result: Any, kind: str, problem: Problem, info: TensorInfo, what: str) -> int:
    if kind == "torch":
        if result.device.type != problem.device:
            raise WrongResult(f"{what} is on the device {result.device}, not {problem.device}")
        dense = str(result.layout) == "torch.strided" and not result.is_nested
        if not dense or result.is_neg() or result._is_zerotensor():
            raise WrongResult(f"{what} is a lazy or packed tensor, so its work is not yet done")
        dtype, strides, address = torch_dtype(info.dtype), result.stride(), result.data_ptr()
    else:
        dtype, strides = numpy_dtype(info.dtype), result.strides
        address = result.__array_interface__["data"][0]
    if result.dtype != dtype:
        raise WrongResult(f"{what} has the dtype {result.dtype}, not {dtype}")
    if list(result.shape) != info.shape:
        raise WrongResult(f"{what} has the shape {list(result.shape)}, not {info.shape}")
    if info.span > 0 and any(size > 1 and not step for size, step in zip(info.shape, strides)):
        raise WrongResult(f"{what} is a broadcast view, so its elements were never written")
    return int(address)


def collect(arrays: str, problem: Problem, addresses: Sequence[int], returned: object) -> None:
    """`addresses` are those of the inputs and then the outputs."""
    inputs = [
        range(address, address + info.span * DTYPES[info.dtype][1])
        for info, address in zip(problem.inputs, addresses)
    ]
    places = addresses[len(inputs) :]
    own = [place not in addresses[: len(inputs)] for place in places]
    if problem.outputs[0].absent or not any(own):
        return
    if returned is None:
        raise WrongResult(
            "returned None; return the outputs, or take a parameter `out` and fill it"
        )
    for i, result in enumerate(_in_order(problem, returned, own)):
        if not own[i]:
            continue
        info, what, kind = problem.outputs[i], f"result {i}", _kind_of(result)
        if kind is None or arrays not in (kind, "dlpack"):
            wanted = KINDS.get(arrays, " or ".join(KINDS.values()))
            raise WrongResult(
                f"{what} is of the type {type(result).__name__}, not exactly {wanted}"
            )
        address = _address_of(result, kind, problem, info, what)
        if info.span == 0:
            continue
        for k, memory in enumerate(inputs):
            if address in memory:
                raise WrongResult(f"{what} is only a view of input {k}; return a copy")
        output = wrap(kind, problem, info, places[i])
        if kind == "torch":
            output.copy_(result.detach())  # type: ignore[attr-defined]
        else:
            output[...] = result
