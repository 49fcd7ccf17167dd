"""Checks that each public header compiles with no other before it. Usage: headers.py COMPILER [FLAG...]"""

import pathlib
import re
import sys
import tempfile

from compiler import Compiler

INCLUDE = pathlib.Path(__file__).resolve().parents[2] / "include"


def main():
    # Those under interop/ and those of MPI need optional libraries, and have tests of their own.
    headers = sorted(path for path in INCLUDE.rglob("*.hpp") if path.parent.name != "interop" and path.stem != "mpi")
    # Parsing the system's headers for each would take minutes, so a missing one of those goes unseen.
    system = {name for path in headers for name in re.findall(r"^#include <((?!weft/).*)>", path.read_text(), re.M)}
    prelude = "".join(f"#if __has_include(<{name}>)\n#include <{name}>\n#endif\n" for name in sorted(system))
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        compiler = Compiler(sys.argv[1:], folder, prelude)
        for header in headers:
            compiled, output = compiler.check(f"#include <{header.relative_to(INCLUDE)}>\n")
            if not compiled or output:
                failures += 1
                print(f"FAILED {header}\n{output}")
    print(f"{len(headers) - failures} of {len(headers)} headers compile alone")
    sys.exit(1 if failures or not headers else 0)


if __name__ == "__main__":
    main()
