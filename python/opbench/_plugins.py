"""Loads a plugin's file, and says what it offers."""

from __future__ import annotations

import importlib.machinery
import os
import platform
import sys
import types
from pathlib import Path
from typing import Any

from opbench._errors import Misuse
from opbench._libraries import same_random_numbers
from opbench._registry import Registry, registries

#: Their versions go in the result, if the plugin has imported them.
LIBRARIES = ("torch", "triton", "numpy", "scipy", "numba", "jax", "cupy")

_loaded: dict[Path, Registry] = {}
_own_modules: set[str] = set()


def _execute(path: Path) -> None:
    """From its source: cached bytecode could miss an edit that was made within the second."""
    folder = str(path.parent)
    taken = path.stem in sys.modules or importlib.machinery.PathFinder.find_spec(
        path.stem, [entry for entry in sys.path if entry != folder]
    )
    if folder not in sys.path:
        # A plugin named triton.py must still be able to import Triton.
        sys.path.insert(len(sys.path) if taken else 0, folder)
    name = f"opbench_plugin_{path.stem}" if taken or not path.stem.isidentifier() else path.stem
    module = sys.modules[name] = types.ModuleType(name.replace(".", "_"))
    sys.modules[module.__name__] = module
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), module.__dict__)


def load(file: str, *, afresh: bool = False) -> Registry:
    """`afresh` makes new functions of it and its neighbours, for which nothing is yet compiled."""
    path = Path(file).absolute()
    if afresh:
        while _own_modules:
            sys.modules.pop(_own_modules.pop(), None)
    elif path in _loaded:
        return _loaded[path]
    before = set(sys.modules)
    registries.append(Registry())
    try:
        with same_random_numbers():
            _execute(path)
    finally:
        registry = registries.pop()
    for name in set(sys.modules) - before:
        source = str(vars(sys.modules[name]).get("__file__")) if sys.modules[name] else ""
        is_near = source.startswith(f"{path.parent}/") and "-packages/" not in source
        if is_near and source.endswith(".py") and not source.startswith(sys.base_prefix + "/lib"):
            _own_modules.add(name)
    if not registry.kernels and not registry.ops:
        raise Misuse("is not an opbench plugin: it needs @opbench.kernel or @opbench.op")
    _loaded.setdefault(path, registry)
    return registry


def import_arrays(registry: Registry) -> None:
    """Now, so that a missing package is told once, and its cost counts as the worker's start."""
    wanted = {kernel.arrays for kernel in registry.kernels if not registry.built_in}
    for package in sorted((wanted | ({"torch"} if registry.ops else set())) - {"dlpack"}):
        importlib.import_module(package)


def manifest(file: str, registry: Registry) -> dict[str, Any]:
    interpreted = "triton" in sys.modules and os.environ.get("TRITON_INTERPRET", "").lower() in (
        "1",
        "true",
        "on",
        "yes",
        "y",
    )
    details = {"python": platform.python_version(), "interpreter": sys.executable}
    for name in LIBRARIES:
        if name in sys.modules:
            details[name] = str(getattr(sys.modules[name], "__version__", ""))
    return {
        "name": Path(file).stem,
        "version": registry.version,
        "unavailable": registry.unavailable,
        "untimed": interpreted and not registry.built_in,
        "details": details,
        "knobs": registry.knobs,
        "kernels": [
            {
                "op": kernel.op,
                "device": "cpu" if interpreted and not registry.built_in else kernel.device,
                "dtypes": kernel.dtypes,
                "backward": kernel.backward,
                "strided": kernel.strided,
                "synchronises": kernel.synchronises,
            }
            for kernel in registry.kernels
        ],
        "ops": [
            {
                "name": name,
                "summary": op.summary,
                "inputs": op.inputs,
                "axes": op.axes,
                "dtypes": op.dtypes,
                "attributes": op.attributes,
                "backward": op.backward,
            }
            for name, op in registry.ops.items()
        ],
    }
