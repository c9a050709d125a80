"""Ops defined in Python: two that torch.compile takes whole, and two that it does not."""

from typing import Any

import torch

import opbench


@opbench.op(inputs="[[5, 19], [5, 19]]")
def gated(a: Any, b: Any, scale: float = 2.0) -> Any:
    return torch.sigmoid(a * scale) * b


@opbench.op(inputs="[[5, 19]]")
def transposed(x: Any) -> Any:
    return x.t()


@opbench.op(inputs="[[5, 19]]")
def branching(x: Any) -> Any:
    return x * 2 if x.numel() and x.isfinite().any() else x + x


@opbench.op(inputs="[[5, 19]]")
def nothing(x: Any) -> Any:
    return x
