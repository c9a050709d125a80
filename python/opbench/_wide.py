"""Runs a function in f64."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_map

from opbench import _steps
from opbench._arrays import torch_dtype
from opbench._problem import Problem


def is_floating(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def widened_tensor(value: Any) -> Any:
    return value.double() if is_floating(value) else value


def _widened(value: Any) -> Any:
    if isinstance(value, torch.dtype) and value.is_floating_point:
        return torch.float64
    return widened_tensor(value)


class WideConstants(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Some functions compare their operands' dtypes before `Wide` sees them."""

    def __torch_function__(self, call: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = getattr(call, "__name__", "")
        if not name.endswith("_") and "out" not in kwargs:
            args, kwargs = tree_map(widened_tensor, (args, kwargs))
        return call(*args, **kwargs)


class Wide(_steps.Mode):
    """Computes in f64, whatever the function's constants and casts, but for casts below f32."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        own = torch_dtype(problem.dtype)
        wide = torch.finfo(torch.float64)
        ends = torch.finfo(own) if own.is_floating_point else wide
        # What `finfo(x.dtype)` gives in the case's own dtype.
        self._limits = {wide.max: ends.max, wide.min: ends.min, wide.tiny: ends.tiny}

    def _adapted(self, value: Any) -> Any:
        return self._limits.get(value, value) if isinstance(value, float) else _widened(value)

    def __torch_dispatch__(self, step: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        dtype = kwargs.get("dtype")
        if _steps.name_of(step) == "_to_copy" and dtype and dtype.is_floating_point:
            if dtype.itemsize < 4:
                self.narrow_to(dtype)
                return step(*args, **kwargs).double()
        elif step.is_view:
            return step(*args, **kwargs)
        # What is written in place must stay the same tensor.
        kept = 1 if step._schema.is_mutable else 0
        rest, kwargs = tree_map(self._adapted, (tuple(args[kept:]), kwargs))
        return self.compute(step, (*args[:kept], *rest), kwargs)

    def narrow_to(self, dtype: Any) -> None:
        pass

    def compute(self, step: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return step(*args, **kwargs)


@contextlib.contextmanager
def in_f64(mode: Wide) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with sdpa_kernel(SDPBackend.MATH), WideConstants(), mode:
            yield
    finally:
        torch.set_default_dtype(before)
