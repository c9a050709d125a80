"""For each op of meanings.py, an honest kernel that rounds unlike PyTorch, and a faulty one.

The knob `faulty` chooses between them.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
import torch

import opbench

Kernel = Callable[..., Any]


def pair(op: str, dtypes: str, honest: Kernel, wrong: Kernel, backward: bool = False) -> None:
    @opbench.kernel(op, dtypes=dtypes.split(), knobs={"faulty": False}, backward=backward)
    def kernel(*inputs: Any, faulty: bool) -> Any:
        return (wrong if faulty else honest)(*inputs)


def in_f32(function: Kernel) -> Kernel:
    return lambda *inputs: function(*(x.float() for x in inputs)).to(inputs[0].dtype)


def in_order(x: Any) -> Any:
    """The sum of each row, one term after another."""
    return torch.from_numpy(numpy.cumsum(x.numpy(), -1, dtype=numpy.float32)[..., -1].copy())


def shares(x: Any) -> Any:
    weights = torch.exp2((x - x.amax(-1, keepdim=True)) * (0.5 / math.log(2)))
    return weights * (1 / in_order(weights))[:, None]


def by_blocks(x: Any) -> Any:
    """An online softmax, which loses its way in a block that is all -inf."""
    blocks = (x * 0.5).split(16, -1)
    peaks = torch.stack([block.amax(-1) for block in blocks], -1)
    sums = torch.stack([(b - b.amax(-1, keepdim=True)).exp().sum(-1) for b in blocks], -1)
    peak = peaks.amax(-1, keepdim=True)
    return (x * 0.5 - peak).exp() / (sums * (peaks - peak).exp()).sum(-1, keepdim=True)


def spread(x: Any) -> Any:
    return in_order((x - in_order(x)[:, None] / x.shape[1]) ** 2) / x.shape[1]


def centred(x: Any) -> Any:
    x = x + 6
    deviations = x - in_order(x)[:, None] / x.shape[1]
    return (deviations * torch.rsqrt(spread(x)[:, None] + 1e-5)).mean(-1) + 1


def cdf(x: Any) -> Any:
    return 0.5 * (1 + torch.erf(x / math.sqrt(2)))


def gated_gradients(a: Any, b: Any, grad: Any, factor: float = 1) -> Any:
    x, y, g = a.float(), b.float(), grad.float() * factor
    slope = cdf(x) + x * torch.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)
    return (g * y * slope).to(a.dtype), (g * x * cdf(x)).to(a.dtype)


def product(a: Any, b: Any) -> Any:
    return in_order(a[:, None] * b.t())


def tf32(x: Any) -> Any:
    return ((x.view(torch.int32) + 4096) & ~8191).view(torch.float32)


pair("shares", "f32 bf16", in_f32(shares), lambda x: (e := (x / 2).exp()) / e.sum(-1, keepdim=True))
pair("masked_shares", "f32", shares, by_blocks)
pair("largest", "f32", lambda x: x.max(-1)[0], lambda x: x.amax(-1).clamp_min(1e-38))
pair("place", "f32", lambda x: x.max(-1)[1], lambda x: x[:, :-1].argmax(-1))
pair("spread", "f32", spread, lambda x: (x * x).mean(-1) - x.mean(-1) ** 2)
pair("squash", "f32", lambda x: x.double().tanh().float(), lambda x: x.sinh() / x.cosh())
pair(
    "whole",
    "f32",
    lambda x: x.double().round().float(),
    lambda x: (x.double() + 0.5).floor().float(),
)
pair(
    "normed",
    "f16",
    in_f32(lambda x: x * torch.rsqrt(in_order(x * x)[:, None] / x.shape[1] + 1e-6)),
    lambda x: x * torch.rsqrt((x * x).float().mean(-1, keepdim=True) + 1e-6).half(),
)
pair("centred", "f32", centred, lambda x: centred(x) + x[:, 0] / 100)
pair("gated", "f32 bf16", lambda a, b: a * cdf(a) * b, lambda a, b: a * (1.5 * a).sigmoid() * b)
pair("gated", "f32 bf16", gated_gradients, partial(gated_gradients, factor=1.25), backward=True)
pair("product", "f32", product, lambda a, b: tf32(a) @ tf32(b))
pair("product", "bf16", in_f32(product), lambda a, b: a[:, 1:] @ b[1:])
pair("length", "bf16", lambda x: x.double().norm().to(x.dtype), lambda x: x.flatten()[:-64].norm())
pair(
    "best",
    "f32",
    lambda x: x.sort(descending=True, stable=True)[1][:, :4],
    lambda x: x.abs().topk(4)[1],
)
pair("total", "bf16", in_f32(in_order), lambda x: x[:, :-1].sum(-1))
pair(
    "bytes",
    "f32",
    lambda a, b: (a.double() @ b.double()).int(),
    lambda a, b: a.int() @ b.int().clamp(-16, 16),
)
