"""Ops that are more than a formula of floating tensors."""

import math
from typing import Any

import torch

import opbench

SMALL: dict[str, Any] = {"inputs": "[[8, 24]]"}
WEIGHT = torch.linspace(-1, 1, 24 * 5).view(24, 5)


@opbench.op(**SMALL)
def with_attributes(x: Any, scale: float = 2.0, *, dims: Any = (1,), most: float = math.inf) -> Any:
    """Scales, clamps and sums."""
    return (x * scale).clamp(max=most).sum(dims), x.argmax(-1)


@opbench.op(**SMALL)
def with_a_constant(x: Any) -> Any:
    return (x.float() @ WEIGHT).to(x.dtype)


@opbench.op(inputs="[[50, 8], {shape: [30], dtype: i64, fill: {randint: [0, 50]}}]")
def lookup(table: Any, rows: Any) -> Any:
    return table[rows] * 2


@opbench.op(**SMALL)
def only_a_view(x: Any) -> Any:
    return x.t()


@opbench.op(**SMALL)
def noisy(x: Any) -> Any:
    return torch.nn.functional.dropout(x)


@opbench.op(**SMALL, backward=False)
def positives(x: Any) -> Any:
    return x[x > 0]


@opbench.op(**SMALL, backward=False)
def blurred(x: Any) -> Any:
    return (x * 1e9).sin()


@opbench.op(**SMALL, backward=False)
def misshapen(x: Any) -> Any:
    return x @ x


@opbench.op(**SMALL, backward=False)
def mistyped(x: Any) -> Any:
    return x.rleu()


@opbench.op(**SMALL, backward=False)
def in_place(x: Any) -> Any:
    return x.relu_()


LAYERS = torch.nn.Sequential(torch.nn.Conv1d(8, 4, 3), torch.nn.BatchNorm1d(4))


@opbench.op(inputs="[[2, 8, 24]]")
def with_a_module(x: Any) -> Any:
    return LAYERS(x)
