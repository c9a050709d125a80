"""What the `inductor` back end would compile, run eagerly, for the ops named in $OPS."""

import dataclasses
import os

from opbench._problem import Problem, Setup
from opbench._registry import registries, serve_every_op
from opbench._sources import function_of, serve, source_of


def prepare(problem: Problem) -> Setup:
    return serve(function_of(problem, source_of(problem)), problem)


serve_every_op(prepare)
registries[-1].kernels = [
    dataclasses.replace(kernel, op=op)
    for kernel in registries[-1].kernels
    for op in os.environ["OPS"].split()
    if kernel.device == "cpu"
]
