"""PyTorch kernels: one for a built-in op, and a new op with a forward and a backward kernel.

opbench run --op geglu --plugin with_torch.py --backend torch,with_torch --pass forward,backward
"""

import math

import torch

import opbench


@opbench.kernel("softmax", dtypes=["f32", "bf16"], strided=True)
def softmax(x: torch.Tensor, *, dim: int) -> torch.Tensor:
    return torch.softmax(x, dim)


@opbench.op(inputs="[[M, N], [M, N]]", axes={"M": 64, "N": 256})
def geglu(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """A gated GELU."""
    return torch.nn.functional.gelu(a) * b


def normal_cdf(x: torch.Tensor) -> torch.Tensor:
    return (x * math.sqrt(0.5)).erf_().add_(1).mul_(0.5)


@opbench.kernel("geglu")
def geglu_forward(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return normal_cdf(a).mul_(a).mul_(b)


@opbench.kernel("geglu", backward=True)
def geglu_backward(
    a: torch.Tensor, b: torch.Tensor, *, grad: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    cdf = normal_cdf(a)
    density = (-0.5 * a * a).exp_().div_(math.sqrt(2 * math.pi))
    return grad * b * (cdf + a * density), grad * a * cdf
