"""The NumPy original of encoder.cpp."""

import math

import numpy as np


def layer_norm(x, gain, bias):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain + bias


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def gelu_tanh(x):
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def encoder(x, heads, w_qkv, b_qkv, w_out, b_out, w_up, b_up, w_down, b_down, gains, biases):
    q, k, v = (x @ w_qkv + b_qkv).reshape(len(x), 3, heads, -1).transpose(1, 2, 0, 3)
    mixed = (softmax(q @ k.swapaxes(1, 2) / math.sqrt(q.shape[2])) @ v).transpose(1, 0, 2)
    y = layer_norm(x + mixed.reshape(x.shape) @ w_out + b_out, gains[0], biases[0])
    return layer_norm(y + gelu_tanh(y @ w_up + b_up) @ w_down + b_down, gains[1], biases[1])


def inputs(positions=512, width=768, heads=12):
    rng = np.random.default_rng(1)

    def normal(*shape):
        return rng.standard_normal(shape, np.float32)

    arrays = {"x": normal(positions, width), "heads": np.int64(heads)}
    for name, rows, columns in [("qkv", 1, 3), ("out", 1, 1), ("up", 1, 4), ("down", 4, 1)]:
        arrays[f"w_{name}"] = normal(rows * width, columns * width) / math.sqrt(rows * width)
        arrays[f"b_{name}"] = normal(columns * width) / 10
    return {**arrays, "gains": 1 + normal(2, width) / 10, "biases": normal(2, width) / 10}
