"""A `fused` expression, which the engine has accepted, as lines of PyTorch.

Its dtypes follow the rules in kernels/fusion/graph.cpp.
"""

from __future__ import annotations

import ast
import operator
import re
from dataclasses import dataclass
from typing import Any, Union

import torch

from opbench._arrays import torch_dtype
from opbench._counterparts import counterpart
from opbench._problem import Problem

RENAMED = {"mult": "mul", "noteq": "ne", "lte": "le", "gte": "ge"}
FOLDS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "div": operator.truediv}
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
LOGIC = ("logical_and", "logical_or", "logical_xor")
#: The argument that stays bool. Elsewhere a truth value counts as 0 or 1.
MASKS = {"where": 0, "scaled_dot_product_attention": 3}
WORDS = {"null": None, "None": None, "inf": float("inf")}

#: The catalogue's defaults, where PyTorch has none or another.
DEFAULTS: dict[str, dict[str, Any]] = {
    **{op: {"dim": -1} for op in ("softmax", "log_softmax", "cumsum")},
    **{op: {"dim": 0} for op in ("gather", "index_select")},
    **{f"{kind}_pool{n}d": {"kernel_size": 2} for kind in ("avg", "max") for n in (1, 2)},
    **{op: {"p": 2} for op in ("mvlgamma", "norm")},
    "adaptive_avg_pool2d": {"output_size": 1},
    "clamp": {"min": -1, "max": 1},
    "clamp_max": {"max": 1},
    "clamp_min": {"min": 0},
    "pad": {"pad": (1, 1)},
    "scatter_add": {"dim": 0},
}

TOKEN = re.compile(r"""['"]\s*(\w*)\s*['"]|([A-Za-z_]\w*)|([\d.]+(?:[eE][-+]?\d+)?)|\s+""")


def _as_python(token: re.Match[str]) -> str:
    """Python reserves some names, and minds line breaks and leading zeros."""
    quoted, name, number = token.groups()
    if number:
        return str(int(number)) if number.isdigit() else repr(float(number))
    return f"_{name}" if name else "" if quoted is None else repr(quoted)


def _op_of(sign: ast.AST) -> str:
    name = type(sign).__name__.lower()
    return RENAMED.get(name, name)


def _attribute(node: ast.expr) -> Any:
    if isinstance(node, ast.List):
        return tuple(_attribute(item) for item in node.elts)
    if isinstance(node, ast.UnaryOp):
        return -_attribute(node.operand)
    if isinstance(node, ast.Name):
        word = node.id[1:]
        return {"true": True, "false": False}.get(word.lower(), WORDS.get(word, word))
    return ast.literal_eval(node)


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str


Value = Union[Tensor, float, list["Value"], None]


class _Writer:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.lines: list[str] = []
        self.names: dict[str, Value] = dict(WORDS)
        for i, info in enumerate(problem.inputs):
            self.names[f"x{i}"] = None if info.absent else Tensor(f"x{i}", info.dtype)

    def value(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Constant):
            return float(ast.literal_eval(node))
        if isinstance(node, ast.Name):
            name = node.id[1:]
            if re.fullmatch(r"[xyz]|x\d+", name):
                name = f"x{int(name[1:] or 'xyz'.index(name))}"
            return self.names[name]
        if isinstance(node, ast.List):
            return [self.value(item) for item in node.elts]
        if isinstance(node, ast.UnaryOp):
            operand = self.value(node.operand)
            if isinstance(node.op, ast.UAdd):
                return operand
            return -operand if isinstance(operand, float) else self.call("neg", [operand])
        if isinstance(node, ast.Compare):
            sides = [self.value(node.left), self.value(node.comparators[0])]
            return self.call(_op_of(node.ops[0]), sides)
        if isinstance(node, ast.BinOp):
            op, a, b = _op_of(node.op), self.value(node.left), self.value(node.right)
            if isinstance(a, float) and isinstance(b, float):  # Python's own 1 / 0 would raise.
                return float(FOLDS[op](torch.tensor(a, dtype=torch.float64), b))
            return self.call(op, [a, b])
        assert isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        op = node.func.id[1:].lower()
        attributes = {str(keyword.arg)[1:]: _attribute(keyword.value) for keyword in node.keywords}
        operands = [self.value(argument) for argument in node.args]
        return self.call(op + "imum" if op in ("min", "max") else op, operands, **attributes)

    def call(self, op: str, operands: list[Value], **attributes: Any) -> Tensor:
        flat = [x for item in operands for x in (item if isinstance(item, list) else [item])]
        dtypes = [x.dtype for x in flat if isinstance(x, Tensor) and x.dtype != "bool"]
        dtype = next((d for d in dtypes if "f" in d), dtypes[0] if dtypes else self._problem.dtype)
        texts = []
        for i, x in enumerate(operands):
            if isinstance(x, float) and i == 1 and op in (*FOLDS, *COMPARISONS, "pow"):
                texts.append(self._number(x, dtype))  # As `x ** 2` is written, which has shortcuts.
            else:
                is_mask = MASKS.get(op) == i and isinstance(x, Tensor)
                texts.append(self._text(x, "bool" if is_mask else dtype))
        attributes = {**DEFAULTS.get(op.removeprefix("foreach_"), {}), **attributes}
        text = counterpart(op, texts, attributes, dtype)
        if op in ("lstm", "add_rms_norm") or op.startswith("foreach_"):
            text += "[0]"
        if op in COMPARISONS + LOGIC:
            dtype = "bool"
        elif op == "long" or (op in ("sum", "prod", "cumsum") and "f" not in dtype):
            dtype = "i64"
        return self._define(text, "f16" if op == "half" else dtype)

    def _define(self, text: str, dtype: str) -> Tensor:
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return Tensor(name, dtype)

    @staticmethod
    def _number(number: float, dtype: str) -> str:
        """It takes the dtype of the tensor that it meets."""
        return repr(torch.tensor(number, dtype=torch.float64).to(torch_dtype(dtype)).item())

    def _text(self, x: Value, dtype: str) -> str:
        if x is None:
            return "None"
        if isinstance(x, list):
            return f"[{', '.join(self._text(item, dtype) for item in x)}]"
        if isinstance(x, float):
            options = f"dtype={torch_dtype(dtype)}, device={self._problem.device!r}"
            x = self._define(f"torch.full((), {self._number(x, dtype)}, {options})", dtype)
        elif x.dtype == "bool" != dtype:
            x = self._define(f"{x.name}.to({torch_dtype(dtype)})", dtype)
        return x.name


def lines_of(problem: Problem) -> list[str]:
    """The body of a function whose parameters are the inputs x0, x1 and so on."""
    writer = _Writer(problem)
    *assignments, last = TOKEN.sub(_as_python, problem.attributes["expr"]).split(";")
    for assignment in assignments:
        name, text = assignment.split("=", 1)
        writer.names[name[1:]] = writer.value(ast.parse(text, mode="eval").body)
    results: list[str] = []
    listed = ast.parse(f"[{last}]", mode="eval").body
    assert isinstance(listed, ast.List)
    for x in map(writer.value, listed.elts):
        is_new = isinstance(x, Tensor) and not x.name.startswith("x") and x.name not in results
        results.append(
            x.name if isinstance(x, Tensor) and is_new else writer.call("clone", [x]).name
        )
    return [*writer.lines, f"return {', '.join(results)}"]
