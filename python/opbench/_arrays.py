"""The engine's buffers as PyTorch tensors, NumPy arrays or DLPack, with no copy."""

from __future__ import annotations

import ctypes
import mmap
from dataclasses import dataclass
from typing import Any

from opbench import _native
from opbench._errors import Unsupported
from opbench._problem import Problem, TensorInfo

#: As PyTorch, NumPy and ml_dtypes spell them, with their bytes.
DTYPES = {
    "f16": ("float16", 2),
    "bf16": ("bfloat16", 2),
    "f32": ("float32", 4),
    "f64": ("float64", 8),
    "i8": ("int8", 1),
    "u8": ("uint8", 1),
    "i32": ("int32", 4),
    "i64": ("int64", 8),
    "bool": ("bool", 1),
    "f8e4m3": ("float8_e4m3fn", 1),
    "f8e5m2": ("float8_e5m2", 1),
    "f8e8m0": ("float8_e8m0fnu", 1),
    "i4x2": ("uint8", 1),
    "f4x2": ("uint8", 1),
}


@dataclass
class Stream:
    """The `cudaStream_t` that opbench times, or 0."""

    address: int = 0


stream = Stream()


@dataclass(frozen=True)
class DLPack:
    """A buffer that any library's `from_dlpack` takes."""

    info: TensorInfo
    address: int
    device: tuple[int, int]

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(self, *, max_version: tuple[int, int] | None = None, **_: object) -> object:
        versioned = max_version is not None and max_version[0] >= 1
        return _native.capsule(self.info.raw, self.address, versioned=versioned)


def numpy_dtype(dtype: str) -> Any:
    import numpy

    name = DTYPES[dtype][0]
    if not dtype.startswith(("bf16", "f8")):
        return numpy.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise Unsupported(f"NumPy has no {dtype}; install the package ml_dtypes") from None
    return numpy.dtype(getattr(ml_dtypes, name))


def torch_dtype(dtype: str) -> Any:
    import torch

    return getattr(torch, DTYPES[dtype][0])


def wrap(kind: str, problem: Problem, info: TensorInfo, address: int) -> Any:
    if kind == "numpy":
        import numpy

        size = DTYPES[info.dtype][1]
        memory = (ctypes.c_char * (info.span * size)).from_address(address)
        strides = [stride * size for stride in info.strides]
        return numpy.ndarray(info.shape, numpy_dtype(info.dtype), memoryview(memory), 0, strides)
    buffer = DLPack(info, address, (1, 0) if problem.device == "cpu" else (2, problem.ordinal))
    if kind == "dlpack":
        return buffer
    import torch

    return torch.from_dlpack(buffer.__dlpack__())


def blank_memory(problem: Problem) -> tuple[object, list[int]]:
    """Zeros in place of the case's buffers, before it has any: their owner, and their addresses."""
    infos = problem.inputs + problem.outputs
    if problem.device != "cpu":
        tensors = blank_tensors(problem, infos)
        return tensors, [tensor.data_ptr() for tensor in tensors]
    blocks = [mmap.mmap(-1, 1 + info.span * DTYPES[info.dtype][1]) for info in infos]
    return blocks, [ctypes.addressof(ctypes.c_char.from_buffer(block)) for block in blocks]


def blank_tensors(problem: Problem, infos: list[TensorInfo]) -> list[Any]:
    """PyTorch tensors of those layouts that hold zeros, which are valid even as indices."""
    import torch

    device = "cpu" if problem.device == "cpu" else f"cuda:{problem.ordinal}"
    tensors = []
    for info in infos:
        dtype = torch_dtype(info.dtype)
        tensor = torch.empty_strided(info.shape, info.strides, dtype=dtype, device=device)
        tensor.as_strided([info.span], [1]).zero_()
        tensors.append(tensor)
    return tensors
