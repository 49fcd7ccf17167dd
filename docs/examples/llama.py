"""The NumPy original of llama.cpp, which has no cache. It writes small checkpoints, and checks the program on them.

usage: llama.py PROGRAM
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

CONFIG = {"model_type": "llama", "hidden_act": "silu", "vocab_size": 101, "hidden_size": 96, "intermediate_size": 160,
          "num_hidden_layers": 2, "num_attention_heads": 6, "rms_norm_eps": 1e-3, "rope_scaling": None}


def llama(config, weights, tokens):
    """The logits after each token."""
    def linear(x, name):
        return x @ weights[f"{name}.weight"].T

    def rms_norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * weights[f"{name}.weight"]

    def heads(x):
        x = x.reshape(len(tokens), -1, head_width(config)).swapaxes(0, 1)
        return x.repeat(config["num_attention_heads"] // len(x), 0)

    def rotated(x):
        theta, half = config.get("rope_parameters", config).get("rope_theta", 1e4), x.shape[-1] // 2
        turns = np.exp(1j * np.outer(np.arange(len(tokens)), theta ** (-np.arange(half) / half)))
        z = (x[..., :half] + 1j * x[..., half:]) * turns
        return np.concatenate([z.real, z.imag], -1)

    x = weights["model.embed_tokens.weight"][tokens]
    for layer in (f"model.layers.{k}" for k in range(config["num_hidden_layers"])):
        h = rms_norm(x, f"{layer}.input_layernorm")
        q, k, v = (heads(linear(h, f"{layer}.self_attn.{name}_proj")) for name in "qkv")
        shares = np.tril(np.exp(rotated(q) @ rotated(k).swapaxes(1, 2) / np.sqrt(q.shape[-1])))
        mixed = shares @ v / shares.sum(-1, keepdims=True)
        x = x + linear(mixed.swapaxes(0, 1).reshape(len(tokens), -1), f"{layer}.self_attn.o_proj")
        h = rms_norm(x, f"{layer}.post_attention_layernorm")
        gate, up = linear(h, f"{layer}.mlp.gate_proj"), linear(h, f"{layer}.mlp.up_proj")
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{layer}.mlp.down_proj")
    return linear(rms_norm(x, "model.norm"), "model.embed_tokens" if config.get("tie_word_embeddings") else "lm_head")


def head_width(config):
    return config.get("head_dim", config["hidden_size"] // config["num_attention_heads"])


def shapes(config):
    width, inner, heads = config["hidden_size"], config["intermediate_size"], config["num_attention_heads"]
    queries, keys = heads * head_width(config), config.get("num_key_value_heads", heads) * head_width(config)
    layer = {"input_layernorm": [width], "post_attention_layernorm": [width], "self_attn.q_proj": [queries, width],
             "self_attn.k_proj": [keys, width], "self_attn.v_proj": [keys, width], "self_attn.o_proj": [width, queries],
             "mlp.gate_proj": [inner, width], "mlp.up_proj": [inner, width], "mlp.down_proj": [width, inner]}
    tables = ["model.embed_tokens"] + ["lm_head"] * (not config.get("tie_word_embeddings"))
    return {"model.norm": [width], **dict.fromkeys(tables, [config["vocab_size"], width]),
            **{f"model.layers.{k}.{name}": layer[name] for k in range(config["num_hidden_layers"]) for name in layer}}


def write_checkpoint(folder, config, dtype):
    """Returns the weights, as they were rounded."""
    rng = np.random.default_rng(1)
    weights, header, data = {}, {"__metadata__": {"format": "pt"}}, b""
    for name, shape in shapes(config).items():
        values = (rng.standard_normal(shape) / np.sqrt(shape[-1]) + (len(shape) == 1)).astype("<f4")
        stored = {"F32": values, "F16": values.astype("<f2"), "BF16": (values.view("<u4") >> 16).astype("<u2")}[dtype]
        weights[f"{name}.weight"] = (stored.astype("<u4") << 16).view("<f4") if dtype == "BF16" else stored.astype("<f4")
        header[f"{name}.weight"] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + stored.nbytes]}
        data += stored.tobytes()
    text = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
    (folder / "config.json").write_text(json.dumps(config))
    return weights


def through_int8(w):
    scale = np.abs(w).max(-1, keepdims=True) / np.float32(127)
    return np.round(w / scale) * scale if w.ndim == 2 else w


def check_generation(run, folder, dtype, prompt_length, options, **changes):
    config = CONFIG | changes
    weights = {name: (through_int8(w) if "--int8" in options else w).astype(float)
               for name, w in write_checkpoint(folder, config, dtype).items()}
    prompt = [int(token) for token in np.random.default_rng(2).integers(config["vocab_size"], size=prompt_length)]
    done = run(*options, "--steps=9", f"--logits={folder / 'logits.npy'}", *map(str, prompt))
    assert done.returncode == 0, done.stderr
    generated = [int(word) for word in done.stdout.split()]
    expected = llama(config, weights, (prompt or [1]) + generated[:-1])[-9:]
    np.testing.assert_allclose(np.load(folder / "logits.npy"), expected, rtol=0, atol=1e-5 * np.abs(expected).max())
    np.testing.assert_array_equal(generated, expected.argmax(1))


def check_refusal(run, folder, cause, *options, **changes):
    (folder / "config.json").write_text(json.dumps(CONFIG | changes))
    done = run(*options)
    assert done.returncode == 2 and cause in done.stderr, (cause, done)


def main(program, folder):
    def run(*options):
        return subprocess.run([program, folder, *options], capture_output=True, text=True)

    # The long prompts take the streaming method of attention.
    check_generation(run, folder, "F32", 150, [], num_key_value_heads=2, rope_theta=500.0)
    check_generation(run, folder, "BF16", 70, [], num_key_value_heads=3, tie_word_embeddings=True, head_dim=24,
                     rope_parameters={"rope_type": "default", "rope_theta": 5e5})
    check_generation(run, folder, "F16", 5, [], num_key_value_heads=1)
    check_generation(run, folder, "BF16", 40, ["--int8"], num_key_value_heads=2)
    check_generation(run, folder, "F32", 0, [])

    check_refusal(run, folder, 'rope_type = "llama3"', rope_scaling={"rope_type": "llama3", "factor": 8.0})
    check_refusal(run, folder, 'rope_type = "yarn"', rope_parameters={"rope_type": "yarn"})
    check_refusal(run, folder, 'type = "linear"', rope_scaling={"type": "linear", "factor": 2.0})
    check_refusal(run, folder, "attention_bias = true", attention_bias=True)
    check_refusal(run, folder, 'model_type = "gpt2"', model_type="gpt2")
    check_refusal(run, folder, "num_attention_heads", num_attention_heads=0)
    check_refusal(run, folder, "model.layers.2", num_hidden_layers=3)
    check_refusal(run, folder, "no token 101", "101")
    check_refusal(run, folder, "not --int4", "--int4")
    print("llama matches NumPy")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))
