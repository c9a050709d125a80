"""The JSON that the built program prints."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def opbench(*words: object, **environment: str) -> Any:
    command = [os.environ["OPBENCH"], *map(str, words), "--format", "json"]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 1):
        raise AssertionError(done.stderr)
    return json.loads(done.stdout)


def check(entries: list[Any], *words: object, **environment: str) -> Any:
    """The results of those entries of a spec."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as spec:
        json.dump({"benchmarks": entries}, spec)
        spec.flush()
        return opbench("check", spec.name, "--draws", 0, *words, **environment)["results"]


def faults_in(results: Any) -> list[str]:
    return [f"{r['id']}: {r['status']}: {r['reason']}" for r in results if r["status"] != "ok"]
