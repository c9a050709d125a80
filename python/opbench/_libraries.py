"""The settings of the libraries that a kernel may use."""

from __future__ import annotations

import builtins
import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any

from opbench._arrays import stream
from opbench._errors import Unsupported
from opbench._problem import Problem


def configure(problem: Problem, *, uses_torch: bool) -> None:
    """Before each preparation. The engine sizes the pools of OpenMP and BLAS itself."""
    if numpy := sys.modules.get("numpy"):
        numpy.seterr(all="ignore")  # Hard values overflow on purpose.
    if numba := sys.modules.get("numba"):
        numba.set_num_threads(min(problem.threads, numba.config.NUMBA_NUM_THREADS))
    if not uses_torch and "torch" not in sys.modules:
        return
    import torch

    torch.set_num_threads(problem.threads)
    torch.set_grad_enabled(False)
    torch.default_generator.manual_seed(problem.seed)
    if dynamo := sys.modules.get("torch._dynamo"):
        # Or after a few cases torch.compile would give slower code for any shape, and then none.
        dynamo.config.automatic_dynamic_shapes = False
        dynamo.config.cache_size_limit = dynamo.config.accumulated_cache_size_limit = 1 << 20
    if problem.device == "cpu" or not uses_torch:
        return
    if not torch.cuda.is_available():
        raise Unsupported(f"the PyTorch of {sys.executable} can use no GPU")
    torch.cuda.set_device(problem.ordinal)
    torch.cuda.manual_seed(problem.seed)
    # PyTorch's defaults run an f32 convolution in TF32, and let f16 and bf16 sum as such.
    tf32 = bool(problem.attributes.get("allow_tf32"))
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tf32
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False


def use_stream(problem: Problem) -> None:
    """Makes opbench's stream the current one, which Triton launches on too."""
    torch = sys.modules.get("torch")
    if torch and stream.address and torch.cuda.is_available():
        torch.cuda.set_stream(torch.cuda.ExternalStream(stream.address, problem.ordinal))
    if (cupy := sys.modules.get("cupy")) and stream.address:
        cupy.cuda.ExternalStream(stream.address, problem.ordinal).use()


@contextlib.contextmanager
def same_random_numbers() -> Iterator[None]:
    """Several processes import a plugin, and the weights that it draws must be the same in each.

    A library is seeded as soon as it has been imported, which is the plugin's to do.
    """
    unseeded = {"random": "seed", "numpy.random": "seed", "torch": "manual_seed"}
    ordinary = builtins.__import__

    def seed() -> None:
        for name in [name for name in unseeded if name in sys.modules]:
            module = sys.modules[name]
            if not getattr(module.__spec__, "_initializing", False):
                getattr(module, unseeded.pop(name))(0)

    def seeding(*arguments: Any, **keywords: Any) -> Any:
        module = ordinary(*arguments, **keywords)
        seed()
        return module

    seed()
    builtins.__import__ = seeding
    try:
        yield
    finally:
        builtins.__import__ = ordinary


@contextlib.contextmanager
def without_caches() -> Iterator[None]:
    """Meanwhile Triton and torch.compile take nothing from earlier compilations."""
    with contextlib.ExitStack() as restore:
        before = os.environ.get("TRITON_ALWAYS_COMPILE", "0")
        os.environ["TRITON_ALWAYS_COMPILE"] = "1"
        restore.callback(os.environ.__setitem__, "TRITON_ALWAYS_COMPILE", before)
        if dynamo := sys.modules.get("torch._dynamo"):
            from torch._inductor.utils import fresh_inductor_cache

            dynamo.reset()
            restore.enter_context(fresh_inductor_cache())
        yield
