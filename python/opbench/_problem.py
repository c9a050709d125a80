"""One case, as the engine describes it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Callable, TypeVar

T = TypeVar("T")

#: Takes one set of input and output arrays, untimed, and returns the call that is timed.
Setup = Callable[[list[Any], list[Any]], "TimedCall"]


@dataclass
class TimedCall:
    function: Callable[..., object]
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] = field(default_factory=dict)
    #: Its results are what it returns. Otherwise it writes them to the outputs.
    returns: bool = True


@dataclass(frozen=True)
class TensorInfo:
    """`opbench_tensor` in abi.h explains the fields."""

    dtype: str
    shape: list[int]
    strides: list[int]
    argument: int
    absent: bool
    constant: bool
    no_grad: bool
    in_list: bool
    gradient: bool
    #: The address of the engine's own description.
    raw: int
    #: Only for an evaluation: a kernel gets its addresses later.
    data: int

    @property
    def span(self) -> int:
        """In elements, from the first to just past the last."""
        if 0 in self.shape:
            return 0
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides))


@dataclass
class Problem:
    op: str
    dtype: str
    device: str
    ordinal: int
    backward: bool
    #: In the compile pass, each preparation must start from nothing.
    compiles: bool
    threads: int
    seed: int
    arbitrary_values: bool
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]
    attributes: dict[str, Any]
    knobs: dict[str, Any]
    #: The file that defines the op, if that is a Python one.
    defined_in: str
    #: Gives that op's function, with its attributes bound.
    definition: Callable[[], Callable[..., Any]]
    #: The time since the last such call, or since the preparation began, was this phase's.
    end_phase: Callable[[str], None]
    noted: str = ""

    def note(self, text: str) -> None:
        """Records the algorithm chosen in the result."""
        self.noted = text

    def arguments(self, inputs: Sequence[T]) -> list[T | list[T] | None]:
        """The forward inputs as a spec lists them: each an array, a list of arrays or None."""
        arguments: list[Any] = []
        for info, array in zip(self.inputs, inputs):
            if info.gradient:
                break
            while len(arguments) <= info.argument:
                arguments.append([])
            if info.in_list:
                arguments[info.argument].append(array)
            else:
                arguments[info.argument] = None if info.absent else array
        return arguments

    def upstream(self, inputs: Sequence[T]) -> list[T]:
        """In the backward pass: the gradient of each floating output of the forward pass."""
        return [array for info, array in zip(self.inputs, inputs) if info.gradient]
