"""The workloads in NumPy, written in place so that they make few temporaries."""

import numpy as np

from formulas import GELU_CUBIC, GELU_SCALE, SUM_AXES, family, remap


def gelu(x, y):
    np.multiply(x, x, y)
    y *= GELU_SCALE * GELU_CUBIC
    y += GELU_SCALE
    y *= x
    np.tanh(y, y)
    y += 1
    y *= x
    y *= 0.5
    return y


def softmax(x, y):
    np.exp(np.subtract(x, x.max(-1, keepdims=True), y), y)
    y *= 1 / y.sum(-1, keepdims=True)
    return y


def variants(workload, inputs, y):
    spare = np.empty_like(y)

    def copied(x):
        np.copyto(y, x)
        return y

    def layernorm(x, gain, bias):
        np.subtract(x, x.mean(-1, keepdims=True), y)
        np.multiply(y, 1 / np.sqrt((y[:, None] @ y[:, :, None])[:, 0] / x.shape[-1] + 1e-5), y)
        return np.add(np.multiply(y, gain, y), bias, y)

    def attention(q, k, v):
        for head in range(len(q)):
            scores = (q[head] * 0.125) @ k[head].T
            np.matmul(softmax(scores, scores), v[head], y[head])
        return y

    def nearest(x, centres):
        offsets = x[:, None] - centres
        return np.einsum("nkd,nkd->nk", offsets, offsets).argmin(-1, out=y)

    def stencil(u):
        np.add(np.add(np.add(u[:-2, 1:-1], u[2:, 1:-1], y), u[1:-1, :-2], y), u[1:-1, 2:], y)
        return np.add(np.multiply(y, 0.1, y), np.multiply(u[1:-1, 1:-1], 0.6, spare), y)

    function = {
        "chain": lambda a, b, c, d, e: np.subtract(np.add(np.multiply(a, b, y), np.multiply(c, d, spare), y), e, y),
        "gelu": lambda x: gelu(x, y),
        "norm": lambda x, m, s: np.multiply(np.subtract(x, m, y), s, y),
        "transpose": lambda x: copied(x.transpose(workload.options)),
        "symm": lambda a: np.multiply(np.add(a, a.T, y), 0.5, y),
        "image": lambda x, m, s: np.divide(np.subtract(copied(x.transpose(0, 3, 1, 2)), 255 * m, y), 255 * s, y),
        "indices": lambda flat, shape: remap(flat, shape, workload.options),
        "stencil": stencil,
        "matmul": lambda a, b: np.matmul(a, b, y),
        "linear_gelu": lambda x, w, b: gelu(np.add(np.matmul(x, w, spare), b, spare), y),
        "linear_relu": lambda x, w, b: np.maximum(np.add(np.matmul(x, w, y), b, y), 0, out=y),
        "softmax": lambda x: softmax(x, y),
        "layernorm": layernorm,
        "attention": attention,
        "sum": lambda x: x.sum(SUM_AXES[workload.kind], out=y),
        "nearest": nearest,
    }[family(workload)]
    yield "in place", lambda: function(*inputs)
