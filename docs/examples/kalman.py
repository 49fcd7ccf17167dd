"""The NumPy original of kalman.cpp."""

import numpy as np


def kalman(measured):
    tracks = measured.shape[1]
    motion = np.eye(4) + 0.1 * np.eye(4, k=2)
    state, covariance = np.zeros((tracks, 4, 1)), np.broadcast_to(10 * np.eye(4), (tracks, 4, 4))
    for now in measured[..., None]:
        state, covariance = motion @ state, motion @ covariance @ motion.T + 0.01 * np.eye(4)
        rows = covariance[:, :2]
        gain = np.linalg.solve(rows[:, :, :2] + 0.25 * np.eye(2), rows).swapaxes(1, 2)
        seen = ~np.isnan(now).any(1, keepdims=True)
        state, covariance = (np.where(seen, state + gain @ (now - state[:, :2]), state),
                             np.where(seen, covariance - gain @ rows, covariance))
    return state[..., 0]


def inputs():
    rng = np.random.default_rng(1)
    start, velocity = rng.standard_normal((2, 5000, 2))
    measured = start + 0.1 * np.arange(40)[:, None, None] * velocity + 0.5 * rng.standard_normal((40, 5000, 2))
    measured[rng.random((40, 5000)) < 0.2] = np.nan
    return {"measured": measured}
