"""What each of the operators in a function does with its operands, as far as errors go."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

#: These move, choose or compare values, or round them to whole numbers, and so commit no error.
EXACT = frozenset(
    """
    _to_copy _unsafe_view clone copy cat stack index index_select gather scatter embedding flip roll
    repeat tril triu constant_pad_nd reflection_pad1d reflection_pad2d replication_pad2d
    slice_backward select_backward masked_fill where fill zero lift_fresh _local_scalar_dense
    neg abs sign sgn round floor ceil trunc relu threshold threshold_backward hardtanh
    hardtanh_backward hardshrink clamp clamp_min clamp_max maximum minimum max min amax amin argmax
    argmin max_pool2d_with_indices max_pool3d_with_indices eq ne lt le gt ge isnan isinf
    """.split()  # noqa: SIM905
)
COMPARISONS = (
    "lt",
    "le",
    "gt",
    "ge",
    "threshold",
    "threshold_backward",
    "hardtanh_backward",
    "hardshrink",
)
SORTS = ("sort", "topk", "kthvalue", "median")
PRODUCTS = {"mm": 0, "bmm": 0, "mv": 0, "dot": 0, "addmm": 1, "baddbmm": 1, "addmv": 1}
SUMS = (*PRODUCTS, "convolution", "convolution_backward", "sum", "mean", "cumsum")


class Mode(TorchDispatchMode):  # type: ignore[misc]
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Otherwise its first use imports the compiler, which takes a second.


def name_of(step: Any) -> str:
    """Without the underscore of an in-place form."""
    return str(step.overloadpacket.__name__).rstrip("_")


def tensors_in(values: object) -> list[Any]:
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


def is_exact(step: Any) -> bool:
    name = name_of(step)
    makes = name.startswith("new_") or name.endswith("_like")
    return step.is_view or torch.Tag.inplace_view in step.tags or makes or name in EXACT


def is_pointwise(step: Any) -> bool:
    return torch.Tag.pointwise in step.tags


def is_exact_sum(step: Any, args: Sequence[Any]) -> bool:
    """Whether it only adds up products of 0 and ±1, which is exact in any order."""
    return name_of(step) in SUMS and all(
        bool((x * x == x.abs()).all()) for x in tensors_in(args) if x.is_floating_point()
    )


def product_terms(step: Any, args: Sequence[Any]) -> int:
    """The terms in each element of a matrix product or a convolution, and 0 for any other step."""
    name = name_of(step)
    if name in PRODUCTS:
        return int(args[PRODUCTS[name]].shape[-1])
    if name == "convolution":
        weight, transposed, groups = args[1], args[6], args[8]
        channels = weight.shape[1] * groups if transposed else weight.shape[0]
        return int(weight.numel() // max(channels, 1))
    return 0


def longest_sum(step: Any, args: Sequence[Any], results: object) -> int:
    """The most terms that one element of a result may add up."""
    if is_pointwise(step) or name_of(step) in SORTS:
        return 1
    if terms := product_terms(step, args):
        return terms
    operands = tensors_in(args)
    largest = max((x.numel() for x in operands), default=1)
    if name_of(step) == "convolution_backward":
        gradient, _, weight = operands[:3]
        return int(max(gradient.numel() // max(gradient.shape[1], 1), weight.numel(), 1))
    smallest = min((x.numel() for x in tensors_in(results) if x.numel()), default=largest)
    if smallest < largest:
        return math.ceil(largest / smallest)
    return max((size for x in operands for size in x.shape), default=1) or 1
