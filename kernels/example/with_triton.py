"""A Triton kernel. With no GPU, Triton's interpreter can check it, but not time it:

opbench run --plugin with_triton.py
TRITON_INTERPRET=1 opbench check --plugin with_triton.py
"""

from typing import Any

import torch
import triton
import triton.language as tl

import opbench


@triton.jit  # type: ignore[misc]
def softmax_rows(x: Any, y: Any, width: Any, BLOCK: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    places = tl.program_id(0).to(tl.int64) * width + columns
    row = tl.load(x + places, mask=columns < width, other=-float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + places, weights / tl.sum(weights, axis=0), mask=columns < width)


@opbench.kernel("softmax", device="cuda", dtypes=["f32", "f16"], knobs={"warps": 4})
def softmax(x: torch.Tensor, *, out: torch.Tensor, dim: int, warps: int) -> None:
    if x.numel() == 0 or dim != x.dim() - 1:
        raise opbench.Unsupported("takes the last dimension of a tensor that is not empty")
    width = x.shape[-1]
    grid = (x.numel() // width,)
    softmax_rows[grid](x, out, width, BLOCK=triton.next_power_of_2(width), num_warps=warps)
