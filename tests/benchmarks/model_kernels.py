"""Kernels that models.py both predicts for and patches into a model. The knob `use` picks one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch.nn import functional as F

import opbench

LINEAR = F.linear
MAX_POOL = F.max_pool2d


def widened(x: Any, weight: Any, bias: Any = None) -> Any:
    return LINEAR(x.float(), weight.float(), bias).to(x.dtype)


def twice(x: Any, weight: Any, bias: Any = None) -> Any:
    LINEAR(x, weight, bias)
    return LINEAR(x, weight, bias)


def onednn(x: Any, weight: Any, bias: Any = None) -> Any:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def in_f64(x: Any, weight: Any, bias: Any) -> Any:
    return LINEAR(x.double(), weight.double(), bias.double()).float()


def unfolded(x: Any, weight: Any, bias: Any, stride: Any, padding: Any, *_: Any) -> Any:
    patches = F.unfold(x, weight.shape[2:], 1, padding, stride)
    side = round(patches.shape[-1] ** 0.5)
    return (weight.flatten(1) @ patches).unflatten(-1, (side, side))


def channels_last(x: Any, *window: Any, **_: Any) -> Any:
    return MAX_POOL(x.contiguous(memory_format=torch.channels_last), *window).contiguous()


#: By the function of `torch.nn.functional` that they replace.
KERNELS: dict[str, dict[str, Callable[..., Any]]] = {
    "linear": {"widened": widened, "twice": twice, "onednn": onednn, "in_f64": in_f64},
    "conv2d": {"unfolded": unfolded},
    "max_pool2d": {"channels_last": channels_last},
}


def bound(op: str, use: str, *arguments: Any) -> Callable[[], Any]:
    if use not in KERNELS[op]:
        raise opbench.Unsupported(f"{use} serves another op")
    return partial(KERNELS[op][use], *arguments)


serves = partial(
    opbench.kernel, dtypes=["f32", "bf16"], strided=True, prepared=True, knobs={"use": ""}
)


@serves("linear")
def linear(x: Any, weight: Any, bias: Any = None, *, use: str) -> Any:
    return bound("linear", use, x, weight, bias)


@serves("conv2d")
def conv2d(x: Any, weight: Any, *, stride: Any, padding: Any, use: str) -> Any:
    return bound("conv2d", use, x, weight, None, stride[0], padding[0])


@serves("max_pool2d")
def max_pool2d(x: Any, *, kernel_size: Any, stride: Any, padding: Any, use: str) -> Any:
    return bound("max_pool2d", use, x, kernel_size, stride, padding)
