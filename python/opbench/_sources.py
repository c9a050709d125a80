"""A case's op as a plain PyTorch function, and such a function as a kernel."""

from __future__ import annotations

import itertools
import linecache
import sys
from types import ModuleType
from typing import Any

from opbench._counterparts import counterpart, namespace
from opbench._expressions import lines_of
from opbench._functions import serve_function
from opbench._problem import Problem, Setup, TimedCall

_numbers = itertools.count()


def _is_in_place(problem: Problem) -> bool:
    return problem.op.endswith("_") and not problem.defined_in


def source_of(problem: Problem) -> str:
    """Defines a `function` of the problem's `arguments`."""
    parameters, tensors, lines = [], [], []
    for i, item in enumerate(problem.arguments([f"x{i}" for i in range(len(problem.inputs))])):
        parameters.append(item if isinstance(item, str) else f"argument{i}")
        tensors.append(f"[{', '.join(item)}]" if isinstance(item, list) else str(item))
        if isinstance(item, list):
            lines.append(f"{tensors[i]} = {parameters[i]}")
    if problem.defined_in:
        lines = [f"return definition({', '.join(parameters)})"]
    elif problem.op == "fused":
        lines += lines_of(problem)
    else:
        if _is_in_place(problem) and problem.backward:
            tensors[0] += ".clone()"
        attributes = dict(problem.attributes)
        if problem.op == "quantized_linear":
            attributes["codes"] = problem.inputs[1].dtype
        if problem.op == "dequantize":  # A tensor of bytes does not say what its nibbles are.
            attributes |= {"codes": problem.inputs[0].dtype, "dtype": problem.dtype}
        lines += ["return " + counterpart(problem.op, tensors, attributes, problem.dtype)]
    return "\n    ".join([f"def function({', '.join(parameters)}):", *lines])


def function_of(problem: Problem, source: str) -> Any:
    """Each has a code object of its own, which is where dynamo keeps what it has compiled."""
    # PyTorch 2.11 imports a function's module by its name, and shares one frame among all
    # functions whose source it cannot find.
    name = f"opbench_case_{next(_numbers)}"
    scope = vars(sys.modules.setdefault(name, ModuleType(name)))
    scope |= namespace()
    if problem.defined_in:
        scope["definition"] = problem.definition()
    file = f"<{problem.op} in {name}>"
    linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    exec(compile(source, file, "exec"), scope)
    return scope["function"]


def serve(function: Any, problem: Problem) -> Setup:
    if _is_in_place(problem) and not problem.backward:
        return lambda inputs, _: TimedCall(
            function, tuple(problem.arguments(inputs)), returns=False
        )
    return serve_function(function, problem)
