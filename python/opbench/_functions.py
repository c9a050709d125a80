"""A PyTorch function of an op's inputs as a kernel: forward, and backward by autograd."""

from __future__ import annotations

from typing import Any, Callable

import torch

from opbench._errors import Misuse, Unsupported
from opbench._problem import Problem, Setup, TimedCall


def flat_results(returned: object) -> list[Any]:
    if isinstance(returned, (tuple, list)):
        return [tensor for item in returned for tensor in flat_results(item)]
    if not isinstance(returned, torch.Tensor):
        raise Misuse(f"the op's function must return tensors, not {type(returned).__name__}")
    return [returned]


def record(function: Callable[..., Any], problem: Problem, inputs: list[Any]) -> Callable[[], Any]:
    """Runs the forward pass, and returns a function that gives the gradients that are wanted."""
    leaves = [x.requires_grad_() for info, x in zip(problem.inputs, inputs) if not info.no_grad]
    with torch.enable_grad():
        results = flat_results(function(*problem.arguments(inputs)))
    floating = [result for result in results if result.is_floating_point()]
    if len(floating) != len(problem.upstream(inputs)):
        raise Unsupported("opbench does not know the op's outputs, so it has no upstream gradients")
    pairs = [pair for pair in zip(floating, problem.upstream(inputs)) if pair[0].requires_grad]
    if not pairs:
        raise Unsupported("PyTorch has no gradient for this case")
    roots, upstream = zip(*pairs)
    return lambda: torch.autograd.grad(
        roots, leaves, upstream, retain_graph=True, materialize_grads=True
    )


def _is_view(result: Any, inputs: list[Any]) -> bool:
    memory = result.untyped_storage().data_ptr() if not result._is_zerotensor() else 0
    return (
        not memory
        or any(size > 1 and not step for size, step in zip(result.shape, result.stride()))
        or any(memory == x.untyped_storage().data_ptr() for x in inputs)
    )


def _materialised(call: TimedCall, views: list[bool]) -> TimedCall:
    """Every kernel must write its results, so the timed call copies those that are views."""
    if not any(views):
        return call

    def copying() -> list[Any]:
        results = flat_results(call.function(*call.arguments))
        return [
            torch.empty(x.shape, dtype=x.dtype, device=x.device).copy_(x) if view else x
            for x, view in zip(results, views)
        ]

    return TimedCall(copying)


def serve_function(function: Callable[..., Any], problem: Problem) -> Setup:
    """The function must leave its inputs alone."""
    views: list[bool] = []

    def setup(inputs: list[Any], _: list[Any]) -> TimedCall:
        if problem.backward:
            call = TimedCall(record(function, problem, inputs))
        else:
            call = TimedCall(function, tuple(problem.arguments(inputs)))
        if not views:
            views.extend(_is_view(x, inputs) for x in flat_results(call.function(*call.arguments)))
        return _materialised(call, views)

    return setup
