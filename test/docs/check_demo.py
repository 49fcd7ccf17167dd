"""Fails unless each of the demo's three expressions is one loop with no temporary, as the README says.

usage: check_demo.py DEMO DIGITS_FOLDER
"""

import subprocess
import sys

output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
if output.count("\n1 loop, no temporary") != 3:
    sys.exit(output)
