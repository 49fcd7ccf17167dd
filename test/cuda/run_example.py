"""Runs an example on the GPU, and reports a skip where there is none.

usage: run_example.py PROGRAM ARGUMENTS...
"""

import subprocess
import sys

SKIPPED = 77  # to Meson

result = subprocess.run(sys.argv[1:], stderr=subprocess.PIPE, text=True)
sys.stderr.write(result.stderr)
sys.exit(SKIPPED if "there is no GPU to use" in result.stderr else result.returncode)
