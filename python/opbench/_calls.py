"""Fits a case to the parameters of a user's kernel."""

from __future__ import annotations

import inspect
from typing import Any, Callable

from opbench._arrays import stream
from opbench._errors import Misuse
from opbench._problem import Problem, Setup, TimedCall


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # A built-in function, such as torch.relu, may have no signature.
        return []


def _one_or_all(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def _out(problem: Problem, outputs: list[Any]) -> Any:
    """In the backward pass it has a place for each input, which is None if it takes no gradient."""
    if not problem.backward:
        return _one_or_all(outputs)
    wanted = {info.argument: array for info, array in zip(problem.outputs, outputs)}
    count = sum(not info.gradient for info in problem.inputs)
    return _one_or_all([wanted.get(i) for i in range(count)])


def prepare_function(function: Callable[..., Any], problem: Problem, *, prepared: bool) -> Setup:
    parameters = _parameters(function)
    positions = len(problem.arguments(problem.inputs))
    by_name = [
        parameter
        for i, parameter in enumerate(parameters)
        if parameter.kind is parameter.KEYWORD_ONLY
        or (parameter.kind is parameter.POSITIONAL_OR_KEYWORD and i >= positions)
    ]
    names = {parameter.name for parameter in by_name}
    stated = {**problem.attributes, **problem.knobs}
    dtypes = tuple(info.dtype for info in problem.inputs)
    offered: dict[str, Any] = {"threads": problem.threads, "seed": problem.seed, "stream": 0}
    offered |= {"input_dtypes": dtypes, **stated}
    for parameter in by_name:
        is_known = parameter.name in (*offered, "out", "grad")
        is_required = parameter.default is parameter.empty
        if parameter.kind is parameter.KEYWORD_ONLY and is_required and not is_known:
            raise Misuse(
                f"nothing gives the kernel's parameter '{parameter.name}'; it may take "
                f"{', '.join(sorted([*offered, 'out']))}, or declare it in `knobs`"
            )
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    values = {
        name: value
        for name, value in offered.items()
        if name in names or (takes_any and name in stated)
    }

    def setup(inputs: list[Any], outputs: list[Any]) -> TimedCall:
        arguments = problem.arguments(inputs)
        keywords = dict(values)
        if problem.backward and "grad" in names:
            keywords["grad"] = _one_or_all(problem.upstream(inputs))
        else:
            arguments += problem.upstream(inputs)
        if "stream" in names and "stream" not in stated:
            keywords["stream"] = stream.address
        returns = "out" not in names
        if not returns:
            keywords["out"] = _out(problem, outputs)
        if not prepared:
            return TimedCall(function, tuple(arguments), keywords, returns)
        timed = function(*arguments, **keywords)
        if not callable(timed):
            raise Misuse(
                "a prepared kernel must return the function to time, as in `lambda: x @ w`"
            )
        return TimedCall(timed, returns=returns)

    return setup
