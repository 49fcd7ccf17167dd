"""The workloads in JAX, compiled by jit."""

import os

import jax

from formulas import formula

jax.config.update("jax_enable_x64", True)


def variants(workload, inputs, y):
    *inputs, y = (jax.numpy.array(array) for array in (*inputs, y))
    function = formula(jax.numpy, workload)
    if "max_isa" in os.environ.get("XLA_FLAGS", "") and "dot_general" in str(jax.make_jaxpr(function)(*inputs)):
        return  # its products ignore the cap
    plain = jax.jit(function)
    yield "jit", lambda: plain(*inputs).block_until_ready()

    # Donating the last result is how JAX reuses an output.
    donating = jax.jit(lambda _, *arrays: function(*arrays), donate_argnums=0, keep_unused=True)

    def reuse():
        nonlocal y
        y = donating(y, *inputs).block_until_ready()
        return y
    yield "jit, donated output", reuse

    if workload.kind == "attention":
        library = jax.jit(lambda *qkv: jax.nn.dot_product_attention(*(x.swapaxes(0, 1) for x in qkv)).swapaxes(0, 1))
        yield "dot_product_attention", lambda: library(*inputs).block_until_ready()
