"""Builds the torch back end for this interpreter's PyTorch, once, and prints the module's path.

On failure it prints the cause and the remedy instead, and exits with 1. With --cached it never
builds: if it would have to, it says so, and exits with 1.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import importlib.util
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

# Not resolved: in a build tree, this file is reached through a link.
PREFIX = Path(os.path.abspath(__file__)).parents[3]
SOURCE = PREFIX / "share/opbench/source"
OLDEST = (2, 7)  # Earlier wheels use another ABI of the C++ library.
LANGUAGE = ["-std=c++20"]
FLAGS = ["-O1", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-w"]
FLAGS += ["-ffp-contract=off"]
ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PROBE = """#include <version>
#if !defined(__cpp_using_enum) || !defined(__cpp_lib_ranges) || !defined(__cpp_lib_to_chars)
#error
#endif
"""


class Refusal(Exception):
    """Why there is no module, for the user."""


class Torch(NamedTuple):
    folder: Path
    version: str


def find_torch() -> Torch:
    """Without importing it, which takes seconds."""
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise Refusal(
            f"{sys.executable} has no PyTorch; `pip install torch`, name another with --python, "
            "or in opbench's source run `./bootstrap --with torch`"
        )
    folder = Path(spec.origin).resolve().parent
    for needed in ("version.py", "lib/libtorch_cpu.so"):
        if not (folder / needed).exists():
            raise Refusal(f"the PyTorch in {folder} has no {needed}; install it again")
    found = re.search(r"__version__ = .((\d+)\.(\d+)[\w.+]*)", (folder / "version.py").read_text())
    if found is None or (int(found[2]), int(found[3])) < OLDEST:
        raise Refusal(
            f"{sys.executable} has PyTorch {found[1] if found else 'of no known version'}, and "
            f"{OLDEST[0]}.{OLDEST[1]} or later is needed; `pip install --upgrade torch`"
        )
    return Torch(folder, found[1])


def find_compiler() -> list[str]:
    """Its command, or nothing."""
    named = shlex.split(os.environ.get("CXX", ""))
    # A conda environment may have one, and need not be active.
    path = os.pathsep.join([*os.get_exec_path(), os.path.dirname(sys.executable)])
    for name in named[:1] or ["c++", "g++", "clang++"]:
        if program := shutil.which(name, path=path):
            return [program, *named[1:]]
    return []


def require_cxx20(compiler: list[str]) -> None:
    probe = [*compiler, *LANGUAGE, "-E", "-xc++", "-"]
    if not compiler:
        cause = f"{os.environ.get('CXX') or 'c++'} was not found"
    elif subprocess.run(probe, input=PROBE.encode(), capture_output=True, check=False).returncode:
        cause = f"{shlex.join(compiler)} is not one"
    else:
        return
    raise Refusal(
        f"it is built on first use, with a C++20 compiler, and {cause}; "
        "install g++ 11 or later, or name one in CXX"
    )


def files_in(folder: Path) -> list[Path]:
    return sorted(Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def stamp(file: Path) -> tuple[str, int, int]:
    status = file.stat()
    return str(file.resolve()), status.st_size, status.st_mtime_ns


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def cache_for(torch: Torch) -> Path:
    """The folder for these sources and this PyTorch. It holds a folder for each compiler."""
    if not SOURCE.is_dir():
        raise Refusal(f"{SOURCE} is missing; install opbench again")
    sources = hashlib.sha256()
    for file in [Path(__file__), *files_in(SOURCE), *files_in(PREFIX / "include/opbench")]:
        sources.update(file.read_bytes())
    library = stamp(torch.folder / "lib/libtorch_cpu.so")
    home = os.environ.get("XDG_CACHE_HOME", "")
    root = Path(home if os.path.isabs(home) else os.path.expanduser("~/.cache"), "opbench")
    return root / f"torch-{torch.version}-{digest(sources.digest(), library, os.uname().machine)}"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def flags(part: str, torch: Torch, *more: str) -> list[str]:
    script = SOURCE / "kernels/torch/flags.sh"
    return output_of("bash", script, part, torch.folder, *more).splitlines()


def preloads(torch: Torch, compiler: list[str]) -> list[str]:
    found = None
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        libraries = output_of("ldd", PREFIX / "lib/opbench/internal/opbench-worker")
        found = re.search(r"libstdc\+\+\.so\.6 => (/.*) \(", libraries)
    compilers = output_of(*compiler, "-print-file-name=libstdc++.so.6").strip()
    return flags("preload", torch, found[1] if found else compilers, compilers)


def write_units(draft: Path) -> list[Path]:
    """One translation unit for each folder, since each takes ten seconds to read ATen's headers."""
    units: dict[Path, str] = {}
    for file in files_in(SOURCE):
        if file.suffix == ".cpp":
            unit = draft / f"{file.parent.name}.cpp"
            units[unit] = units.get(unit, "") + f"#include <{file.relative_to(SOURCE)}>\n"
    for unit, text in units.items():
        unit.write_text(text)
    return list(units)


def run_all(commands: Sequence[Sequence[str | Path]], log: IO[str], scratch: Path) -> bool:
    """Runs them side by side. Each has a process group, so that its own children end with it."""
    jobs: list[subprocess.Popen[bytes]] = []
    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)  # Or a job might start, and be unlisted.
        for command in commands:
            print(shlex.join(map(str, command)), file=log, flush=True)
            jobs.append(
                subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env={**os.environ, "TMPDIR": str(scratch)},
                    start_new_session=True,
                )
            )
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDINGS)
        return all(job.wait() == 0 for job in jobs)
    finally:
        for job in jobs:
            if job.poll() is None:
                os.killpg(job.pid, signal.SIGKILL)
                job.wait()


def build(torch: Torch, compiler: list[str], module: Path) -> None:
    """The module's folder appears whole, or not at all."""
    with tempfile.TemporaryDirectory(prefix="draft-", dir=module.parents[1]) as name:
        draft = Path(name)
        made = draft / "made"
        made.mkdir()
        includes = [SOURCE, PREFIX / "include", PREFIX / "include/opbench/vendor"]
        command = [*compiler, *LANGUAGE, *FLAGS, *(f"-I{folder}" for folder in includes)]
        command += flags("compile", torch)
        objects = {unit: unit.with_suffix(".o") for unit in write_units(draft)}
        compiles = [[*command, "-c", str(unit), "-o", str(to)] for unit, to in objects.items()]
        link = [*compiler, "-shared", "-Wl,-z,defs", "-o", str(made / module.name)]
        link += [*map(str, objects.values()), *flags("link", torch)]
        with (draft / "log").open("w") as log:
            built = run_all(compiles, log, draft) and run_all([link], log, draft)
        if not built:
            kept = (draft / "log").replace(module.parent.with_suffix(".log"))
            raise Refusal(
                f"it did not compile against PyTorch {torch.version}; see {kept}, "
                "and try another compiler in CXX, or another PyTorch"
            )
        if libraries := preloads(torch, compiler):
            (made / f"{module.name}.preload").write_text("\n".join(libraries) + "\n")
        if not module.exists():
            shutil.rmtree(module.parent, ignore_errors=True)  # What a cache cleaner has left.
        try:
            made.rename(module.parent)
        except OSError:
            if not module.exists():  # Or else another run, which had no lock, came first.
                raise


@contextlib.contextmanager
def turn_in(cache: Path) -> Iterator[None]:
    """Saves runs that start together from all building. Nothing else rests on it."""
    with (cache / "lock").open("w") as lock:
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def module_for(torch: Torch, may_build: bool) -> Path:
    cache = cache_for(torch)
    compiler = find_compiler()
    if compiler:
        module = cache / digest(stamp(Path(compiler[0])), compiler[1:]) / "torch.so"
        if module.exists():
            return module
    elif others := sorted(cache.glob("*/torch.so")):
        return others[0]  # A cluster's nodes often lack the compiler of its front end.
    require_cxx20(compiler)
    remedy = "name another folder in XDG_CACHE_HOME"
    nearest = next(folder for folder in (cache, *cache.parents) if os.path.exists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise Refusal(f"cannot write to {cache.parent}; {remedy}")
    if not may_build:
        raise Refusal(f"built on first use, for PyTorch {torch.version}")
    print(
        f"Building the torch back end for PyTorch {torch.version}, once. It takes about 20 s.",
        file=sys.stderr,
        flush=True,
    )
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with turn_in(cache):
            if not module.exists():
                build(torch, compiler, module)
    except OSError as error:
        raise Refusal(f"cannot build in {cache.parent} ({error}); {remedy}") from error
    return module


def main() -> int:
    for ending in ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, lambda number, _: sys.exit(number))
    try:
        print(module_for(find_torch(), may_build="--cached" not in sys.argv[1:]))
    except (Refusal, OSError, subprocess.CalledProcessError) as error:
        print(error)
        return 1
    except SystemExit as ended:  # The draft is gone. Whoever waits must still see the signal.
        number = signal.Signals(int(ended.code or 0))
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    return 0


if __name__ == "__main__":
    sys.exit(main())
