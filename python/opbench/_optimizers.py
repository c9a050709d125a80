"""One step of an optimiser, in the list operators that a compiled `torch.optim` step is made of."""

from __future__ import annotations

import math
from typing import Any

import torch


def adamw_(
    parameters: Any,
    first: Any,
    second: Any,
    gradients: Any,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    step: int,
    maximize: bool,
) -> None:
    if maximize:
        gradients = torch._foreach_neg(gradients)
    torch._foreach_mul_(parameters, 1 - lr * weight_decay)
    torch._foreach_lerp_(first, gradients, 1 - beta1)
    torch._foreach_mul_(second, beta2)
    torch._foreach_addcmul_(second, gradients, gradients, 1 - beta2)
    sizes = torch._foreach_div(torch._foreach_sqrt(second), math.sqrt(1 - beta2**step))
    torch._foreach_addcdiv_(
        parameters, first, torch._foreach_add(sizes, eps), -lr / (1 - beta1**step)
    )


def sgd_(
    parameters: Any,
    buffers: Any,
    gradients: Any,
    *,
    lr: float,
    momentum: float,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
    maximize: bool,
) -> None:
    moves = torch._foreach_neg(gradients) if maximize else gradients
    if weight_decay != 0:
        moves = torch._foreach_add(moves, parameters, alpha=weight_decay)
    if buffers is not None:
        torch._foreach_mul_(buffers, momentum)
        torch._foreach_add_(buffers, moves, alpha=1 - dampening)
        moves = torch._foreach_add(moves, buffers, alpha=momentum) if nesterov else buffers
    torch._foreach_add_(parameters, moves, alpha=-lr)
