"""Runs an op's function in the ways that foreign.h describes. The engine derives the bound."""

from __future__ import annotations

import contextlib
import math
import random
from collections.abc import Iterator
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_map

from opbench import _steps
from opbench._arrays import DTYPES, torch_dtype
from opbench._errors import Misuse, Unsupported, headline
from opbench._functions import flat_results, record
from opbench._problem import Problem

AS_GIVEN, WIDE, JITTERED, TRACED = range(4)

#: How PyTorch refuses shapes, dtypes and values. Any other exception is a fault in the function.
REFUSALS = (RuntimeError, ValueError, IndexError, AssertionError, ZeroDivisionError)

NAMES = {getattr(torch, name): dtype for dtype, (name, _) in DTYPES.items()}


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


def _is_floating(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _widened_tensor(value: Any) -> Any:
    return value.double() if _is_floating(value) else value


def _widened(value: Any) -> Any:
    if isinstance(value, torch.dtype) and value.is_floating_point:
        return torch.float64
    return _widened_tensor(value)


class WideConstants(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Some functions compare their operands' dtypes before `Wide` sees them."""

    def __torch_function__(self, call: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        name = getattr(call, "__name__", "")
        if not name.endswith("_") and "out" not in kwargs:
            args, kwargs = tree_map(_widened_tensor, (args, kwargs))
        return call(*args, **kwargs)


class Wide(_steps.Mode):
    """Computes in f64, whatever the function's constants and casts, but for casts below f32."""

    def __init__(self, problem: Problem) -> None:
        super().__init__()
        own = torch_dtype(problem.dtype)
        wide = torch.finfo(torch.float64)
        ends = torch.finfo(own) if own.is_floating_point else wide
        # What `finfo(x.dtype)` gives in the case's own dtype.
        self._limits = {wide.max: ends.max, wide.min: ends.min, wide.tiny: ends.tiny}

    def _adapted(self, value: Any) -> Any:
        return self._limits.get(value, value) if isinstance(value, float) else _widened(value)

    def __torch_dispatch__(self, step: Any, _: object, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        dtype = kwargs.get("dtype")
        if _steps.name_of(step) == "_to_copy" and dtype and dtype.is_floating_point:
            if dtype.itemsize < 4:
                self.narrow_to(dtype)
                return step(*args, **kwargs).double()
        elif step.is_view:
            return step(*args, **kwargs)
        # What is written in place must stay the same tensor.
        kept = 1 if step._schema.is_mutable else 0
        rest, kwargs = tree_map(self._adapted, (tuple(args[kept:]), kwargs))
        return self.compute(step, (*args[:kept], *rest), kwargs)

    def narrow_to(self, dtype: Any) -> None:
        pass

    def compute(self, step: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return step(*args, **kwargs)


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
        if not _is_floating(x):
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
        if _steps.name_of(step) in _steps.SORTS and _is_floating(moved[0]):
            # Ties may come in any order, and zeros too.
            apart = torch.empty(moved[0].shape).uniform_(-1, 1, generator=self._generator)
            moved[0] = moved[0] + apart * 2.0**-1000
        if mutable:
            moved[0] = args[0].copy_(moved[0]) if _is_floating(args[0]) else args[0]
        results = step(*moved, **kwargs)
        if terms > 1:
            for x in filter(_is_floating, _steps.tensors_in(results)):
                x.mul_(self._noise(x).mul_(computed).add_(1))
            self._shift_mean(_steps.name_of(step), args, results, computed)
        if _steps.name_of(step) in ("_softmax", "_safe_softmax") and results.numel():
            results.masked_fill_(self._may_tie(args[0], args[1], computed), math.nan)
        return results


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


@contextlib.contextmanager
def _in_f64(mode: Wide) -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with sdpa_kernel(SDPBackend.MATH), WideConstants(), mode:
            yield
    finally:
        torch.set_default_dtype(before)


def _run(problem: Problem, inputs: list[Any]) -> list[Any]:
    function = problem.definition()
    if problem.backward:
        return list(record(function, problem, inputs)())
    return flat_results(function(*problem.arguments(inputs)))


def _copy(x: Any) -> Any:
    """In the same layout."""
    span = x.untyped_storage().nbytes() // x.element_size()
    return x.as_strided([span], [1]).clone().as_strided(x.shape, x.stride()) if x.numel() else x


def _trace(problem: Problem, inputs: list[Any]) -> tuple[dict[str, Any], list[Any]]:
    copies = [_copy(x) for x in inputs]
    state = torch.get_rng_state()
    with sdpa_kernel(SDPBackend.MATH), Traced(copies) as traced:
        results = _run(problem, copies)
    for i, x in enumerate(copies):
        if x._version > 0:
            raise Misuse(
                f"the op's function changes input {i}; use operators that are not in place"
            )
    is_random = not torch.equal(state, torch.get_rng_state())
    return {**traced.found, "no_reference": "its results are random" if is_random else ""}, results


def evaluate(problem: Problem, inputs: list[Any], precision: int) -> tuple[Any, list[Any]]:
    found: dict[str, Any] = {}
    try:
        if precision == TRACED:
            found, results = _trace(problem, inputs)
        elif precision == AS_GIVEN:
            results = _run(problem, inputs)
        else:
            dtypes = [x.dtype for x in inputs if x.is_floating_point()]
            wide = [_widened(x).contiguous() for x in inputs]
            with _in_f64(Wide(problem) if precision == WIDE else Jittered(problem, dtypes)):
                results = _run(problem, wide)
    except REFUSALS as error:
        raise Unsupported(f"the op's function refuses it: {headline(error)}") from None
    for x in results:
        if x.dtype not in NAMES or x.layout != torch.strided:
            raise Unsupported(
                f"the op's function gives {x.layout} of {x.dtype}, which opbench lacks"
            )
    results = [torch.empty(x.shape, dtype=x.dtype).copy_(x.detach()) for x in results]
    found["results"] = [
        {"dtype": NAMES[x.dtype], "shape": list(x.shape), "data": x.data_ptr()} for x in results
    ]
    return found, results
