"""The models of $WEFT_WORKLOADS in PyTorch. In float64 they give the results that every contender must match.

usage: torch_models.py PyTorch|torch.compile    times them
       torch_models.py Weft PROGRAM             hands each one's inputs and results to Weft's program

Each model is a function that gives its inputs, and one that yields a name and a call for each way of running it, the
plainest first. The second passes what torch.compile should take to `prepare`. A call returns a list of tensors.
"""

import functools
import math
import os
import subprocess
import sys
import tempfile
import warnings

import numpy as np
import torch
import torch.nn.functional as F

import workloads
from python_peers import best_ms

# Errors are relative to a result's greatest element.
TOLERANCE = 1e-4
KINKED_TOLERANCE = 1e-2  # rounding can tip a unit across the kink of ReLU, or change the greatest of a window
ROUNDED_TOLERANCE = 1e-1  # for PyTorch's kernels that round the activations to 8 bits


def weights(*shape):
    return torch.randn(shape) / math.sqrt(math.prod(shape[1:]))


def gains(count):
    return 1 + torch.randn(count) / 10


def eager(function):
    return function


def packed_bytes(whole, scale):
    """The product with weights in FBGEMM's own order. It quantises its input, to 7 bits."""
    rows = torch._make_per_channel_quantized_tensor(whole, scale.double(), torch.zeros(len(scale), dtype=torch.long), 0)
    packed = torch.ops.quantized.linear_prepack(rows, None)
    return lambda x: torch.ops.quantized.linear_dynamic(x, packed, True)


# A Llama decoder

WIDTH, HEAD_WIDTH, KEY_HEADS, INNER, VOCABULARY, GROUP = 768, 64, 4, 2048, 16000, 32
MATRICES = {"q": (WIDTH, WIDTH), "k": (KEY_HEADS * HEAD_WIDTH, WIDTH), "v": (KEY_HEADS * HEAD_WIDTH, WIDTH),
            "out": (WIDTH, WIDTH), "gate": (INNER, WIDTH), "up": (INNER, WIDTH), "down": (WIDTH, INNER)}


def decoder_inputs(workload):
    """A weight is (nibble - 8) * step * scale, with a step for each group and a scale for each row. Each of the four
    ways of storing them holds those exactly."""
    layers, count, cached = workload.sizes
    angles = torch.outer(torch.arange(cached, cached + count), 1e4 ** -(torch.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH))
    inputs = {"embedded": torch.randn(count, WIDTH), "cos": angles.cos(), "sin": angles.sin(), "last_gain": gains(WIDTH)}
    matrices = {"head": (VOCABULARY, WIDTH)}
    for k in range(layers):
        matrices |= {f"{k}.{name}": shape for name, shape in MATRICES.items()}
        inputs |= {f"{k}.{name}": gains(WIDTH) for name in ("attention_gain", "mlp_gain")}
        inputs |= {f"{k}.{name}": torch.randn(KEY_HEADS, cached + count, HEAD_WIDTH) for name in ("keys", "values")}
    for name, (rows, columns) in matrices.items():
        inputs |= {f"{name}.nibbles": torch.randint(1, 16, (rows, columns // GROUP, GROUP), dtype=torch.uint8),
                   f"{name}.steps": torch.randint(1, 16, (rows, columns // GROUP, 1)).float(),
                   f"{name}.scale": torch.randint(3, 8, (rows, 1, 1)) / 2**13}
    return inputs


def decoder_layer(x, cos, sin, attention_gain, mlp_gain, keys, values, q, k, v, out, gate, up, down):
    def heads(y):
        return y.view(len(x), -1, HEAD_WIDTH).transpose(0, 1)

    def rotated(y):
        low, high = heads(y).chunk(2, -1)
        return torch.cat([low * cos - high * sin, high * cos + low * sin], -1)

    h = F.rms_norm(x, [WIDTH], attention_gain, 1e-6)
    keys[:, -len(x):], values[:, -len(x):] = rotated(k(h)), heads(v(h))
    mixed = F.scaled_dot_product_attention(rotated(q(h))[None], keys[None], values[None], is_causal=len(x) > 1,
                                           enable_gqa=True)
    x = x + out(mixed[0].transpose(0, 1).flatten(1))
    h = F.rms_norm(x, [WIDTH], mlp_gain, 1e-6)
    return x + down(F.silu(gate(h)) * up(h))


def decoder(workload, inputs, prepare):
    (layers, count, _), (bits,) = workload.sizes, workload.options

    def dense(whole, scale):
        w = whole * scale[:, None]
        return lambda x: F.linear(x, w)

    def by_vector(whole, scale):
        w = whole * scale[:, None]
        return lambda x: torch.mv(w, x[0])[None]

    def packed_halves(whole, scale):
        packed = torch.ops.quantized.linear_prepack_fp16(whole * scale[:, None], None)
        return lambda x: torch.ops.quantized.linear_dynamic_fp16(x, packed)

    def summed(whole, scale):
        """The compiler fuses a conversion into a sum, but not into a matrix product."""
        w = whole.to(torch.float16 if bits == 16 else torch.int8)
        return lambda x: (x[:, None] * w).sum(-1) * scale

    def call(make_linear, prepare):
        def linear(name):
            whole = ((inputs[f"{name}.nibbles"].char() - 8) * inputs[f"{name}.steps"].char()).flatten(1)
            return make_linear(whole, inputs[f"{name}.scale"].flatten())

        arguments = [[inputs[f"{k}.{name}"] for name in ("attention_gain", "mlp_gain", "keys", "values")] +
                     [linear(f"{k}.{name}") for name in MATRICES] for k in range(layers)]
        layer, head = prepare(decoder_layer), prepare(linear("head"))

        def logits():
            x = inputs["embedded"]
            for own in arguments:
                x = layer(x, inputs["cos"], inputs["sin"], *own)
            return [head(F.rms_norm(x[-1:], [WIDTH], inputs["last_gain"], 1e-6))]
        return logits

    if prepare is not eager:
        yield "compiled", call(dense if bits == 32 else summed, prepare)
        return
    yield "linear", call(dense, eager)
    if count == 1:
        name, make_linear = {32: ("mv", by_vector), 16: ("FBGEMM", packed_halves), 8: ("rounded", packed_bytes)}[bits]
        yield name, call(make_linear, eager)


def bytes_inputs(workload):
    count, rows, width = workload.sizes
    return {"x": torch.randint(-64, 64, (rows, width), dtype=torch.int8), "scale": gains(width),
            "weights": torch.randint(-127, 128, (count, width, width), dtype=torch.int8)}


def bytes_product(workload, inputs, prepare):
    x, scale = inputs["x"].to(inputs["scale"].dtype), inputs["scale"]
    if x.dtype == torch.float64:
        yield "original", lambda: [torch.stack([F.linear(x, w.double()) * scale for w in inputs["weights"]])]
    yield "_int_mm", lambda: [torch.stack([torch._int_mm(inputs["x"], w.T) * scale for w in inputs["weights"]])]
    products = [packed_bytes(w, scale) for w in inputs["weights"]]
    yield "rounded", lambda: [torch.stack([product(x) for product in products])]


# Single layers. Images have their channels last in the inputs and the results, but for the kind m_conv_nchw.

def channels_first(x):
    return x.permute(0, 3, 1, 2)


def channels_last(x):
    return x.permute(0, 2, 3, 1)


def layer_inputs(workload):
    if workload.kind == "m_attention":
        return {name: torch.randn(workload.sizes) for name in ("q", "k", "v", "upstream")}
    batch, rows, columns, channels, outputs = workload.sizes
    _, window, stride = workload.options
    inputs = {"x": torch.randn(batch, rows, columns, channels),
              "upstream": torch.randn(batch, (rows - 1) // stride + 1, (columns - 1) // stride + 1, outputs)}
    if workload.kind == "m_conv_nchw":
        inputs = {name: channels_first(images).contiguous() for name, images in inputs.items()}
    if workload.kind == "m_batch_norm":
        return inputs | {"gain": gains(channels), "bias": torch.randn(channels)}
    depth = channels if workload.kind.startswith("m_conv") else 1
    return inputs if workload.kind == "m_max_pool" else inputs | {"w": weights(outputs, depth, window, window)}


def convolved(x, w, stride=1):
    return F.conv2d(x, w, stride=stride, padding=w.shape[-1] // 2, groups=x.shape[1] // w.shape[1])


def single_layer(workload, inputs, prepare):
    kind, is_backward, upstream = workload.kind, workload.options[0], inputs.pop("upstream")
    if "w" in inputs and kind != "m_conv_nchw":
        inputs["w"] = inputs["w"].contiguous(memory_format=torch.channels_last)
    layer = prepare({
        "m_attention": lambda q, k, v: F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0],
        "m_conv_nchw": lambda x, w: convolved(x, w, workload.options[2]),
        "m_max_pool": lambda x: channels_last(F.max_pool2d(channels_first(x), 3, 2, 1)),
        "m_batch_norm": lambda x, gain, bias: channels_last(F.batch_norm(channels_first(x), None, None, gain, bias, True)),
    }.get(kind, lambda x, w: channels_last(convolved(channels_first(x), w, workload.options[2]))))
    if not is_backward:
        yield "forward", lambda: [layer(**inputs)]
        return
    # Nobody needs the gradient by a colour image.
    targets = [tensor.requires_grad_() for name, tensor in inputs.items() if (name, workload.sizes[3:4]) != ("x", (3,))]
    if kind == "m_attention":
        yield "forward and backward", lambda: torch.autograd.grad(layer(**inputs), targets, upstream)
    else:
        y = layer(**inputs)
        yield "backward", lambda: torch.autograd.grad(y, targets, upstream, retain_graph=True)


# Training

def learned(inputs):
    return {name: tensor.clone().requires_grad_() for name, tensor in inputs.items()
            if name != "x" and tensor.is_floating_point()}


def adam_step(parameters, loss, clips=False):
    """The call returns the first moments of the first and the last parameter."""
    tensors = list(parameters.values())
    optimiser = torch.optim.Adam(tensors, 1e-4, fused=True)

    def step():
        optimiser.zero_grad()
        loss(parameters).backward()
        if clips:
            torch.nn.utils.clip_grad_norm_(tensors, 1)
        optimiser.step()
        return [optimiser.state[tensors[k]]["exp_avg"] for k in (0, -1)]
    return step


def cnn_inputs(workload):
    """A stem, a block of ResNet and one of MobileNetV2."""
    inputs = {"x": torch.randn(*workload.sizes, 3), "labels": torch.arange(workload.sizes[0]) % 10}
    units = {"stem": (32, 3, 3), "first": (64, 32, 3), "second": (64, 64, 3), "skip": (64, 32, 1),
             "expand": (256, 64, 1), "depthwise": (256, 1, 3), "project": (64, 256, 1)}
    for name, (outputs, depth, window) in units.items():
        inputs |= {f"{name}.w": weights(outputs, depth, window, window), f"{name}.gain": gains(outputs),
                   f"{name}.bias": gains(outputs) - 1}
    return inputs | {"head": weights(10, 64), "head.bias": gains(10) - 1}


def cnn(workload, inputs, prepare):
    running = {name: (torch.zeros_like(gain), torch.ones_like(gain)) for name, gain in inputs.items() if "gain" in name}

    @prepare
    def loss(p, x):
        def unit(name, x, stride=1):
            return F.batch_norm(convolved(x, p[f"{name}.w"], stride), *running[f"{name}.gain"], p[f"{name}.gain"],
                                p[f"{name}.bias"], True)

        stem = F.max_pool2d(unit("stem", x).relu_(), 3, 2, 1)
        residual = (unit("second", unit("first", stem, 2).relu_()) + unit("skip", stem, 2)).relu_()
        wide = F.relu6(unit("depthwise", F.relu6(unit("expand", residual))))
        features = (residual + unit("project", wide)).mean((2, 3))
        return F.cross_entropy(F.linear(features, p["head"], p["head.bias"]), inputs["labels"])

    layouts = {"channels last": torch.channels_last} | ({"channels first": torch.contiguous_format} if prepare is eager else {})
    for name, layout in layouts.items():
        laid_out = {key: tensor.to(memory_format=layout) if tensor.ndim == 4 else tensor for key, tensor in inputs.items()}
        x = channels_first(inputs["x"]).contiguous(memory_format=layout)
        yield name, adam_step(learned(laid_out), functools.partial(loss, x=x))


def deep_inputs(workload):
    """Residual blocks of layer norm, two products with GELU between them, and dropout."""
    depth, batch, width = workload.sizes
    inputs = {"x": torch.randn(batch, width), "labels": torch.arange(batch) % 10}
    for k in range(depth):
        inputs |= {f"{k}.up": weights(2 * width, width), f"{k}.down": weights(width, 2 * width),
                   f"{k}.gain": gains(width), f"{k}.bias": gains(width) - 1}
    return inputs | {"head": weights(10, width)}


def deep(workload, inputs, prepare):
    @prepare
    def block(h, rate, up, down, gain, bias):
        return h + F.dropout(F.linear(F.gelu(F.linear(F.layer_norm(h, gain.shape, gain, bias), up)), down), rate)

    def loss(p, rate):
        h = inputs["x"].detach().requires_grad_(prepare is not eager)  # so that one compiled block serves all
        for k in range(workload.sizes[0]):
            h = block(h, rate, *(p[f"{k}.{name}"] for name in ("up", "down", "gain", "bias")))
        return F.cross_entropy(F.linear(h, p["head"]), inputs["labels"])

    # Each library has its own masks, so the step that is checked drops nothing.
    checked, timed = (adam_step(learned(inputs), functools.partial(loss, rate=rate), clips=True) for rate in (0.0, 0.1))
    moments = checked()
    yield "fused Adam", lambda: timed() and moments


def lstm_inputs(workload):
    steps, batch, width, vocabulary = workload.sizes
    return {"tokens": torch.randint(vocabulary, (steps + 1, batch)), "embeddings": torch.randn(vocabulary, width),
            "of_input": weights(4 * width, width), "of_state": weights(4 * width, width),
            "bias": weights(1, 4 * width), "head": weights(vocabulary, width)}


def lstm(workload, inputs, prepare):
    @prepare
    def cell(given, h, c, of_state):
        admit, forget, fresh, out = torch.addmm(given, h, of_state.T).chunk(4, 1)
        c = forget.sigmoid() * c + admit.sigmoid() * fresh.tanh()
        return out.sigmoid() * c.tanh(), c

    def gradients():
        h, c = (p["head"].new_zeros(workload.sizes[1:3], requires_grad=True) for _ in range(2))
        outputs = []
        for given in F.linear(F.embedding(tokens[:-1], p["embeddings"]), p["of_input"], p["bias"][0]):
            h, c = cell(given, h, c, p["of_state"])
            outputs.append(h)
        loss = F.cross_entropy(F.linear(torch.cat(outputs), p["head"]), tokens[1:].flatten())
        return torch.autograd.grad(loss, list(p.values()))

    p, tokens = learned(inputs), inputs["tokens"]
    yield "Python loop", gradients


MODELS = {"m_decoder": (decoder_inputs, decoder), "m_bytes": (bytes_inputs, bytes_product), "m_cnn": (cnn_inputs, cnn),
          "m_deep": (deep_inputs, deep), "m_lstm": (lstm_inputs, lstm)}
# The other kinds would compile to the same kernels as they call eagerly.
COMPILED = {"m_decoder", "m_max_pool", "m_batch_norm", "m_cnn", "m_deep", "m_lstm"}


def is_timed(contender, workload):
    if (workload.kind, workload.options) == ("m_decoder", (4,)):  # which is measured against Weft's own int8
        return contender == "Weft"
    return contender != "torch.compile" or workload.kind in COMPILED


def run(contender, workload):
    make_inputs, variants = MODELS.get(workload.kind, (layer_inputs, single_layer))
    torch.manual_seed(1)
    inputs = make_inputs(workload)
    wide = {name: tensor.double() if tensor.is_floating_point() else tensor for name, tensor in inputs.items()}
    expected = [result.detach().float().flatten() for result in next(variants(workload, wide, eager))[1]()]
    tolerance = KINKED_TOLERANCE if workload.kind == "m_cnn" else TOLERANCE
    if contender == "Weft":
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            np.savez(file, **inputs, **{f"result{k}": result for k, result in enumerate(expected)},
                     results=len(expected), tolerance=tolerance)
            file.flush()
            return subprocess.run([sys.argv[2], f"--benchmark_filter=^{workload.name}$"],
                                  env=os.environ | {"WEFT_BENCH_MODEL": file.name}).returncode == 0

    prepare = eager
    if contender == "torch.compile":
        torch.compiler.reset()
        prepare = functools.partial(torch.compile, dynamic=False)
    for variant, call in variants(workload, inputs, prepare):
        for result, right in zip(call(), expected, strict=True):
            error = (result.flatten() - right).abs().max() / right.abs().max()
            if not error <= (ROUNDED_TOLERANCE if variant == "rounded" else tolerance):
                print(f"{workload.name} ({contender}, {variant}): the error is {error:.2g}", file=sys.stderr)
                return False
        print(f"{workload.name}\t{variant}\tms={best_ms(call)}", flush=True)
    return True


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # PyTorch's quantised kernels are deprecated
    if sys.argv[1] == "torch.compile":
        import torch._functorch.config
        torch._functorch.config.donated_buffer = False  # or a backward pass could not be repeated
    chosen = [workload for workload in workloads.read(os.environ["WEFT_WORKLOADS"]) if is_timed(sys.argv[1], workload)]
    sys.exit(not all([run(sys.argv[1], workload) for workload in chosen]))
