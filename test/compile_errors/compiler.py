"""Runs the compiler on short programs, with what they all include precompiled once."""

import pathlib
import subprocess


class Compiler:
    def __init__(self, command, folder, prelude):
        """`prelude` is the text of a header that comes before every program."""
        # A compiler cache gains nothing on programs that yield no object file.
        self.command = [word for word in command if pathlib.Path(word).name not in ("ccache", "sccache")]
        self.command += ["-std=c++20", "-fdiagnostics-color=never"]
        self.is_clang = "clang" in subprocess.check_output([self.command[0], "--version"], text=True)
        self.release = int(subprocess.check_output([self.command[0], "-dumpversion"], text=True).split(".")[0])
        self.header = pathlib.Path(folder, "prelude.hpp")
        self.header.write_text(prelude)
        subprocess.check_call(self.command + ["-c", "-x", "c++-header", self.header, "-o", f"{self.header}.gch"])

    def check(self, program):
        """Returns whether `program` compiles, and what the compiler said of it."""
        source = self.header.with_name("program.cpp")
        source.write_text(program)
        result = subprocess.run(self.command + ["-include", self.header, "-fsyntax-only", source],
                                capture_output=True, text=True, check=False)
        return result.returncode == 0, result.stderr
