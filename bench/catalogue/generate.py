"""Writes Weft's side of the catalogue, dealt out over some files. Usage: generate.py OUTPUT..."""

import sys
from pathlib import Path

from cases import OWN_TYPES, RANKS, TYPES, cases


def operand(case, name, number):
    array = f"operand<{OWN_TYPES.get(name, TYPES[case.type])[1]}, {RANKS[name]}>(call, {number})"
    return f"    [[maybe_unused]] const auto {name} = {f'sparse({array})' if name == 'g' else array};\n"


def function(case):
    operands = "".join(operand(case, name, k) for k, name in enumerate(case.entry.operands()))
    return (f'extern "C" void {case.symbol}(Call& call) {{\n'
            f"    using T [[maybe_unused]] = {TYPES[case.type][1]};\n"
            f"    [[maybe_unused]] constexpr Index A = {case.layout.axis};\n"
            f"{operands}    measure(call, [&] {{ return {case.entry.weft}; }});\n}}\n")


functions = list({case.symbol: function(case) for case in cases()}.values())
outputs = sys.argv[1:]
for k, output in enumerate(outputs):
    share = functions[k * len(functions) // len(outputs):(k + 1) * len(functions) // len(outputs)]
    Path(output).write_text('#include "catalogue/call.hpp"\nusing namespace bench;\nusing namespace weft;\n'
                            + "".join(share))
