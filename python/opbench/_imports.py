"""Which files a plugin imports and reads, and how an older build of it gets its own."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_named: set[str] = set()
_read: set[str] = set()


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] in ("opbench", "__main__")


def newly_imported() -> list[str]:
    files = list(_read)
    _read.clear()
    for name in sys.modules.keys() - _named:
        _named.add(name)
        module = sys.modules[name]
        if issubclass(type(module), ModuleType) and not _is_ours(name):
            # Any plainer look would make a lazy module load.
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str) and os.path.isfile(file):
                files.append(file)
    return files


def watch_reads(plugin: str) -> None:
    """A kept build needs its tuning tables and sources too, but not what a sweep writes."""
    if "OPBENCH_KEEPING" not in os.environ:
        return
    began, _, folder = os.environ["OPBENCH_KEEPING"].partition(" ")
    folders = folder, os.getcwd(), os.path.dirname(os.path.realpath(plugin))
    near = tuple(os.path.join(one, "") for one in folders if one != "/")
    ours = os.path.dirname(os.path.realpath(__file__))

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_ACCMODE:
            return
        with contextlib.suppress(OSError, ValueError):
            file = os.path.realpath(os.fsdecode(arguments[0]))
            if file.endswith(".pyc"):
                file = importlib.util.source_from_cache(file)
            is_foreign = "-packages/" in file or file.startswith((ours, sys.base_prefix + "/lib"))
            if file.startswith(near) and not is_foreign and os.stat(file).st_mtime < float(began):
                _read.add(file)

    sys.addaudithook(note)


class _Relocator:
    """However an import is found in the working tree, it takes the same file of the other build."""

    def __init__(self, tree: str, build: str) -> None:
        self._tree = os.path.join(tree, "")
        self._build = os.path.join(build, "")

    def counterpart(self, path: str) -> str | None:
        folder, name = os.path.split(os.path.abspath(path))
        real = os.path.join(os.path.realpath(folder), name, "")
        if real.startswith(self._build) or not real.startswith(self._tree):
            return None
        other = (self._build + real.removeprefix(self._tree)).rstrip("/")
        return other if os.path.exists(other) else None

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path:
            if finder is self or not hasattr(finder, "find_spec"):
                continue
            if spec := finder.find_spec(name, path, target):
                other = (
                    spec.has_location and not _is_ours(name) and self.counterpart(spec.origin or "")
                )
                return importlib.util.spec_from_file_location(name, other) if other else spec
        return None


def relocate_imports() -> None:
    """An editable install or PYTHONPATH would otherwise give both builds the newer code."""
    if "OPBENCH_OTHER_BUILD" not in os.environ:
        return
    relocator = _Relocator(os.environ["OPBENCH_WORKING_TREE"], os.environ["OPBENCH_OTHER_BUILD"])
    sys.meta_path.insert(0, relocator)
    sys.path[:] = [
        one for entry in sys.path for one in (relocator.counterpart(entry), entry) if one
    ]
