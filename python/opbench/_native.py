"""The engine's worker, as a library in this process."""

from __future__ import annotations

import ctypes
import os

# A PyDLL keeps the interpreter's lock, so the timed loop need not take it for each call.
_library: list[ctypes.PyDLL] = []


def serve(module_folder: str, bridge: object) -> None:
    """Answers opbench's requests by calling `bridge`, until opbench has gone."""
    library = ctypes.PyDLL(os.path.join(module_folder, "internal", "python-worker.so"))
    library.opbench_capsule.restype = ctypes.py_object
    _library.append(library)
    library.opbench_serve(ctypes.py_object(bridge))


def capsule(tensor: int, data: int, *, versioned: bool) -> object:
    """A DLPack capsule of the `opbench_tensor` at one address, with its data at the other."""
    return _library[0].opbench_capsule(ctypes.c_void_p(tensor), ctypes.c_void_p(data), versioned)


def end_phase(name: str) -> None:
    _library[0].opbench_end_phase(name.encode())
