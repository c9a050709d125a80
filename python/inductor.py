"""The `inductor` back end: torch.compile. `opbench list` loads it, so it imports PyTorch late."""

import contextlib
import ctypes
import importlib.metadata
import shlex
import sys

from opbench._problem import Problem, Setup
from opbench._registry import serve_every_op
from opbench._scratch import confine_caches

OLDEST = (2, 7)


def prepare(problem: Problem) -> Setup:
    confine_caches()
    from opbench._compiled import serve_compiled

    return serve_compiled(problem)


# Conda's PyTorch needs conda's C++ library, and the engine is about to load the system's.
with contextlib.suppress(OSError):
    ctypes.CDLL(f"{sys.base_prefix}/lib/libstdc++.so.6")

try:
    version = importlib.metadata.version("torch")
except importlib.metadata.PackageNotFoundError:
    version = ""

unavailable = ""
if not version or tuple(map(int, version.split(".")[:2])) < OLDEST:
    unavailable = (
        f"it needs PyTorch {OLDEST[0]}.{OLDEST[1]} or later; run `{shlex.quote(sys.executable)} "
        "-m pip install -U torch`, or name another interpreter with --python"
    )

serve_every_op(prepare, unavailable, version)
