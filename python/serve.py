"""A Python worker's start: opbench runs `PYTHON serve.py PLUGIN MODULE_FOLDER`.

An interpreter that is too old for the package must still be able to read this file.
"""

import os
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.stderr.write(sys.executable + " is older than Python 3.9; name another with --python\n")
    sys.exit(127)

# This installation's own package, whichever the interpreter has. Its neighbours are no modules.
here = os.path.dirname(os.path.realpath(__file__))
sys.path.insert(0, here)
from opbench._worker import serve  # noqa: E402

sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]

serve(sys.argv[1], sys.argv[2])
