"""The `torch` back end's kernels for ops that are defined in Python: the function itself."""

import torch

from opbench._functions import serve_function
from opbench._problem import Problem, Setup
from opbench._registry import serve_every_op


def prepare(problem: Problem) -> Setup:
    problem.note("eager, with PyTorch " + torch.__version__)
    return serve_function(problem.definition(), problem)


serve_every_op(prepare)
