"""The NumPy original of heat.cpp."""

import numpy as np


def heat(u):
    for _ in range(50):
        u = u + 0.2 * (np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1) - 4 * u)
    return u


def inputs():
    return {"u": np.random.default_rng(1).standard_normal((512, 512), np.float32)}
