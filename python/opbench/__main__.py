"""The `opbench` command of a wheel, and `python -m opbench`."""

import os
import signal
import sys
from pathlib import Path

import opbench


def main() -> None:
    """Becomes the program, whose Python plugins then run in this interpreter by default."""
    # A wheel has the prefix inside the package. Any other has the package in lib/opbench/python.
    programs = [
        Path(os.path.abspath(Path(package, prefix, "bin/opbench")))
        for package in opbench.__path__
        for prefix in ("_prefix", "../../../..")
    ]
    program = next(filter(Path.is_file, programs), None)
    if program is None:
        print(f"opbench: {programs[0]} is missing; install opbench with pip", file=sys.stderr)
        sys.exit(2)
    if not os.environ.get("OPBENCH_PYTHON"):
        os.environ["OPBENCH_PYTHON"] = sys.executable
    # Python ignores these, and so would the program and all that it starts.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
