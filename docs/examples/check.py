"""Runs a built example on the inputs of its NumPy original, and fails unless the results agree."""

import argparse
import importlib
import subprocess
import tempfile
from pathlib import Path

import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("program", type=Path)
parser.add_argument("--time", action="store_true", help="also print the program's time")
arguments = parser.parse_args()
name = arguments.program.name

original = importlib.import_module(name)
inputs = original.inputs()
with tempfile.TemporaryDirectory() as folder:
    for key, array in inputs.items():
        np.save(Path(folder, key), array)
    printed = subprocess.check_output([arguments.program.resolve(), folder, *["--time"] * arguments.time], text=True)
    result = np.load(Path(folder, "result.npy"))

expected = getattr(original, name)(**inputs)
np.testing.assert_equal((result.shape, result.dtype), (expected.shape, expected.dtype))
tolerance = 1e-4 * np.abs(expected).max() if expected.dtype.kind == "f" else 0
np.testing.assert_allclose(result, expected, rtol=0, atol=tolerance, equal_nan=False)
print(f"{name}\tweft\tms={float(printed)}" if arguments.time else f"{name} matches NumPy")
