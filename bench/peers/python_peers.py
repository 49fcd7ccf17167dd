"""Times the workloads of $WEFT_WORKLOADS in one Python library, after checking each result against NumPy.

usage: python_peers.py NumPy|PyTorch|JAX
"""

import importlib
import math
import os
import sys
import timeit

import numpy as np

import workloads
import formulas

VARIANTS = {"NumPy": "numpy_variants", "PyTorch": "torch_variants", "JAX": "jax_variants"}


def best_ms(call):
    """By the method of harness.cpp."""
    calls = 1
    while (seconds := timeit.timeit(call, number=calls)) < 5e-4:
        calls *= 2
    runs = max(7, int(float(os.environ.get("WEFT_BENCH_SECONDS", 0.4)) / seconds))
    return 1e3 * min(timeit.repeat(call, number=calls, repeat=runs)) / calls


def inputs_of(workload):
    rng = np.random.default_rng(1)
    kind, sizes = workload.kind, workload.sizes

    def uniform(*shapes, dtype=np.float32):
        return [rng.random(shape, dtype) * 2 - 1 for shape in shapes]

    if kind in ("matmul", "matmul_f64", "bmm", "linear_gelu", "linear_relu"):
        *batch, rows, depth, columns = sizes
        bias = [columns] * kind.startswith("linear")
        return uniform((*batch, rows, depth), (*batch, depth, columns), *bias,
                       dtype=np.float64 if kind == "matmul_f64" else np.float32)
    if kind == "image":
        mean, deviation = uniform((3, 1, 1), (3, 1, 1))
        return [rng.integers(0, 256, sizes, np.uint8), mean, deviation + 2]
    if kind == "indices":
        return [rng.integers(0, math.prod(sizes[1:]), sizes[0]), np.array(sizes[1:])]
    if kind == "nearest":
        return uniform(sizes[:2], (sizes[2], sizes[1]))
    if kind == "gradient":
        layers = [uniform(shape, shape[1]) for shape in zip(sizes[1:], sizes[2:])]
        return [*uniform(sizes[:2]), np.arange(sizes[0]) % sizes[-1],
                *(array for w, b in layers for array in (w * math.sqrt(6 / len(w)), b / 10))]
    return uniform(*{
        "chain": [sizes] * 5,
        "norm_first": [sizes, *[(*sizes[1:2], 1, 1)] * 2],
        "norm_last": [sizes, *[sizes[-1]] * 2],
        "layernorm": [sizes, *[sizes[-1]] * 2],
        "symm": [sizes * 2],
        "gemv": [sizes, sizes[-1]],
        "attention": [sizes] * 3,
    }.get(kind, [sizes]))


def matches(kind, result, expected):
    result = np.asarray(result)
    if result.shape != expected.shape or result.dtype != expected.dtype:
        return False
    if kind == "nearest":  # rounding breaks near ties differently
        return (result != expected).mean() < 1e-3
    # Rounding can tip a unit across the kink of ReLU, which changes that sample's share of a gradient.
    tolerance = {"indices": 0, "transpose": 0, "gradient": 1e-2}.get(kind, 1e-4)
    return np.abs(result - expected).max() <= tolerance * np.abs(expected).max()


def calls_of(peer, workload):
    """Yields each variant's name and call, once it has given the right result."""
    if workload.group in ("encoder", "examples"):
        example = importlib.import_module(workload.kind)
        inputs, formula = list(example.inputs().values()), getattr(example, workload.kind)
        if peer == "NumPy":  # the original, which defines the result
            yield "original", lambda: formula(*inputs)
            return
    else:
        inputs, formula = inputs_of(workload), formulas.formula(np, workload)
    expected = np.asarray(formula(*inputs))
    variants = importlib.import_module(VARIANTS[peer]).variants
    for variant, call in variants(workload, inputs, np.zeros(expected.shape, expected.dtype)):
        if not matches(workload.kind, call(), expected):
            sys.exit(f"{workload.name} ({peer}, {variant}): the result is wrong")
        yield variant, call


if __name__ == "__main__":
    for workload in workloads.read(os.environ["WEFT_WORKLOADS"]):
        for variant, call in calls_of(sys.argv[1], workload):
            print(f"{workload.name}\t{variant}\tms={best_ms(call)}", flush=True)
