"""What the benchmarks share: the build's files, ways to run opbench, and a command line."""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OPBENCH_BUILD", ROOT / "build"))
OPBENCH = BUILD / "bin/opbench"
KNOWN = BUILD / "tests/benchmarks/known.so"
UNARY = ROOT / "specs/unary.yaml"

Result = dict[str, Any]
Benchmark = TypeVar("Benchmark", bound=Callable[..., None])


def output_of(*command: object) -> str:
    return subprocess.run(
        [str(word) for word in command], check=True, stdout=subprocess.PIPE
    ).stdout.decode()


def run(*arguments: object, program: Path = OPBENCH) -> tuple[list[Result], float]:
    """The timed results, and the wall time."""
    start = time.monotonic()
    results = json.loads(output_of(program, "run", *arguments, "--format", "json"))["results"]
    return [result for result in results if result["status"] == "ok"], time.monotonic() - start


@contextlib.contextmanager
def spec_of(*entries: object) -> Iterator[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump({"benchmarks": entries}, file)
        file.flush()
        yield file.name


def spread_of(values: Sequence[float]) -> str:
    deciles = statistics.quantiles(values, n=10)
    return f"median {deciles[4]:.2%}, 90th percentile {deciles[8]:.2%}"


def chosen(
    parser: argparse.ArgumentParser, *benchmarks: Benchmark
) -> Iterator[tuple[Benchmark, argparse.Namespace]]:
    """Those that the command line names, each under its heading, with the options."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    parser.add_argument("names", nargs="+", choices=by_name)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    for name in options.names:
        print(f"== {name}", flush=True)
        yield by_name[name], options
