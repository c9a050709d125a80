#!/usr/bin/env python3
"""Fails if a stage tested less than it should have: CTest itself passes whatever it skipped."""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


def faults_in_modules(build: Path, expected: list[str]) -> Iterator[str]:
    built = {file.stem for file in (build / "lib/opbench").glob("*.so")}
    for name in sorted(set(expected) - built):
        yield f"the module {name} was not built"
    for name in sorted(built - set(expected)):
        yield f"the module {name} is not listed for this stage"


def faults_in_tests(build: Path, may_skip: list[str]) -> Iterator[str]:
    tests = {test.attrib["name"]: test for test in ElementTree.parse(build / "tests.xml").getroot()}
    for name, test in tests.items():
        if test.get("status") not in ("run", "fail") and name not in may_skip:
            said = test.findtext("system-out", "").strip()
            yield f"the test {name} did not run, and is not listed for this stage: {said}"
    for name in sorted(set(may_skip) - set(tests)):
        yield f"the test {name} is listed for this stage, and does not exist"


def faults_in_sources(build: Path, source: Path, may_skip: list[str]) -> Iterator[str]:
    commands = json.loads((build / "compile_commands.json").read_text())
    compiled = {Path(command["file"]).resolve() for command in commands}
    for unit in [file for file in compiled if file.parent.name == "Unity"]:
        compiled |= {Path(name).resolve() for name in re.findall(r'"(.+)"', unit.read_text())}
    for file in sorted(source.glob("tests/**/*_test.cpp")):
        test = f"{file.parent.name}_{file.stem.removesuffix('_test')}"
        if file.resolve() not in compiled and test not in may_skip:
            yield f"{file} is in no test program"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="after `ctest --output-junit tests.xml`")
    parser.add_argument("--modules", nargs="+", required=True, help="all that it must hold")
    parser.add_argument("--may-skip", nargs="*", default=[], metavar="TEST")
    options = parser.parse_args()
    faults = [
        *faults_in_modules(options.build, options.modules),
        *faults_in_tests(options.build, options.may_skip),
        *faults_in_sources(options.build, Path(), options.may_skip),
    ]
    for fault in faults:
        print(f"{options.build}: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
