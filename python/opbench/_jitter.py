"""Runs a function in f64, with the random errors from which its bound is derived."""

from __future__ import annotations

import math
import random
from typing import Any

import torch
from torch.utils._pytree import tree_map

from opbench import _steps
from opbench._problem import Problem
from opbench._wide import Wide, is_floating


def _gelu(x: Any, approximate: str = "none") -> Any:
    if approximate == "tanh":
        return 0.5 * x * (1 + torch.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
    return 0.5 * x * (1 + torch.erf(x * math.sqrt(0.5)))


def _gelu_backward(grad: Any, x: Any, approximate: str = "none") -> Any:
    if approximate == "tanh":
        scale = math.sqrt(2 / math.pi)
        t = torch.tanh(scale * (x + 0.044715 * x**3))
        return grad * 0.5 * (1 + t + x * (1 - t * t) * scale * (1 + 0.134145 * x**2))
    density = torch.exp(-0.5 * x**2) / math.sqrt(2 * math.pi)
    return grad * (0.5 * (1 + torch.erf(x * math.sqrt(0.5))) + x * density)


def _log_softmax(x: Any, dim: int, _: bool) -> Any:
    shifted = x - x.amax(dim, keepdim=True) if x.numel() else x
    return shifted - shifted.exp().sum(dim, keepdim=True).log()


#: The usual formulas of these cancel inside, where moving their operands cannot show it.
FORMULAS: dict[str, Any] = {
    "gelu": _gelu,
    "gelu_backward": _gelu_backward,
    "_log_softmax": _log_softmax,
}
#: Each with the position of its weight.
NORMS = {"native_layer_norm": 2, "native_group_norm": 1, "native_batch_norm": 1}


class Jittered(Wide):
    """Monte Carlo arithmetic: each step's operands move by a few times what rounding could do."""

    #: In units of the dtype's epsilon. A library's f32 function may be off by several ulp, while
    #: a 16-bit value is only rounded, by half of one at most.
    COMPUTED = 4
    STORED = 1.25
    #: No order of adding is excused a larger share than this.
    MOST_DRIFT = 2.0**-8

    def __init__(self, problem: Problem, dtypes: list[Any]) -> None:
        super().__init__(problem)
        self._random = random.Random(problem.seed)
        self._generator = torch.Generator().manual_seed(problem.seed)
        self._biased = problem.arbitrary_values
        self._by_value = problem.arbitrary_values and problem.seed % 2 == 1
        is_wide = bool(dtypes) and all(dtype == torch.float64 for dtype in dtypes)
        self._epsilon = torch.finfo(torch.float64 if is_wide else torch.float32).eps
        self._stored = 0.0
        self._least = 0.0
        for dtype in dtypes:
            self.narrow_to(dtype)

    def narrow_to(self, dtype: Any) -> None:
        if dtype.itemsize == 2:
            self._stored = max(self._stored, self.STORED * torch.finfo(dtype).eps)
            self._least = max(self._least, torch.finfo(dtype).tiny)

    def _noise(self, x: Any) -> Any:
        """Uniform in [-1, 1). Equal values are rounded alike, so at times they move alike."""
        if self._by_value:
            bits = x.contiguous().view(-1).view(torch.int64).view(x.shape)
            return (bits * (self._random.getrandbits(63) | 1)).double() * 2.0**-63
        return torch.empty(x.shape).uniform_(-1, 1, generator=self._generator).double()

    def _operand(self, x: Any, computed: float) -> Any:
        if not is_floating(x):
            return x
        if not self._stored:
            return x.addcmul(x.nan_to_num(0, 0, 0), self._noise(x), value=computed)
        size = x.abs()
        # A denormal number has fewer digits, and ±1 is stored exactly.
        stored = (self._least / size).nan_to_num_(1, 1).clamp_(1, 1024) * self._stored
        reach = stored * (size != 1) + computed
        return x * (1 + reach * self._noise(x))

    def _threshold(self, value: Any) -> Any:
        """A kernel may round a number such as 0.1 to the dtype before it compares, or may not."""
        if not isinstance(value, float) or (math.frexp(value)[0] * 256).is_integer():
            return value
        return value * (1 + (self._stored + self._epsilon) * self._random.uniform(-1, 1))

    def _may_tie(self, logits: Any, dim: int, computed: float) -> Any:
        """Rounding can make large logits equal, which jitter never does: it is left out."""
        peak = logits.amax(dim, keepdim=True)
        margin = 4 * (self._stored + computed) * peak.abs()
        return (margin > 1) & ((logits >= peak - margin).sum(dim, keepdim=True) > 1)

    def _shift_mean(self, name: str, args: tuple[Any, ...], results: Any, reach: float) -> None:
        """An error in a norm's mean moves a whole group one way, as jitter of inputs does not."""
        if name not in NORMS or not all(x.numel() for x in results):
            return
        output, mean, inverse_deviation = results
        shift = (1 + mean.abs() * inverse_deviation) * reach * self._noise(mean)
        weight = args[NORMS[name]]
        if name == "native_group_norm":
            shift = shift.repeat_interleave(output.shape[1] // shift.shape[1], 1)
        if weight is not None:
            shift = shift * weight
        if name != "native_layer_norm":
            shift = shift.reshape(*shift.shape, *[1] * (output.dim() - 2))
        output.add_(shift)

    def compute(self, step: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if _steps.name_of(step) in _steps.COMPARISONS:
            args = tuple(map(self._threshold, args))
        if _steps.is_exact(step):
            return step(*args, **kwargs)
        mutable = step._schema.is_mutable
        if not mutable and (formula := FORMULAS.get(_steps.name_of(step))):
            with self:
                return formula(*args, **kwargs)
        is_plain = mutable or _steps.is_pointwise(step) or _steps.product_terms(step, args)
        terms = _steps.longest_sum(step, args, () if is_plain else step(*args, **kwargs))
        # Roundings cancel like a random walk, unless the values make them fall one way.
        drift = max(math.sqrt(terms), terms / 4 if self._biased else 0) if terms > 1 else 0
        if self._biased and _steps.is_exact_sum(step, args):
            drift = 0  # So that the checker's probes can see one dropped term.
        computed = min((self.COMPUTED + drift) * self._epsilon, self.MOST_DRIFT)
        moved = list(tree_map(lambda x: self._operand(x, computed), args))
        if _steps.name_of(step) in _steps.SORTS and is_floating(moved[0]):
            # Ties may come in any order, and zeros too.
            apart = torch.empty(moved[0].shape).uniform_(-1, 1, generator=self._generator)
            moved[0] = moved[0] + apart * 2.0**-1000
        if mutable:
            moved[0] = args[0].copy_(moved[0]) if is_floating(args[0]) else args[0]
        results = step(*moved, **kwargs)
        if terms > 1:
            for x in filter(is_floating, _steps.tensors_in(results)):
                x.mul_(self._noise(x).mul_(computed).add_(1))
            self._shift_mean(_steps.name_of(step), args, results, computed)
        if _steps.name_of(step) in ("_softmax", "_safe_softmax") and results.numel():
            results.masked_fill_(self._may_tie(args[0], args[1], computed), math.nan)
        return results
