"""What an exception means for a case, and how it is told."""

from __future__ import annotations

import os
import shlex
import sys
import traceback

PACKAGE = os.path.dirname(__file__)


class Unsupported(Exception):
    """Raise it to decline a case, which is then skipped with this reason."""


class WrongResult(Exception):
    """A kernel returned something that cannot be its answer."""


class Misuse(Exception):
    """A mistake that the message explains, with no need of a traceback."""


def headline(error: BaseException) -> str:
    """The exception in one line, with the last place in the user's own code."""
    lines = str(error).strip().splitlines()
    text = f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((PACKAGE, "<")) and "-packages/" not in frame.filename
    ]
    if not frames:
        return text
    return f"{text} ({os.path.basename(frames[-1].filename)}:{frames[-1].lineno})"


def explain(error: BaseException) -> tuple[str, str]:
    """The case's status and reason. A traceback goes with the worker's output."""
    if isinstance(error, Unsupported):
        return "skipped", str(error) or "the kernel declined the case"
    if isinstance(error, WrongResult):
        return "wrong", str(error)
    if isinstance(error, Misuse):
        return "failed", str(error)
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        python = shlex.quote(sys.executable)
        return "failed", (
            f"{headline(error)}; install it, as with `{python} -m pip install {error.name}`, "
            "or name another interpreter with --python"
        )
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_code.co_filename.startswith(PACKAGE):
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)
    return "failed", headline(error)
