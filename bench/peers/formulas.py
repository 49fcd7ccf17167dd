"""Each kind of workload as one would write it down, for NumPy or jax.numpy."""

import math

GELU_SCALE, GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715
SUM_AXES = {"sum_all": None, "sum_rows": 1, "sum_cols": 0}


def family(workload):
    """The kind, where those that differ only in shapes or types have one name."""
    return {"norm_first": "norm", "norm_last": "norm", "matmul_f64": "matmul", "gemv": "matmul", "bmm": "matmul",
            **dict.fromkeys(SUM_AXES, "sum")}.get(workload.kind, workload.kind)


def remap(flat, shape, axes):
    """Unravels, permutes and ravels by integer arithmetic, in any of the libraries."""
    index = []
    for axis in range(len(axes) - 1, 0, -1):
        quotient = flat // shape[axis]
        index, flat = [flat - quotient * shape[axis], *index], quotient
    index = [flat, *index]
    flat = index[axes[0]]
    for axis in axes[1:]:
        flat = flat * shape[axis] + index[axis]
    return flat


def formula(xp, workload):
    def gelu(x):
        return 0.5 * x * (1 + xp.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x)))

    def softmax(x):
        weights = xp.exp(x - x.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True)

    def layernorm(x, gain, bias):
        x = x - x.mean(-1, keepdims=True)
        return x * (1 / xp.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)) * gain + bias

    def stencil(u):
        centre = u[1:-1, 1:-1]
        return centre + 0.1 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre)

    def gradient(x, labels, *parameters):
        weights, biases, values = parameters[::2], parameters[1::2], [x]
        for w, b in zip(weights[:-1], biases):
            values.append(xp.maximum(values[-1] @ w + b, 0))
        slope = softmax(values[-1] @ weights[-1] + biases[-1]) - xp.eye(len(biases[-1]), dtype=x.dtype)[labels]
        for w, value in zip(weights[:0:-1], values[:0:-1]):
            slope = slope @ w.T * (value > 0)
        return x.T @ slope

    return {
        "chain": lambda a, b, c, d, e: a * b + c * d - e,
        "gelu": gelu,
        "norm": lambda x, m, s: (x - m) * s,
        "transpose": lambda x: x.transpose(workload.options),
        "symm": lambda a: 0.5 * (a + a.T),
        "image": lambda x, m, s: (x.transpose(0, 3, 1, 2).astype("float32") / 255 - m) / s,
        "indices": lambda flat, shape: remap(flat, shape, workload.options),
        "stencil": stencil,
        "matmul": lambda a, b: a @ b,
        "linear_gelu": lambda x, w, b: gelu(x @ w + b),
        "linear_relu": lambda x, w, b: xp.maximum(x @ w + b, 0),
        "softmax": softmax,
        "layernorm": layernorm,
        "attention": lambda q, k, v: softmax(q @ k.swapaxes(1, 2) / 8) @ v,
        "sum": lambda x: x.sum(SUM_AXES[workload.kind]),
        "nearest": lambda x, c: ((x[:, None] - c)**2).sum(-1).argmin(-1),
        "gradient": gradient,
    }[family(workload)]
