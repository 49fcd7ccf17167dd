"""Times cases in one library. It answers each name on the standard input with a line: the seconds, or nothing.

usage: contender.py NumPy|PyTorch|JAX|Weft FOLDER [LIBRARY SIMULATED_THREADS]

NumPy goes first, and leaves a sample of each result in FOLDER, which the others must match. A peer that lacks
an operation, or gives another result, is left out of that case.
"""

import ctypes
import functools
import importlib
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from cases import OWN_TYPES, TYPES, cases

SAMPLE = 2000
SPARSE_SHARE = 0.02
TOLERANCES = {"float16": 2e-2, "float32": 2e-3, "complex64": 2e-3}


@functools.lru_cache(24)
def operand(name, dtype, form, layout):
    if name == "e":
        return operand("a", dtype, form, layout).copy()
    rng = np.random.default_rng(ord(name))
    rows, columns = layout.rows, layout.columns
    shape = {"u": (rows,), "v": (columns,), "s": (rows,), "i": ((rows, columns)[layout.axis],),
             "p": (rows, columns, columns), "q": (rows, columns, columns)}.get(name, (rows, columns))
    if name in "ij":
        return rng.integers(0, (rows, columns)[layout.axis], shape)
    if name == "m":
        return rng.random(shape, np.float32) < 0.5
    if np.issubdtype(dtype, np.integer):
        values = rng.integers(1, 12 if dtype == "int8" else 100000, shape, dtype)
    else:
        values = 0.1 + 0.8 * rng.random(shape)
        if np.issubdtype(dtype, np.complexfloating):
            values = values + 0.8j * rng.random(shape)
        if form in ("square", "batch") and name in "ap":  # symmetric and well conditioned
            values = (values + np.swapaxes(values, -1, -2).conj()) / columns + 2 * np.eye(columns)
        if name == "g":
            values *= rng.random(shape) < SPARSE_SHARE
        values = values.astype(dtype)
    return np.sort(values) if name == "s" else np.asfortranarray(values) if name == "a" and layout.transposed else values


def operands(case):
    return {name: operand(name, OWN_TYPES.get(name, TYPES[case.type])[0], case.entry.form, case.layout)
            for name in case.entry.operands()}


def sample_of(case, result):
    flat = np.asarray(result).reshape(-1)
    if case.entry.name.endswith("~"):
        return np.array([flat.mean(dtype=float), flat.std(dtype=float)])
    return np.append(flat[::1 + flat.size // SAMPLE].astype(complex), flat.size)


def matches(case, result, folder):
    sample, expected = sample_of(case, result), np.load(folder / f"{case.name}.npy")
    if case.entry.name.endswith("~"):
        return np.abs(sample - expected).max() < 0.05 * expected[1]
    tolerance = TOLERANCES.get(TYPES[case.type][0], 1e-9)
    return sample[-1] == expected[-1] and np.allclose(sample, expected, tolerance, tolerance * np.abs(expected[:-1]).max())


def seconds_of(call):
    """As timing.cpp, but a slow call runs once, which keeps the whole run to minutes."""
    times = []
    while len(times) < 3 or sum(times) < 0.02:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[-1] > 0.1:
            break
    return min(times)


def updated(x, update):
    y = x.clone() if hasattr(x, "clone") else x.copy()
    update(y)
    return y


def numpy_call(case, inputs):
    names = {"X": np, "S": importlib.import_module("scipy.special"), "L": importlib.import_module("scipy.linalg"),
             "FFT": importlib.import_module("scipy.fft"), "copy": lambda x: np.array(x, order="C"),
             "einsum": functools.partial(np.einsum, optimize=True), "rng": np.random.default_rng(1), "updated": updated,
             "added_at": lambda x, at, values: updated(x, lambda y: np.add.at(y, at, values))}
    names |= {"csr": importlib.import_module("scipy.sparse").csr_array, "windows": np.lib.stride_tricks.sliding_window_view}
    arrays = {name: names["csr"](value) if name == "g" else value for name, value in inputs.items()}
    call = eval(f"lambda: {case.entry.numpy}", names | arrays | {"A": case.layout.axis})
    # Every contender gives a row-major result.
    return (lambda: np.asarray(call(), order="C")) if case.layout.transposed else call


def torch_call(case, inputs):
    import torch
    names = {"X": torch, "S": torch.special, "F": torch.nn.functional, "L": torch.linalg, "FFT": torch.fft,
             "einsum": torch.einsum, "updated": updated, "copy": lambda x: x.clone(memory_format=torch.contiguous_format)}
    tensors = {name: torch.from_numpy(value) for name, value in inputs.items()}
    if "g" in tensors:
        tensors["g"] = tensors["g"].to_sparse_csr()
    call = eval(f"lambda: {case.entry.torch or case.entry.numpy}", names | tensors | {"A": case.layout.axis})
    return (lambda: torch.as_tensor(call()).contiguous()) if case.layout.transposed else call


def jax_call(case, inputs):
    import jax
    jax.config.update("jax_enable_x64", True)
    names = {"X": jax.numpy, "S": jax.scipy.special, "L": jax.scipy.linalg, "FFT": jax.numpy.fft, "copy": jax.numpy.copy,
             "einsum": jax.numpy.einsum, "added_at": lambda x, at, values: x.at[at].add(values), "A": case.layout.axis}
    # It has no strides, so it is given the transposition to do.
    flipped = {name for name, value in inputs.items() if not value.flags.c_contiguous}
    arrays = {name: jax.numpy.asarray(value.T if name in flipped else value) for name, value in inputs.items()}
    compiled = jax.jit(lambda given: eval(case.entry.numpy, names | {
        name: value.T if name in flipped else value for name, value in given.items()}))
    return lambda: compiled(arrays).block_until_ready()


def time_peer(peer, case, folder):
    make_call = {"NumPy": numpy_call, "PyTorch": torch_call, "JAX": jax_call}[peer]
    inputs = operands(case)
    if peer == "NumPy":  # its own sums of 16-bit floats are too rough to check others by
        wider = {name: value.astype("float32") if value.dtype == "float16" else value for name, value in inputs.items()}
        np.save(folder / f"{case.name}.npy", sample_of(case, make_call(case, wider)()))
    try:
        call = make_call(case, inputs)
        right = matches(case, call(), folder)
    except Exception:  # each library has its own for what it lacks
        return None
    return seconds_of(call) if right else None


class Strided(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("extents", ctypes.c_ssize_t * 3), ("strides", ctypes.c_ssize_t * 3)]


Check = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_ssize_t)


class Call(ctypes.Structure):
    _fields_ = [("operands", ctypes.POINTER(Strided)), ("check", Check), ("simulated_threads", ctypes.c_ssize_t),
                ("seconds", ctypes.c_double)]


def time_weft(case, folder, library, simulated_threads):
    arrays = list(operands(case).values())
    given = [Strided(x.ctypes.data, x.shape, tuple(stride // x.itemsize for stride in x.strides)) for x in arrays]
    verdicts = []

    def check(data, dtype, count):
        dtype = np.dtype(dtype.decode())
        verdicts.append(matches(case, np.frombuffer(ctypes.string_at(data, count * dtype.itemsize), dtype), folder))

    call = Call((Strided * len(given))(*given), Check(check), int(simulated_threads))
    getattr(ctypes.CDLL(library), case.symbol)(ctypes.byref(call))
    return call.seconds if verdicts == [True] else None


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    contender, samples, named = sys.argv[1], Path(sys.argv[2]), {case.name: case for case in cases()}
    for line in sys.stdin:
        chosen = named[line.strip()]
        seconds = time_weft(chosen, samples, *sys.argv[3:]) if contender == "Weft" else time_peer(contender, chosen, samples)
        print(seconds or "", flush=True)
