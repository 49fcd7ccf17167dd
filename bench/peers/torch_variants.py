"""The workloads in PyTorch, with its fused kernels wherever it has one."""

import torch
import torch.nn.functional as F

from formulas import SUM_AXES, family, remap


def attention(q, k, v):
    return F.scaled_dot_product_attention(q[None], k[None], v[None])[0]  # the fused kernel needs four axes


def encoder(x, heads, w_qkv, b_qkv, w_out, b_out, w_up, b_up, w_down, b_down, gains, biases):
    q, k, v = torch.addmm(b_qkv, x, w_qkv).view(len(x), 3, int(heads), -1).permute(1, 2, 0, 3)
    mixed = attention(q, k, v).transpose(0, 1).reshape(x.shape)
    x = F.layer_norm(torch.addmm(b_out, mixed, w_out).add_(x), x.shape[1:], gains[0], biases[0])
    hidden = torch.ops.aten.gelu_(torch.addmm(b_up, x, w_up), approximate="tanh")
    return F.layer_norm(torch.addmm(b_down, hidden, w_down).add_(x), x.shape[1:], gains[1], biases[1])


@torch.enable_grad()
def gradient(x, labels, *parameters):
    *hidden, last = zip(parameters[::2], parameters[1::2])
    for w, b in hidden:
        x = torch.addmm(b, x, w).relu_()
    loss = F.cross_entropy(torch.addmm(last[1], x, last[0]), labels, reduction="sum")
    return torch.autograd.grad(loss, parameters)[0]


def variants(workload, inputs, y):
    torch.set_grad_enabled(False)
    *inputs, y = (torch.tensor(array) for array in (*inputs, y))
    if workload.kind == "gradient":
        for parameter in inputs[2:]:
            parameter.requires_grad_()

    def stencil(u):
        torch.add(u[:-2, 1:-1], u[2:, 1:-1], out=y).add_(u[1:-1, :-2]).add_(u[1:-1, 2:])
        return y.mul_(0.1).add_(u[1:-1, 1:-1], alpha=0.6)

    functions = {
        "chain": {"addcmul": lambda a, b, c, d, e: torch.mul(a, b, out=y).addcmul_(c, d).sub_(e)},
        "gelu": {"gelu": lambda x: F.gelu(x, approximate="tanh", out=y)},
        "norm": {"sub, mul": lambda x, m, s: torch.sub(x, m, out=y).mul_(s),
                 "addcmul": lambda x, m, s: torch.addcmul(-m * s, x, s, out=y)},
        "transpose": {"copy": lambda x: y.copy_(x.permute(workload.options))},
        "symm": {"lerp": lambda a: torch.lerp(a, a.T, 0.5, out=y),
                 "copy, lerp": lambda a: y.copy_(a.T).lerp_(a, 0.5)},
        "image": {"in place": lambda x, m, s: y.copy_(x.permute(0, 3, 1, 2)).sub_(255 * m).div_(255 * s)},
        "indices": {"arithmetic": lambda flat, shape: remap(flat, shape.tolist(), workload.options)},
        "stencil": {"in place": stencil},
        "matmul": {"matmul": lambda a, b: (torch.mv if b.ndim == 1 else torch.matmul)(a, b, out=y)},
        "linear_gelu": {"addmm": lambda x, w, b: torch.ops.aten.gelu_(torch.addmm(b, x, w, out=y), approximate="tanh")},
        "linear_relu": {"addmm": lambda x, w, b: torch.addmm(b, x, w, out=y).relu_()},
        "softmax": {"softmax": lambda x: torch.softmax(x, -1, out=y)},
        "layernorm": {"layer_norm": lambda x, gain, bias: F.layer_norm(x, gain.shape, gain, bias)},
        "attention": {"fused": attention},
        "sum": {"sum": lambda x: torch.sum(x, SUM_AXES[workload.kind], out=y)},
        "nearest": {"broadcast": lambda x, c: (x[:, None] - c).square_().sum(-1).argmin(-1),
                    "cdist": lambda x, c: torch.cdist(x, c).argmin(-1)},
        "encoder": {"fused attention": encoder},
        "gradient": {"autograd": gradient},
    }[family(workload)]
    for variant, function in functions.items():
        yield variant, lambda: function(*inputs)
    # Compiled products call the same kernels as eager ones.
    if workload.group in ("elementwise", "reductions"):
        torch.compiler.reset()
        compiled = torch.compile(next(iter(functions.values())), dynamic=False)
        yield "compiled", lambda: compiled(*inputs)
