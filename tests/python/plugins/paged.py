"""A decoding step that reads whole pages, and may give their unused slots a weight of 0."""

from typing import Any

import numpy

import opbench


@opbench.kernel("paged_attention", arrays="numpy", knobs={"masks": False})
def decode(q: Any, k: Any, v: Any, table: Any, lengths: Any, *, masks: bool, out: Any) -> None:
    size, width = k.shape[1], k.shape[3]
    for i, length in enumerate(lengths):
        pages = table[i, : -(-length // size)]
        keys, values = (x[pages].reshape(-1, width)[: None if masks else length] for x in (k, v))
        scores = q[i, 0] @ keys.T / numpy.float32(width**0.5)
        scores[:, length:] = -numpy.inf
        weights = numpy.exp(scores - scores.max(-1, keepdims=True))
        out[i, 0] = weights / weights.sum(-1, keepdims=True) @ values
