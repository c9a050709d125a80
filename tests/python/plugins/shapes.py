"""Honest kernels for ops whose inputs or results are not one plain tensor."""

from typing import Any

import torch

import opbench

opbench.kernel("exp_")(lambda x: x.exp_())
opbench.kernel("cat")(lambda tensors, *, dim: torch.cat(tensors, dim))
opbench.kernel("sort")(lambda x, **attributes: x.sort(**attributes))
opbench.kernel("linear")(lambda x, w, b=None: torch.nn.functional.linear(x, w, b))
opbench.kernel("mul", backward=True)(lambda a, b, grad: (grad * b, grad * a))


@opbench.kernel("sub", backward=True)
def sub(a: Any, b: Any, *, grad: Any, out: Any) -> None:
    for gradient, sign in zip(out, (1, -1)):
        if gradient is not None:
            torch.mul(grad, sign, out=gradient)
