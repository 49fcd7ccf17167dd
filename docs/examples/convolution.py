"""The NumPy original of convolution.cpp."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def convolution(x, filters, bias):
    windows = sliding_window_view(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2))
    return np.maximum(np.einsum("nhwcij,ocij->nhwo", windows, filters, optimize=True) + bias, 0)


def inputs():
    rng = np.random.default_rng(1)
    shapes = {"x": (8, 56, 56, 32), "filters": (64, 32, 3, 3), "bias": 64}
    return {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
