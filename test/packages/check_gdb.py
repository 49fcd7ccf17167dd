"""Checks what gdb prints for arrays: check_gdb.py GDB PRINTERS PROGRAM."""

import subprocess
import sys

EXPECTED = {
    "tensor": "weft::Tensor<int> of shape (2, 2) = {[0, 0] = 1, [0, 1] = 2, [1, 0] = 3, [1, 1] = 4}",
    "half": " of shape () = {[] = 1.5}",
    "empty": "weft::Tensor<float> of shape (0, 0)",
    "small": "weft::InlineTensor<signed char> of shape (1, 2) = {[0, 0] = 65, [0, 1] = -1}",
    "backwards": "weft::View<int> of shape (2,) = {[0] = 4, [1] = 2}",
}

gdb, printers, program = sys.argv[1:]
commands = ["break look", "run", "up", *(f"print {name}" for name in EXPECTED)]
output = subprocess.run([gdb, "-batch", "-nx", "-iex", "set debuginfod enabled off", "-x", printers,
                         *(f"-ex={command}" for command in commands), program],
                        text=True, stdout=subprocess.PIPE).stdout
missing = [text for text in EXPECTED.values() if text + "\n" not in output]
if missing:
    sys.exit("\n".join(["gdb printed", output, "which lacks", *missing]))
