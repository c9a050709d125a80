#!/usr/bin/env python3
"""Fails if an include runs against the layers that docs/architecture.md draws."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
SOURCES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}


def engine_layers() -> list[str]:
    """The engine's folders from the lowest up, as the page's `◄` diagram has them."""
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    diagram = re.findall(r"^(?:core|\s*◄) .*$", page, re.MULTILINE)
    return [f"engine/{name}" for name in re.findall(r"\w+", " ".join(diagram))]


def layer_of(path: str) -> str:
    parts = path.split("/")
    return "/".join(parts[:2]) if parts[0] == "engine" else parts[0]


def faults() -> Iterator[str]:
    stack = [*engine_layers(), "cli"]
    allowed = {layer: set(stack[: i + 1]) for i, layer in enumerate(stack)}
    allowed |= {"engine/sdk": set(), "kernels": {"kernels"}}
    for top in ("engine", "cli", "kernels"):
        for file in sorted(f for f in (ROOT / top).rglob("*") if f.suffix in SOURCES):
            name = file.relative_to(ROOT).as_posix()
            layer = layer_of(name)
            if layer not in allowed:
                yield f"{name}: give {layer} a place in the layers of docs/architecture.md"
                continue
            for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
                if not (match := INCLUDE.match(line)):
                    continue
                if ".." in match[1].split("/"):
                    yield f"{name}:{number}: name {match[1]} from the project's root"
                elif (ROOT / match[1]).is_file() and layer_of(match[1]) not in allowed[layer]:
                    yield f"{name}:{number}: {layer} may not include {match[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
