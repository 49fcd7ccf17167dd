"""The NumPy original of preprocess.cpp."""

import numpy as np


def preprocess(images):
    mean = np.float32([0.485, 0.456, 0.406])
    deviation = np.float32([0.229, 0.224, 0.225])
    cropped = images[:, 20:-20, 20:-20]
    padded = np.pad(np.flip(cropped, 2), [(0, 0), (4, 4), (4, 4), (0, 0)], "reflect")
    return np.ascontiguousarray(((padded.astype(np.float32) / 255 - mean) / deviation).transpose(0, 3, 1, 2))


def inputs():
    return {"images": np.random.default_rng(1).integers(0, 256, (16, 256, 256, 3), np.uint8)}
