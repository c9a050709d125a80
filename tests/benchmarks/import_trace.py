#!/usr/bin/env python3
"""Times `opbench import` on a trace of 1 GB, made by repeating a real one's events.

    tests/benchmarks/import_trace.py build/bin/opbench TRACE.json

Each copy has its own times, ids and sequence numbers, as a further step would.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZE = 10**9
NUMBERS = ["External id", "Sequence number", "correlation"]


def repeat(trace: Path, out: Path) -> int:
    """Returns the number of events. Copy N's numbers start with N, in place of a mark."""
    events = [e for e in json.loads(trace.read_text())["traceEvents"] if e.get("ph") == "X"]
    start = min(e["ts"] for e in events)
    for event in events:
        event["ts"] = f"@@{event['ts'] - start:013.3f}@!"
        for key in NUMBERS:
            if key in event.get("args", {}):
                event["args"][key] = f"@@{event['args'][key] % 10**6:06d}@!"
    step = ",\n".join(json.dumps(event) for event in events).replace('@!"', "")
    copies = 0
    with out.open("w") as file:
        while file.tell() < SIZE:
            copies += 1
            file.write('{"traceEvents": [\n' if copies == 1 else ",\n")
            file.write(step.replace('"@@', str(copies)))
        file.write("\n]}\n")
    return copies * len(events)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "large.json"
        events = repeat(Path(sys.argv[2]), large)
        start = time.monotonic()
        child = subprocess.Popen([sys.argv[1], "import", large, "-o", large.with_suffix(".yaml")])
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        if status != 0:
            sys.exit("the import failed")
        print(
            f"{large.stat().st_size / 1e9:.2f} GB, {events:,} events: {seconds:.1f} s (aim 60), "
            f"{usage.ru_maxrss * 1024 / 1e6:.0f} MB at most (aim 300)"
        )


if __name__ == "__main__":
    main()
