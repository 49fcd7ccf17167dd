"""Compares a program's results with NumPy's and SciPy's, on random shapes. Usage: parity.py PROGRAM DTYPE..."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import scipy.integrate
import scipy.linalg
import scipy.special

SEEDS = 12


def inputs_of(seed, dtype):
    rng = np.random.default_rng(seed)
    batch, rows, columns = rng.choice([1, 2, 5]), *rng.choice([2, 3, 4, 7, 16, 33, 70, 131], 2)

    def draw(*shape):
        if dtype.kind == "i":
            return rng.integers(-9, 10, shape).astype(dtype)
        return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape) * (dtype.kind == "c")).astype(dtype)

    square = draw(batch, rows, rows)
    holes = np.where(rng.random((rows, columns)) < 0.4, np.nan if dtype.kind != "i" else 0, draw(rows, columns))
    return {"strided": np.array(seed % 2 == 1), "a": draw(rows, columns), "b": draw(rows, columns), "u": draw(rows),
            "v": draw(columns), "p": draw(batch, rows, columns), "holes": holes.astype(dtype),
            "g": (square + 3 * rows * np.eye(rows)).astype(dtype),  # well conditioned
            "h": (square @ square.conj().swapaxes(1, 2) + rows * np.eye(rows)).astype(dtype),  # positive definite
            "s": np.cumsum(rng.random(columns) + 0.1) - 2, "m": rng.random((rows, columns)) < 0.5,
            "i": rng.integers(-rows, rows, columns), "j": rng.integers(-columns, columns, (rows, columns))}


def updated(x, update):
    update(y := x.copy())
    return y


def assigned(x, where, values):
    return updated(x, lambda y: y.__setitem__(where, values))


def each(function, *batches):
    return np.stack([function(*matrices) for matrices in zip(*batches)])


warnings.simplefilter("ignore")
faults, count = [], 0
for dtype in map(np.dtype, sys.argv[2:]):
    tolerance = 2e-4 if dtype in ("float32", "complex64") else 1e-11
    for seed in range(SEEDS):
        inputs = inputs_of(seed, dtype)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "inputs"), **inputs)
            subprocess.run([sys.argv[1], folder, dtype.name], check=True)
            results = dict(np.load(Path(folder, "results.npz")))
        for formula, result in results.items():
            expected = np.asarray(eval(formula, globals() | inputs))
            scale = np.abs(np.nan_to_num(expected.astype(complex), posinf=0, neginf=0)).max(initial=1)
            count += 1
            if result.shape != expected.shape or not np.allclose(result, expected, tolerance, tolerance * scale, True):
                faults.append(f"{formula} of {dtype}, seed {seed}: {result.shape} {result.ravel()[:5]}, "
                              f"not {expected.shape} {expected.ravel()[:5]}")
print(f"{count - len(faults)} of {count} results match")
sys.exit("\n".join(faults) or (None if count else "there are no results"))
