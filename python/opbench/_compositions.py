"""The ops that take a PyTorch user several calls, or other arguments than ours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional as F

from opbench._formats import TORCH_DTYPES, dequantize, scaled


def batch_norm(x: Any, *rest: Any, training: bool = False, eps: float = 1e-5) -> Any:
    """In training PyTorch would update the running statistics, which are inputs."""
    weight, bias, mean, variance = (*rest, None, None, None, None)[:4]
    running = (None, None) if training else (mean, variance)
    return F.batch_norm(x, *running, weight, bias, training, eps=eps)


def _normalized(x: Any, weight: Any, shape: int | Sequence[int] | None) -> Any:
    if shape is None:
        return x.shape[-1:] if weight is None else weight.shape
    return (shape,) if isinstance(shape, int) else shape


def layer_norm(
    x: Any, weight: Any = None, bias: Any = None, normalized_shape: Any = None, eps: float = 1e-5
) -> Any:
    return F.layer_norm(x, _normalized(x, weight, normalized_shape), weight, bias, eps)


def rms_norm(x: Any, weight: Any = None, normalized_shape: Any = None, eps: Any = None) -> Any:
    if eps is None:
        eps = 2.0**-52 if x.dtype == torch.float64 else 2.0**-23
    return F.rms_norm(x, _normalized(x, weight, normalized_shape), weight, eps)


def add_rms_norm(x: Any, residual: Any, weight: Any = None, eps: float = 1e-5) -> Any:
    total = x + residual
    return F.rms_norm(total, total.shape[-1:], weight, eps), total


def group_norm(
    x: Any, weight: Any = None, bias: Any = None, num_groups: int = 2, eps: float = 1e-5
) -> Any:
    return torch.group_norm(x, num_groups, weight, bias, eps)


def instance_norm(x: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5) -> Any:
    return F.instance_norm(x, weight=weight, bias=bias, eps=eps)


def rope(x: Any, positions: Any, table: Any, interleaved: bool = False) -> Any:
    cos, sin = F.embedding(positions, table).to(x.dtype).unsqueeze(-2).chunk(2, -1)
    turned, rest = x.tensor_split([table.shape[1]], -1)
    a, b = turned.unflatten(-1, (-1, 2)).unbind(-1) if interleaved else turned.chunk(2, -1)
    parts = [a * cos - b * sin, b * cos + a * sin]
    if interleaved:
        parts = [torch.stack(parts, -1).flatten(-2)]
    return torch.cat([*parts, rest], -1)


def swiglu(a: Any, b: Any = None) -> Any:
    if b is None:
        a, b = a.chunk(2, -1)
    return F.silu(a) * b


def top_p_sample(logits: Any, uniforms: Any, temperature: float, top_k: int, top_p: float) -> Any:
    limited = 0 < top_k < logits.shape[-1]
    values, tokens = logits.topk(top_k) if limited else logits.sort(descending=True)
    sums = (values.float() / temperature).softmax(-1).cumsum(-1)
    kept = sums.gather(-1, torch.searchsorted(sums, sums[..., -1:] * top_p))
    return tokens.gather(-1, torch.searchsorted(sums, kept * uniforms.unsqueeze(-1))).squeeze(-1)


def dropout(x: Any, p: float, train: bool) -> Any:
    return F.dropout(x, p) if train and p > 0 else x.clone()


def interpolate(
    x: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
) -> Any:
    scale = 2.0 if size is None and scale_factor is None else scale_factor
    corners = None if mode.startswith("nearest") else align_corners
    return F.interpolate(x, size, scale, mode, corners)


def lstm(x: Any, h: Any, c: Any, *rest: Any, premul: bool = False) -> Any:
    parameters = [tensor for tensor in rest if tensor is not None]
    if premul:
        biased, train = len(parameters) == 4, torch.is_grad_enabled()
        return torch.lstm(x, (h, c), parameters, biased, 1, 0.0, train, False, False)
    h, c, steps = h.squeeze(0), c.squeeze(0), []
    for step in x.unbind(0):
        h, c = torch.lstm_cell(step, (h, c), *parameters)
        steps.append(h)
    return torch.stack(steps), h.unsqueeze(0), c.unsqueeze(0)


def paged_attention(q: Any, k: Any, v: Any, table: Any, lengths: Any, scale: Any = None) -> Any:
    """It gathers every page and masks, since a slice by a length would break the graph."""
    pages = table.clamp(0, len(k) - 1)
    k, v = k[pages].flatten(1, 2).transpose(1, 2), v[pages].flatten(1, 2).transpose(1, 2)
    last = lengths[:, None] + torch.arange(-q.shape[1], 0, device=q.device)
    seen = torch.arange(k.shape[2], device=q.device) <= last[:, None, :, None]
    y = F.scaled_dot_product_attention(q.transpose(1, 2), k, v, seen, scale=scale, enable_gqa=True)
    return y.transpose(1, 2)


def grouped_mm(a: Any, b: Any, offs: Any) -> Any:
    """PyTorch compiles its own only for bf16, in rows of whole 16 bytes."""
    is_dense = a.is_contiguous() and (b.is_contiguous() or b.mT.is_contiguous())
    is_aligned = a.shape[1] % 8 == 0 and b.shape[2] % 8 == 0 and min(*a.shape, *b.shape) > 0
    if a.dtype == torch.bfloat16 and is_dense and is_aligned and hasattr(F, "grouped_mm"):
        return torch._grouped_mm(a, b, offs.contiguous())
    groups = a.split(offs.diff(prepend=offs.new_zeros(1)).tolist())
    return torch.cat([rows @ matrix for rows, matrix in zip(groups, b.unbind())])


def negative_binomial(count: Any, probs: Any) -> Any:
    count, probs = torch.broadcast_tensors(count, probs)
    return torch.poisson(torch._standard_gamma(count) * (probs / (1 - probs)))


def prod(x: Any, dim: int | Sequence[int], keepdim: bool) -> Any:
    """PyTorch's takes one dimension, so several are first joined."""
    if isinstance(dim, int):
        return torch.prod(x, dim, keepdim)
    dims = [d % x.dim() for d in dim]
    y = x.movedim(dims, list(range(-len(dims), 0))).flatten(-len(dims)).prod(-1)
    return y.reshape([1 if d in dims else n for d, n in enumerate(x.shape)]) if keepdim else y


def quantized_linear(
    x: Any, weight: Any, scale: Any, *rest: Any, codes: str, quantize_input: bool = False
) -> Any:
    zero_point, bias = (*rest, None, None)[:2]
    exact = dequantize(weight, scale, zero_point, codes=codes, dtype="f32")
    return F.linear(x, exact.to(x.dtype), bias)


def scaled_mm(
    a: Any, b: Any, scale_a: Any, scale_b: Any, bias: Any = None, out_dtype: str = "f32"
) -> Any:
    left = scaled(a, scale_a)
    right = scaled(b.mT, scale_b if scale_b.numel() == 1 else scale_b.mT)
    y = F.linear(left, right, None if bias is None else bias.float())
    return y.to(TORCH_DTYPES[out_dtype])


def unique(x: Any) -> Any:
    values = torch.unique(x)
    count = values.numel()
    return F.pad(values, (0, x.numel() - count)), x.new_full((), count, dtype=torch.int64)


def weighted_sum(*pairs: Any) -> Any:
    terms = [x * weight.reshape(()) for x, weight in zip(pairs[::2], pairs[1::2])]
    return sum(terms[1:], terms[0])
