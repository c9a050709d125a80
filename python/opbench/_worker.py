"""What the engine's worker calls. engine/python/bridge.cpp is the other side."""

from __future__ import annotations

import functools
import gc
import json
import os
import sys
from typing import Any, Callable

from opbench import _imports, _native, _plugins, _results
from opbench._arrays import blank_memory, stream, wrap
from opbench._errors import explain
from opbench._libraries import configure, use_stream, without_caches
from opbench._problem import Problem, Setup, TensorInfo, TimedCall
from opbench._registry import Registry


def _spelt(value: Any) -> Any:
    """JSON has no infinity, so real numbers cross as text."""
    if isinstance(value, dict):
        return {key: _spelt(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_spelt(item) for item in value]
    return {"": repr(value)} if isinstance(value, float) else value


def _encode(value: Any) -> bytes:
    return json.dumps(_spelt(value), ensure_ascii=False).encode(errors="replace")


def _problem(text: bytes) -> Problem:
    fields = json.loads(text, object_hook=lambda item: float(item[""]) if "" in item else item)
    for key in ("inputs", "outputs"):
        fields[key] = [TensorInfo(**info) for info in fields[key]]
    for key in ("attributes", "knobs"):
        fields[key] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields[key].items()}

    def definition() -> Callable[..., Any]:
        function = _plugins.load(problem.defined_in).ops[problem.op].function
        if not problem.attributes:
            return function
        return functools.partial(function, **problem.attributes)

    problem = Problem(**fields, definition=definition, end_phase=_native.end_phase)
    return problem


class Prepared:
    """A kernel, prepared for one case."""

    def __init__(self, file: str, registry: Registry, index: int, problem: Problem) -> None:
        self._problem = problem
        self._arrays = registry.kernels[index].arrays
        configure(problem, uses_torch=self._arrays == "torch")
        if problem.compiles and not registry.built_in:
            self._setup = self._compile(file, index)
        else:
            self._setup = registry.kernels[index].prepare(problem)

    def note(self) -> bytes:
        return self._problem.noted.encode()

    def _compile(self, file: str, index: int) -> Setup:
        """Python compiles as it imports, or in the first call, so the compile pass times both."""
        problem = self._problem
        with without_caches():
            setup = _plugins.load(file, afresh=True).kernels[index].prepare(problem)
            problem.end_phase("import")
            memory, addresses = blank_memory(problem)
            timed = self._bind(setup, addresses)
            timed.function(*timed.arguments, **timed.keywords)
            problem.end_phase("first call")
        del timed, memory
        return setup

    def _bind(self, setup: Setup, addresses: list[int]) -> TimedCall:
        problem = self._problem
        infos = problem.inputs + problem.outputs
        arrays = [wrap(self._arrays, problem, *pair) for pair in zip(infos, addresses)]
        return setup(arrays[: len(problem.inputs)], arrays[len(problem.inputs) :])

    def setup(self, stream_address: int, text: bytes) -> tuple[object, ...]:
        """The timed function, its arguments and keywords, and what collects its results."""
        if stream_address != stream.address:
            stream.address = stream_address
            use_stream(self._problem)
        addresses = json.loads(text)
        timed = self._bind(self._setup, addresses)
        collect = functools.partial(_results.collect, self._arrays, self._problem, addresses)
        return timed.function, timed.arguments, timed.keywords, collect if timed.returns else _skip


def _skip(_: object) -> None:
    pass


class Bridge:
    def __init__(self, file: str) -> None:
        self._file = file
        self._error: BaseException | None = None
        gc.disable()  # Importing PyTorch makes no garbage, and looking for it takes long.
        # Before the engine's library: PyTorch may need a newer C++ library than the system's.
        try:
            self._registry = _plugins.load(file)
            _plugins.import_arrays(self._registry)
        except (Exception, SystemExit) as error:
            self._error = error
        gc.freeze()  # Or a collection in a timed call would go through all that was imported.
        gc.enable()

    def manifest(self) -> bytes:
        if self._error is not None:
            raise self._error
        return _encode(_plugins.manifest(self._file, self._registry))

    def prepare(self, index: int, problem: bytes) -> Prepared:
        return Prepared(self._file, self._registry, index, _problem(problem))

    def evaluate(self, text: bytes, precision: int) -> tuple[bytes, object]:
        """A description of the results, and what keeps their memory."""
        from opbench._reference import evaluate

        problem = _problem(text)
        configure(problem, uses_torch=True)
        inputs = [wrap("torch", problem, info, info.data) for info in problem.inputs]
        description, results = evaluate(problem, inputs, precision)
        return _encode(description), results

    @staticmethod
    def sources() -> bytes:
        return os.fsencode("\n".join(_imports.newly_imported()))

    @staticmethod
    def explain(error: BaseException) -> bytes:
        return _encode(explain(error))


def serve(file: str, module_folder: str) -> None:
    for channel in (3, 4):  # As in protocol.hpp. What the plugin starts must not hold them.
        os.set_inheritable(channel, False)
    sys.argv = [file]
    _imports.relocate_imports()
    _imports.watch_reads(file)
    _native.serve(module_folder, Bridge(file))
