"""The NumPy original of vorticity.cpp."""

import numpy as np


def vorticity(start):
    viscosity, time_step, n = 1e-3, 1e-2, len(start)
    kx, ky = np.meshgrid(np.fft.rfftfreq(n, 1 / n), np.fft.fftfreq(n, 1 / n))
    k2 = kx * kx + ky * ky
    to_stream = np.divide(1, k2, out=np.zeros_like(k2), where=k2 != 0)
    decay = np.exp(-viscosity * time_step * k2) * (3 * np.maximum(abs(kx), abs(ky)) < n)

    def slope(k, field):
        return np.fft.irfft2(1j * k * field, (n, n))

    w = np.fft.rfft2(start)
    for _ in range(20):
        advection = slope(ky, w * to_stream) * slope(kx, w) - slope(kx, w * to_stream) * slope(ky, w)
        w = decay * (w - time_step * np.fft.rfft2(advection))
    return np.fft.irfft2(w, (n, n))


def inputs():
    x, y = np.meshgrid(*[np.linspace(0, 2 * np.pi, 256, endpoint=False)] * 2)
    return {"start": np.sin(x) * np.cos(2 * y) + np.cos(3 * x + y) + 0.5 * np.sin(5 * x - 2 * y)}
