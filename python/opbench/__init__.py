"""Kernels and ops for opbench. Load a file of them with `opbench run --plugin mine.py`."""

from opbench._errors import Unsupported
from opbench._registry import kernel, op

__all__ = ["Unsupported", "kernel", "op"]
