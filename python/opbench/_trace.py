"""Watches a function's steps."""

from __future__ import annotations

from typing import Any

from opbench import _steps


class Traced(_steps.Mode):
    """Notes what the engine wants to know of the function."""

    #: -inf goes through these unchanged, on its way to a softmax.
    PASS_MASKS = ("add", "sub", "mul", "div", "_to_copy", "clone")
    TAKE_MASKS = ("_softmax", "_log_softmax", "_safe_softmax", "logsumexp")

    def __init__(self, inputs: list[Any]) -> None:
        super().__init__()
        self._inputs = inputs
        self._sources = {id(x): (x, {i}) for i, x in enumerate(inputs)}
        self.found: dict[str, Any] = {"flops": 0, "sum_terms": 0, "elementwise": True, "masks": []}

    def __torch_dispatch__(self, step: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:
        results = step(*args, **(kwargs or {}))
        name, found = _steps.name_of(step), self.found
        is_plain = _steps.is_pointwise(step) or name in ("_to_copy", "scalar_tensor")
        found["elementwise"] &= is_plain
        if not _steps.is_exact(step) and (terms := _steps.longest_sum(step, args, results)) > 1:
            found["sum_terms"] = max(found["sum_terms"], terms)
        if terms := _steps.product_terms(step, args):
            transposed = name == "convolution" and args[6]
            each = args[0].numel() * args[1][0].numel() if transposed else terms * results.numel()
            found["flops"] += 2 * each
        operands = [x for x in _steps.tensors_in(args) if id(x) in self._sources]
        sources = {i for x in operands for i in self._sources[id(x)][1]}
        if name in self.PASS_MASKS:
            self._sources[id(results)] = results, sources
        elif name in self.TAKE_MASKS and args[0].dim() > 0:
            dim = (args[1] if isinstance(args[1], int) else args[1][-1]) % args[0].dim()
            found["masks"] += [[i, dim] for i in sources if self._inputs[i].shape == args[0].shape]
        return results
