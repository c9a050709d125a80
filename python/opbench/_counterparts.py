"""What a PyTorch user would write for each of opbench's ops, as source text.

It is text because dynamo guards, in every call, each closure and table that a function has read.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from opbench import _compositions, _formats, _optimizers

REDUCTIONS = "amax amin logsumexp mean norm prod sum var"
IN_FUNCTIONAL = """
    gelu hardshrink hardsigmoid hardswish leaky_relu selu silu softplus linear cross_entropy
    scaled_dot_product_attention conv1d conv2d conv3d conv_transpose1d conv_transpose2d
    adaptive_avg_pool2d avg_pool1d avg_pool2d max_pool1d max_pool2d
"""
COMPOSED = """
    add_rms_norm batch_norm dropout group_norm grouped_mm instance_norm interpolate layer_norm lstm
    negative_binomial paged_attention prod quantized_linear rms_norm rope scaled_mm swiglu
    top_p_sample unique weighted_sum
"""

#: The ops that are neither `torch.OP` nor, in place, a tensor's method.
#: `{all}` is the tensors and then the attributes by name, and `{named}` is the attributes alone.
TEMPLATES = {
    **{op: f"F.{op}({{all}})" for op in IN_FUNCTIONAL.split()},
    **{op: f"{op}({{all}})" for op in COMPOSED.split()},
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


def every_dim(x: Any) -> Any:
    return tuple(range(x.dim())) if x.dim() > 1 else 0


def namespace() -> dict[str, Any]:
    """The globals of that text."""
    own = {name: getattr(_compositions, name) for name in COMPOSED.split()}
    own |= {"every_dim": every_dim, "_formats": _formats, "_optimizers": _optimizers}
    own |= {"torch": torch, "F": torch.nn.functional}
    return {**own, "inf": math.inf, "nan": math.nan}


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
    for name in ("allow_tf32", "loose"):
        values.pop(name, None)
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
