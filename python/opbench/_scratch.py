"""A folder for torch.compile's caches, which lasts as long as opbench does."""

from __future__ import annotations

import functools
import os
import stat
import subprocess
import tempfile

# A worker ends by SIGKILL, and opbench may too, so neither can be the one that clears up.
JANITOR = '(while kill -0 "$0"; do sleep 0.5; done; rm -rf "$1") >/dev/null 2>&1 &'


def _folder_of(owner: int) -> str:
    folder = os.path.join(tempfile.gettempdir(), f"opbench-inductor-{owner}")
    try:
        os.mkdir(folder, 0o700)
    except FileExistsError:
        found = os.lstat(folder)
        # Anyone could foresee that name, and what the folder holds will be run.
        if found.st_uid == os.geteuid() and stat.S_ISDIR(found.st_mode):
            return folder
        folder = tempfile.mkdtemp(prefix="opbench-inductor-")
    command = ["/bin/sh", "-c", JANITOR, str(owner), folder]
    subprocess.run(command, cwd="/", start_new_session=True, check=True)
    return folder


@functools.cache
def confine_caches() -> None:
    """Before the compiler is imported. A sweep's workers share the folder, and so compile once."""
    if "TORCHINDUCTOR_CACHE_DIR" in os.environ:
        return
    # The caches follow the temporary folder, and precompiled headers follow nothing else.
    tempfile.tempdir = os.environ["TMPDIR"] = _folder_of(os.getppid())
