"""Ops for the derived bound to judge judged.py's kernels by."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

import opbench

ROWS = {"M": 8, "N": 200}
PRODUCT = {"M": 8, "K": 1024, "N": 8}
BYTES = "[{shape: [8, 64], dtype: i8}, {shape: [64, 8], dtype: i8}]"

OPS: list[tuple[str, str, dict[str, int], Callable[..., Any]]] = [
    ("shares", "[[M, N]]", ROWS, lambda x: torch.softmax(x * 0.5, -1)),
    ("masked_shares", "[[M, N]]", ROWS, lambda x: torch.softmax(x * 0.5, -1)),
    ("largest", "[[M, N]]", ROWS, lambda x: x.amax(-1)),
    ("place", "[[M, N]]", ROWS, lambda x: x.argmax(-1)),
    ("spread", "[[M, N]]", ROWS, lambda x: x.var(-1, correction=0)),
    ("squash", "[[M, N]]", ROWS, lambda x: x.tanh()),
    ("whole", "[[M, N]]", ROWS, lambda x: x.round()),
    ("normed", "[[M, N]]", ROWS, lambda x: functional.rms_norm(x, x.shape[-1:], eps=1e-6)),
    (
        "centred",
        "[[M, N]]",
        ROWS,
        lambda x: functional.layer_norm(x + 6, x.shape[-1:]).mean(-1) + 1,
    ),
    ("gated", "[[M, N], [M, N]]", ROWS, lambda a, b: functional.gelu(a) * b),
    ("product", "[[M, K], [K, N]]", PRODUCT, lambda a, b: a @ b),
    ("total", "[[M, N]]", {"M": 2, "N": 5000}, lambda x: x.sum(-1)),
    ("length", "[[M, N]]", {"M": 256, "N": 512}, lambda x: x.norm()),
    ("best", "[[M, N]]", ROWS, lambda x: x.topk(4)[1]),
    ("bytes", BYTES, {}, lambda a, b: a.int() @ b.int()),
]
for name, inputs, axes, function in OPS:
    opbench.op(name=name, inputs=inputs, axes=axes)(function)
