"""Checks that each case in cases.cpp is refused, with its message. Usage: check.py COMPILER [FLAG...]"""

import pathlib
import re
import sys
import tempfile

from compiler import Compiler

MOST_LINES = 15


def faults_of(compiler, program, line_number, brief, expected):
    compiled, output = compiler.check(program)
    if compiled:
        return ["it compiles"], output
    # The compiler quotes source lines, which must not count as its own words.
    said = "\n".join(line for line in output.splitlines() if not re.match(r"\s*\d*\s\|", line))
    faults = [f"no mention of '{words}'" for words in expected if words not in said]
    if f"program.cpp:{line_number}:" not in output:
        faults.append("no mention of the user's line")
    # Releases of g++ after Debian 12's quote the source at every step of an instantiation.
    lines = len((output if compiler.release <= 12 else said).splitlines())
    if brief and not compiler.is_clang and lines > MOST_LINES:
        faults.append(f"{lines} lines")
    return faults, output


def main():
    text = pathlib.Path(__file__).with_name("cases.cpp").read_text()
    opening, cases = text.split("#if 0\n")
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        compiler = Compiler([*sys.argv[1:], "-Werror=deprecated-declarations"], folder, "#include <weft/weft.hpp>\n")
        compiled, output = compiler.check(opening + "}\n")
        if not compiled:
            sys.exit("the program is refused without any case:\n" + output)
        found = re.findall(r"^ *(.*?) *// refused( briefly)?: (.*)$", cases, re.MULTILINE)
        for statement, brief, messages in found:
            faults, output = faults_of(compiler, f"{opening}{statement}\n}}\n", opening.count("\n") + 1,
                                       bool(brief), messages.split(" | "))
            if faults:
                failures += 1
                print(f"FAILED {statement}: {'; '.join(faults)}\n{output}")
    print(f"{len(found) - failures} of {len(found)} programs are refused as expected")
    sys.exit(1 if failures or not found else 0)


if __name__ == "__main__":
    main()
