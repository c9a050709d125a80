"""NumPy kernels: one that fills `out`, and one with a knob and work before timing.

opbench run --plugin with_numpy.py
"""

from collections.abc import Callable
from typing import Any

import numpy

import opbench


@opbench.kernel("exp", dtypes=["f32", "f64"], arrays="numpy", strided=True)
def exp(x: Any, *, out: Any) -> None:
    numpy.exp(x, out=out)


@opbench.kernel("matmul", arrays="numpy", prepared=True, knobs={"rows": 256})
def matmul(a: Any, b: Any, *, out: Any, rows: int) -> Callable[[], None]:
    if a.ndim != 2 or b.ndim != 2:
        raise opbench.Unsupported("takes two matrices")
    # Views follow the buffers' values, so they may be made here. Copies of inputs would go stale.
    blocks = [(a[i : i + rows], out[i : i + rows]) for i in range(0, len(a), rows)]

    def timed() -> None:
        for block, product in blocks:
            numpy.matmul(block, b, out=product)

    return timed
