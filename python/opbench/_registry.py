"""The decorators, and what they collect."""

from __future__ import annotations

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, Literal, TypeVar, Union

from opbench._calls import prepare_function
from opbench._problem import Problem, Setup

F = TypeVar("F", bound=Callable[..., Any])
Arrays = Literal["torch", "numpy", "dlpack"]
Value = Union[bool, int, float, str, Sequence[int], None]

FLOATS = ("f16", "bf16", "f32", "f64")


@dataclass
class Kernel:
    op: str
    device: str
    dtypes: Sequence[str]
    backward: bool
    arrays: Arrays
    prepare: Callable[[Problem], Setup]
    strided: bool = False
    synchronises: bool = False


@dataclass
class Op:
    function: Callable[..., Any]
    summary: str
    inputs: str
    axes: str
    dtypes: Sequence[str]
    attributes: dict[str, Value]
    backward: bool


@dataclass
class Registry:
    kernels: list[Kernel] = field(default_factory=list)
    ops: dict[str, Op] = field(default_factory=dict)
    knobs: dict[str, Value] = field(default_factory=dict)
    #: One of opbench's own back ends, which sees to its compile pass itself.
    built_in: bool = False
    #: Why it cannot run here, if it cannot.
    unavailable: str = ""
    version: str = ""


#: The last is that of the file being loaded. The first takes what an ordinary import registers.
registries = [Registry()]


def _words(words: str | Sequence[object]) -> list[str]:
    return [words] if isinstance(words, str) else [str(word) for word in words]


def _value(name: str, value: Any) -> Value:
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, (list, tuple)) and all(isinstance(item, int) for item in value):
        return tuple(value)
    raise TypeError(f"the default of '{name}' must be a bool, number, str, tuple of int or None")


def kernel(
    op: str,
    *,
    device: str = "cpu",
    dtypes: str | Sequence[object] = ("f32",),
    arrays: Arrays = "torch",
    backward: bool = False,
    knobs: Mapping[str, Value] | None = None,
    prepared: bool = False,
    strided: bool = False,
    synchronises: bool = False,
) -> Callable[[F], F]:
    """Registers a function as a kernel for `op`, and leaves it as it is.

    It gets the inputs by position, and by name whichever it declares of the op's attributes, its
    `knobs`, `out`, `grad`, `threads`, `seed` and `stream`. It returns its outputs, or fills `out`.
    If it is `prepared`, it runs untimed, and returns the function of no arguments that is timed.
    Unless it is `strided`, it gets contiguous arrays only.
    """
    if not isinstance(op, str):
        raise TypeError('name the op, as in @opbench.kernel("relu")')
    if arrays not in ("torch", "numpy", "dlpack"):
        raise ValueError(f'arrays is {arrays!r}, and must be "torch", "numpy" or "dlpack"')
    if arrays == "numpy" and device.lower() != "cpu":
        raise ValueError('NumPy arrays are on the CPU; use arrays="torch" or "dlpack"')
    registry = registries[-1]
    for name, default in (knobs or {}).items():
        value = _value(name, default)
        if registry.knobs.setdefault(name, value) != value:
            raise ValueError(
                f"the knob '{name}' has two defaults; a file's kernels share its knobs"
            )

    def register(function: F) -> F:
        def prepare(problem: Problem) -> Setup:
            return prepare_function(function, problem, prepared=prepared)

        registry.kernels.append(
            Kernel(op, device, _words(dtypes), backward, arrays, prepare, strided, synchronises)
        )
        return function

    return register


def op(
    *,
    inputs: str | Sequence[object] = "[[M, N]]",
    axes: Mapping[str, object] | None = None,
    name: str | None = None,
    dtypes: str | Sequence[object] = FLOATS,
    backward: bool = True,
) -> Callable[[F], F]:
    """Defines a new op, whose meaning is the decorated PyTorch function.

    `inputs` is as in a spec, and `axes` gives its default sizes. The function's parameters that
    have a default, other than optional inputs, are the op's attributes.
    """
    if axes is None:
        axes = {"M": 512, "N": 512} if inputs == "[[M, N]]" else {}
    registry = registries[-1]

    def define(function: F) -> F:
        attributes = {}
        for parameter in inspect.signature(function).parameters.values():
            if parameter.kind is parameter.KEYWORD_ONLY or not (
                parameter.default is None or parameter.default is parameter.empty
            ):
                attributes[parameter.name] = _value(parameter.name, parameter.default)
        word = (name or function.__name__).lower()
        if word in registry.ops:
            raise ValueError(f"the op '{word}' is defined twice; rename one")
        registry.ops[word] = Op(
            function,
            (function.__doc__ or "").strip().split("\n")[0],
            inputs if isinstance(inputs, str) else json.dumps(inputs),
            json.dumps(axes),
            _words(dtypes),
            attributes,
            backward,
        )
        return function

    return define


def serve_every_op(
    prepare: Callable[[Problem], Setup], unavailable: str = "", version: str = ""
) -> None:
    """Makes the file being loaded a built-in back end on PyTorch, which declines what it lacks."""
    registry = registries[-1]
    registry.built_in = True
    registry.unavailable = unavailable
    registry.version = version
    for device in ("cpu", "cuda"):
        every = (*FLOATS, "f8e4m3", "f8e5m2", "i8", "u8", "i32", "i64", "bool")
        registry.kernels.append(Kernel("*", device, every, False, "torch", prepare, True))
        registry.kernels.append(Kernel("*", device, FLOATS, True, "torch", prepare, True))
