"""The NumPy original of pca.cpp."""

from pathlib import Path

import numpy as np


def pca(images):
    components = np.linalg.eigh(np.cov(images.T))[1][:, :-11:-1]
    signs = np.sign(np.take_along_axis(components, np.abs(components).argmax(0)[None], 0))
    return (images - images.mean(0)) @ (components * signs)


def inputs():
    return {"images": np.load(Path(__file__).parent / "digits/images.npy").reshape(-1, 64).astype(float)}
