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

#: The ops that are neither `torch.OP` nor, in place, a tensor's method.
#: `{all}` is the tensors and then the attributes by name, and `{named}` is the attributes alone.
TEMPLATES = {
    **{op: f"F.{op}({{all}})" for op in IN_FUNCTIONAL.split()},
    **{op: f"{op}({{all}})" for op in OWN.split()},
    **{op: f"_formats.{op}({{all}})" for op in ("dequantize", "quantize", "to")},
    **{op: f"_optimizers.{op}({{all}})" for op in ("adamw_", "sgd_")},
    "contiguous": "{0}.clone(memory_format=torch.contiguous_format)",
    "elu": "torch.ops.aten.elu({all})",
    "embedding": "F.embedding({1}, {0}, {named})",
    "embedding_bag": "F.embedding_bag({1}, {0}, {2}, {named})",
    "gamma": "torch._standard_gamma({0})",
    "gather": "torch.gather({0}, {dim}, {1})",
    "half": "{0}.to(torch.float16, copy=True)",
    "index_select": "torch.index_select({0}, {dim}, {1})",
    "long": "{0}.long()",
    "norm": "torch.linalg.vector_norm({0}, {p}, {dim}, {keepdim})",
    "random_": "{0}.random_({from}, {to})",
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


def dropout(x: Any, p: float, train: bool) -> Any:
    return F.dropout(x, p) if train and p > 0 else x.clone()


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
