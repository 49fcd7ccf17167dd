"""The NumPy original of kmeans.cpp."""

from pathlib import Path

import numpy as np


def kmeans(x):
    centres = x[:10]
    for _ in range(20):
        nearest = np.square(x[:, None] - centres).sum(2).argmin(1)
        members = (nearest == np.arange(10)[:, None]).astype(np.float32)
        centres = members @ x / members.sum(1, keepdims=True)
    return centres


def inputs():
    return {"x": np.load(Path(__file__).parent / "digits/images.npy").reshape(-1, 64).astype(np.float32)}
