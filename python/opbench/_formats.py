"""Casts and quantisation, as a PyTorch user would write them."""

from __future__ import annotations

from typing import Any

import torch

from opbench._arrays import DTYPES

TORCH_DTYPES = {
    name: getattr(torch, theirs) for name, (theirs, _) in DTYPES.items() if hasattr(torch, theirs)
}
RANGES = {"i8": (-128, 127), "i4x2": (-8, 7), "f8e4m3": (-448, 448), "f8e5m2": (-57344, 57344)}
F4_SIZES = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)


def to(x: Any, dtype: str) -> Any:
    return x.to(TORCH_DTYPES[dtype], copy=True)


def _in_groups(x: Any, scale: Any) -> Any:
    """A row for each scale, in f32."""
    return x.reshape(scale.numel(), x.numel() // max(scale.numel(), 1)).float()


def quantize(x: Any, scale: Any, zero_point: Any = None, *, dtype: str) -> Any:
    y = _in_groups(x, scale) / _in_groups(scale, scale)
    if dtype in ("i8", "i4x2"):
        y = y.round() if zero_point is None else y.round() + _in_groups(zero_point, scale)
    if dtype == "f4x2":
        ties = [(a + b) / 2 for a, b in zip(F4_SIZES, F4_SIZES[1:])]
        y = torch.bucketize(y.abs(), y.new_tensor(ties)) + 8 * y.signbit()
    else:
        y = y.clamp(*RANGES[dtype])
    y = y.reshape(x.shape)
    if not dtype.endswith("x2"):
        return y.to(TORCH_DTYPES[dtype])
    nibbles = y.int() & 15
    return (nibbles[..., ::2] | nibbles[..., 1::2] << 4).to(torch.uint8)


def scaled(codes: Any, scale: Any, zero_point: Any = None) -> Any:
    """The values of codes that are not packed, in f32."""
    y = _in_groups(codes, scale)
    if zero_point is not None:
        y = y - _in_groups(zero_point, scale)
    return (y * _in_groups(scale, scale)).reshape(codes.shape)


def dequantize(x: Any, scale: Any, zero_point: Any = None, *, codes: str, dtype: str) -> Any:
    if codes.endswith("x2"):
        x = torch.stack([x & 15, x >> 4], -1).flatten(-2).int()
    if codes == "i4x2":
        x = (x ^ 8) - 8
    elif codes == "f4x2":
        x = torch.tensor([*F4_SIZES, *(-size for size in F4_SIZES)], device=x.device)[x]
    return scaled(x, scale, zero_point).to(TORCH_DTYPES[dtype])
