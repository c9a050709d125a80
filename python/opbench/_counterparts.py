"""What a PyTorch user would write for each of opbench's ops, as source text.

It is text because dynamo guards, in every call, each closure and table that a function has read.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.nn import functional as F

from opbench import _formats, _optimizers

REDUCTIONS = "amax amin logsumexp mean norm prod sum var"
IN_FUNCTIONAL = """
    gelu hardshrink hardsigmoid hardswish leaky_relu selu silu softplus linear cross_entropy
    scaled_dot_product_attention conv1d conv2d conv3d conv_transpose1d conv_transpose2d
    adaptive_avg_pool2d avg_pool1d avg_pool2d max_pool1d max_pool2d
"""
OWN = "batch_norm dropout layer_norm lstm negative_binomial prod rms_norm unique weighted_sum"
OWN += " quantized_linear scaled_mm"
OWN += " add_rms_norm group_norm instance_norm rope swiglu top_p_sample"
OWN += " grouped_mm paged_attention"
OWN += " interpolate"

#: The ops that are neither `torch.OP` nor, in place, a tensor's method.
#: `{all}` is the tensors and then the attributes by name, and `{named}` is the attributes alone.
TEMPLATES = {
    **{op: f"F.{op}({{all}})" for op in IN_FUNCTIONAL.split()},
    **{op: f"{op}({{all}})" for op in OWN.split()},
    **{op: f"_formats.{op}({{all}})" for op in ("dequantize", "quantize", "to")},
    **{op: f"_optimizers.{op}({{all}})" for op in ("adamw_", "sgd_")},
    "cholesky": "torch.linalg.cholesky({all})",
    "contiguous": "{0}.clone(memory_format=torch.contiguous_format)",
    "elu": "torch.ops.aten.elu({all})",
    "embedding": "F.embedding({1}, {0}, {named})",
    "embedding_bag": "F.embedding_bag({1}, {0}, {2}, {named})",
    "gamma": "torch._standard_gamma({0})",
    "gather": "torch.gather({0}, {dim}, {1})",
    "half": "{0}.to(torch.float16, copy=True)",
    "index_add_": "{0}.index_add_({dim}, {1}, {2}, alpha={alpha})",
    "index_select": "torch.index_select({0}, {dim}, {1})",
    "inverse": "torch.linalg.inv({0})",
    "long": "{0}.long()",
    "norm": "torch.linalg.vector_norm({0}, {p}, {dim}, {keepdim})",
    "pad": "F.pad({all})",
    "random_": "{0}.random_({from}, {to})",
    "scatter_add": "torch.scatter_add({0}, {dim}, {1}, {2})",
    "solve": "torch.linalg.solve({0}, {1})",
    "uniform_": "{0}.uniform_({from}, {to})",
}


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


def _scaled(codes: Any, scale: Any, zero_point: Any = None) -> Any:
    """A matrix whose rows have a scale for each of their groups, in f32."""
    shape = (1, 1, 1) if scale.numel() == 1 else (*scale.shape, 1)
    groups = codes.float().unflatten(1, (shape[1], codes.shape[1] // shape[1]))
    if zero_point is not None:
        groups = groups - zero_point.reshape(shape)
    return (groups * scale.float().reshape(shape)).flatten(1)


def quantized_linear(
    x: Any, weight: Any, scale: Any, *rest: Any, quantize_input: bool = False, fp4: bool = False
) -> Any:
    """PyTorch has pairs of nibbles only as bytes, so `fp4` says which kind they are."""
    zero_point, bias = (*rest, None, None)[:2]
    if weight.dtype == torch.uint8:
        nibbles = torch.stack([weight & 15, weight >> 4], -1).flatten(1).int()
        weight = (nibbles ^ 8) - 8
        if fp4:
            sizes = x.new_tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
            weight = torch.cat([sizes, -sizes])[nibbles]
    return F.linear(x, _scaled(weight, scale, zero_point).to(x.dtype), bias)


def scaled_mm(
    a: Any, b: Any, scale_a: Any, scale_b: Any, bias: Any = None, out_dtype: str = "f32"
) -> Any:
    right = _scaled(b.mT, scale_b if scale_b.numel() == 1 else scale_b.mT)
    y = F.linear(_scaled(a, scale_a), right, None if bias is None else bias.float())
    return y.to({"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}[out_dtype])


def unique(x: Any) -> Any:
    values = torch.unique(x)
    count = values.numel()
    return F.pad(values, (0, x.numel() - count)), x.new_full((), count, dtype=torch.int64)


def weighted_sum(*pairs: Any) -> Any:
    terms = [x * weight.reshape(()) for x, weight in zip(pairs[::2], pairs[1::2])]
    return sum(terms[1:], terms[0])


def every_dim(x: Any) -> Any:
    return tuple(range(x.dim())) if x.dim() > 1 else 0


def namespace() -> dict[str, Any]:
    """The globals of that text."""
    own = {name: globals()[name] for name in (*OWN.split(), "every_dim", "torch", "F")}
    own |= {"_formats": _formats, "_optimizers": _optimizers}
    return {**own, "__name__": "opbench_case", "inf": math.inf, "nan": math.nan}


def _literal(value: Any, dtype: str) -> str:
    if isinstance(value, tuple) and len(value) == 1:
        value = value[0]
    # With integer tensors, PyTorch refuses a real number or promotes the result.
    if isinstance(value, float) and "f" not in dtype and value.is_integer() and abs(value) < 2**63:
        value = int(value)
    return repr(value)


def _foreach(op: str, tensors: Sequence[str], attributes: Mapping[str, Any], dtype: str) -> str:
    own = {name: value for name, value in attributes.items() if name != "batched"}
    listed = tensors[0] if tensors[0].startswith("[") else f"[{', '.join(tensors)}]"
    if attributes.get("batched", True) and hasattr(torch, "_foreach_" + op):
        scalars = [_literal(value, dtype) for value in own.values()]
        return f"torch._foreach_{op}({', '.join([listed, *scalars])})"
    return f"[{counterpart(op, ['each'], own, dtype)} for each in {listed}]"


def counterpart(op: str, tensors: Sequence[str], attributes: Mapping[str, Any], dtype: str) -> str:
    """Each of `tensors` is a name, a list of names or `None`."""
    if op.startswith("foreach_"):
        return _foreach(op.removeprefix("foreach_"), tensors, attributes, dtype)
    values = {name: _literal(value, dtype) for name, value in attributes.items()}
    values.pop("allow_tf32", None)
    if op in REDUCTIONS.split():
        values.setdefault("keepdim", "False")
        if attributes.get("dim") in (None, ()):
            values["dim"] = f"every_dim({tensors[0]})"
    named = [f"{name}={value}" for name, value in values.items() if value != "None"]
    usual = f"{{0}}.{op}({{rest}})" if op.endswith("_") else f"torch.{op}({{all}})"
    return TEMPLATES.get(op, usual).format(
        *tensors,
        **values,
        named=", ".join(named),
        rest=", ".join([*tensors[1:], *named]),
        all=", ".join([*tensors, *named]),
    )
