#!/usr/bin/env python3
"""The cases that the onednn back end may not decline, and what it says of its reorders."""

import json
import subprocess
import sys
from pathlib import Path


def main() -> None:
    spec = Path(__file__).with_name("served.yaml")
    command = [sys.argv[1], "run", str(spec), "--backend", "onednn", "--quick", "--format", "json"]
    results = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    assert results["results"]
    for result in results["results"]:
        assert result["status"] == "ok", result
        assert result["note"], result
        if "constant" in result["tags"]:
            assert "the weight in each call" not in result["note"], result
        else:
            assert "in setup" not in result["note"], result


if __name__ == "__main__":
    main()
