"""Times Weft on the GPU beside PyTorch, torch.compile and a copy from device to device.

usage: gpu.py GPU_BENCH [SIDE CALLS]
"""

import subprocess
import sys
import time

LEAST_SHARE, MOST_SMALL_SECONDS, RUNS = 0.85, 5e-6, 5
# How many matrices each workload reads and writes, if it is bound by memory, and the same in PyTorch.
WORKLOADS = {
    "copy": (2, "a.clone()"),
    "chain": (3, "a * b + 2 * a - 1"),
    "gelu": (2, "F.gelu(a + gain)"),
    "transpose": (2, "a.T.contiguous()"),
    "channels_last": (2, "a.view(-1, 16, 16, 16).permute(0, 2, 3, 1).contiguous()"),
    "sum": (1, "a.sum()"),
    "sum_rows": (1, "a.sum(1)"),
    "sum_columns": (1, "a.sum(0)"),
    "softmax": (2, "a.softmax(1)"),
    "layer_norm": (2, "F.layer_norm(a, gain.shape, gain, b[0])"),
    "matmul": (None, "a @ b"),
    "small": (None, "few * 0.5 + 1"),
}


def torch_seconds(side, calls):
    """For each workload, eager and compiled. Nothing if PyTorch or its CUDA build is missing."""
    try:
        import torch
    except ImportError:
        return {}
    if not torch.cuda.is_available():
        return {}
    a = torch.randn(side, side, device="cuda")
    arguments = a, a + 1, a[0].clone(), a[0, :32].clone()

    def seconds(function, count):
        function(*arguments)
        times = []
        for _ in range(RUNS):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(count):
                function(*arguments)
            torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        return min(times) / count

    functions = {name: eval(f"lambda a, b, gain, few: {text}", {"F": torch.nn.functional}) for name, (_, text) in WORKLOADS.items()}
    return {name: [seconds(each, calls * (100 if name == "small" else 1)) for each in (function, torch.compile(function))]
            for name, function in functions.items()}


side, calls = sys.argv[2:] or ("8192", "20")
lines = subprocess.check_output([sys.argv[1], side, calls], text=True).splitlines()
weft = {name: float(seconds) for name, seconds in map(str.split, lines)}
peers = torch_seconds(int(side), int(calls))
print("| Workload | Weft, us | Of the copy's bandwidth | PyTorch, us | torch.compile, us | Targets |\n|---|--:|--:|--:|--:|---|")
for name, (matrices, _) in WORKLOADS.items():
    share = matrices and matrices / weft[name] / (2 / weft["copy"])
    misses = [what for what, missed in (("bandwidth", share and share < LEAST_SHARE),
                                        ("torch.compile", peers and name != "copy" and weft[name] > peers[name][1]),
                                        ("time", name == "small" and weft[name] > MOST_SMALL_SECONDS)) if missed]
    theirs = " | ".join(f"{1e6 * seconds:.1f}" for seconds in peers[name]) if peers else "- | -"
    print(f"| {name} | {1e6 * weft[name]:.1f} | {f'{share:.0%}' if share else ''} | {theirs} | "
          f"{'misses ' + ', '.join(misses) if misses else 'met'} |")
if not peers:
    print("PyTorch with CUDA is not installed, so nothing was compared with it.")
