"""Kernels for `neg`, each under the name of a spec's entry. All but the first few go wrong."""

import os
from collections.abc import Callable
from typing import Any

import numpy
import torch

import opbench


class Deferred(torch.Tensor):  # type: ignore[misc]
    pass


def raises(x: Any) -> Any:
    raise ValueError("no luck")


def declines(x: Any) -> Any:
    raise opbench.Unsupported("not today")


def imports(x: Any) -> Any:
    import no_such_package

    return no_such_package


def stale(x: Any) -> Callable[[], Any]:
    answer = -x
    return answer.clone  # type: ignore[no-any-return]


def through_dlpack(x: Any, *, out: Any) -> None:
    torch.neg(torch.from_dlpack(x), out=torch.from_dlpack(out))


def with_settings(x: Any, *, threads: int, sign: int) -> Any:
    assert threads == torch.get_num_threads() == 1
    return x * sign


KERNELS: dict[str, Callable[..., Any]] = {
    "built_in": torch.neg,
    "transposed": lambda x: (-x).t().contiguous().t(),
    "raises": raises,
    "declines": declines,
    "imports": imports,
    "crashes": lambda x: os.abort(),
    "misspelt": lambda x, *, dmi: -x,
    "forgets": lambda x: None,
    "other_library": lambda x: -x.numpy(),
    "other_dtype": lambda x: -x.double(),
    "other_shape": lambda x: -x.flatten(),
    "too_many": lambda x: (-x, -x),
    "subclass": lambda x: (-x).as_subclass(Deferred),
    "lazy": lambda x: torch._neg_view(x.clone()),
    "meta": lambda x: -x.to("meta"),
    "view": lambda x: x,
    "broadcast": lambda x: x[:1].neg().expand_as(x),
    "overwrites": lambda x: x.neg_().clone(),
}
for name, function in KERNELS.items():
    opbench.kernel(name)(function)
opbench.kernel("stale", prepared=True)(stale)
opbench.kernel("through_dlpack", arrays="dlpack")(through_dlpack)
opbench.kernel("with_settings", knobs={"sign": -1})(with_settings)
opbench.kernel("with_numpy", arrays="numpy")(lambda x: x * numpy.float32(-1))
