"""Runs the tests of weft-mpi on each number of processes, between NumPy's writing files and its reading them.

usage: check.py MPIEXEC PROGRAM COUNT...
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

mpiexec, program, *counts = sys.argv[1:]
numbered = np.arange(7.0 * 4 * 6).reshape(7, 4, 6)
as_numpy_saves = io.BytesIO()
np.save(as_numpy_saves, numbered)

with tempfile.TemporaryDirectory(prefix="weft-mpi-") as name:
    folder = Path(name)
    np.save(folder / "plain.npy", numbered)
    np.save(folder / "fortran.npy", np.asfortranarray(numbered))
    np.save(folder / "swapped.npy", numbered.astype(">f8"))
    np.save(folder / "narrow.npy", np.asfortranarray(numbered.astype(">i2")))
    np.save(folder / "long.npy", np.asfortranarray(np.arange(3 * 200_003, dtype="i4").reshape(3, -1)))
    (folder / "truncated.npy").write_bytes(as_numpy_saves.getvalue()[:-1])
    (folder / "damaged.npy").write_bytes(b"not an array at all")

    # Each run also loads what the earlier ones have saved.
    for count in counts:
        subprocess.run([mpiexec, "-n", count, Path(program).resolve(), "--order", "decl"], cwd=folder, check=True)
        for axis in range(numbered.ndim):
            saved = folder / f"saved-{count}-{axis}.npy"
            np.testing.assert_array_equal(np.load(saved), numbered)
            np.testing.assert_equal(saved.read_bytes(), as_numpy_saves.getvalue())
