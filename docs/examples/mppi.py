"""The NumPy original of mppi.cpp."""

import numpy as np

DT, MOST_CHANGE, CELLS_PER_METRE, TEMPERATURE = 0.05, 0.15, 20, 0.1


def mppi(plan, noise, cost_map):
    wanted_speed, turn = plan[:, :, None] + noise
    speed, last = np.empty_like(wanted_speed), np.float32(0)
    for step, wanted in enumerate(wanted_speed):
        speed[step] = last = np.clip(wanted, last - MOST_CHANGE, last + MOST_CHANGE).astype(np.float32)
    heading = np.cumsum(turn * DT, 0)
    x = np.cumsum(speed * np.cos(heading) * DT, 0)
    y = np.cumsum(speed * np.sin(heading) * DT, 0)

    side = len(cost_map)
    def cell(metres):
        return np.clip(metres * CELLS_PER_METRE + side // 2, 0, side - 1).astype(np.int64)
    cost = cost_map[cell(y), cell(x)].mean(0) + np.hypot(x[-1] - 3, y[-1] - 1)
    weights = np.exp((cost.min() - cost) / TEMPERATURE)
    return plan + noise @ (weights / weights.sum())


def inputs():
    y, x = np.mgrid[-100:100, -100:100] / CELLS_PER_METRE
    return {"plan": np.tile(np.float32([[1], [0]]), 56),
            "noise": np.random.default_rng(1).standard_normal((2, 56, 2000), np.float32) / 2,
            "cost_map": np.exp(-(x - 1.5)**2 - y**2).astype(np.float32)}
