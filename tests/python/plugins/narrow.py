"""Kernels and an op on the narrow dtypes."""

from typing import Any

import ml_dtypes
import torch

import opbench


@opbench.op(inputs="[[M, N], {shape: [M, N/2], dtype: i4x2}]", axes={"M": 6, "N": 8})
def add_nibbles(x: Any, pairs: Any) -> Any:
    nibbles = torch.stack([pairs & 15, pairs >> 4], -1).flatten(-2)
    return x + ((nibbles.to(torch.int8) ^ 8) - 8)


@opbench.kernel("add_nibbles", dtypes=["f32"])
def swapped(x: Any, pairs: Any, *, input_dtypes: tuple[str, ...]) -> Any:
    assert input_dtypes == ("f32", "i4x2")
    nibbles = torch.stack([pairs >> 4, pairs & 15], -1).flatten(-2)
    return x + ((nibbles.to(torch.int8) ^ 8) - 8)


@opbench.op(inputs="[[M, N]]", axes={"M": 6, "N": 8}, dtypes=["f8e4m3", torch.float8_e5m2])
def third(x: Any) -> Any:
    return (x.float() / 3).to(x.dtype)


@opbench.kernel("third", dtypes=["f8e4m3"], arrays="numpy")
def third_in_numpy(x: Any) -> Any:
    assert x.dtype == ml_dtypes.float8_e4m3fn
    return (x.astype("float32") / 3).astype(x.dtype)


@opbench.kernel("third", dtypes=["f8e5m2"])
def truncates(x: Any) -> Any:
    upper_bytes = (x.float() / 3).half().view(torch.int16) >> 8
    return upper_bytes.to(torch.int8).view(x.dtype)
