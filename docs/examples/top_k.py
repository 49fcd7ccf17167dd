"""The NumPy original of top_k.cpp."""

import numpy as np


def top_k(x):
    batch, length, channels = x.shape
    lanes = x.transpose(0, 2, 1)
    best = np.argpartition(lanes, -5)[..., -5:]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(lanes, best, -1)), -1)
    flat = np.arange(batch * channels).reshape(batch, channels, 1) * length + best
    b, c, i = np.unravel_index(flat, lanes.shape)
    return np.ravel_multi_index((b, i, c), x.shape)


def inputs():
    return {"x": np.random.default_rng(1).permutation(32 * 1000 * 48).reshape(32, 1000, 48).astype(np.float32)}
