"""Defines and serves an operator that a trace would hold under a library's name."""

from typing import Any

import opbench


@opbench.op(name="acme::blend", inputs="[[M, N], [M, N]]")
def blend(a: Any, b: Any, *, arg2: float = 0.5) -> Any:
    return a + arg2 * b


@opbench.kernel("acme::blend", dtypes=["f32"], knobs={"swaps": False})
def fused(a: Any, b: Any, *, arg2: float, swaps: bool) -> Any:
    return b.add(a, alpha=arg2) if swaps else a.add(b, alpha=arg2)
