"""Turns measured times into ratios, and those into a table, a chart and a summary."""

import itertools
import math
import re
import statistics
from typing import NamedTuple, Optional

MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3}
WORST_OF_A_KIND = 3
SHOWN = 60  # of a list that is too long to show whole
LEAST_EFFICIENCY = 0.8
COMPILED = "torch.compile"  # it has a column of its own, since the models' targets are ratios to eager PyTorch
IMAGE_LAYERS = ("m_conv", "m_conv_nchw", "m_depthwise", "m_window_sum", "m_max_pool", "m_batch_norm")


class Row(NamedTuple):
    name: str
    ms: float
    peer: Optional[str]
    ratio: Optional[float]  # the best peer's time over Weft's
    target: str
    of_target: Optional[float]  # 1 or more meets it
    of_limit: Optional[float]
    memory: Optional[float]
    to_compiled: Optional[float] = None


def best(result, contender):
    return min(result["ms"][contender].values())


def rates(results):
    """Flops a millisecond by type, and bytes a millisecond by working set."""
    measured = {name: result for name, result in results.items() if "machine" in result["ms"]}
    flops = {name: result["flops"] / best(result, "machine") for name, result in measured.items() if result["flops"]}
    bandwidth = {result["bytes"]: result["bytes"] / best(result, "machine")
                 for result in measured.values() if not result["flops"]}
    return flops, bandwidth


def limit_ms(workload, result, flops, bandwidth):
    peak = flops.get("fma_f64" if workload.kind.endswith("f64") else "fma_f32")
    if not (peak and bandwidth and result.get("bytes")):
        return None
    # The next smaller working set is at least as fast, so the limit errs low.
    working_set = max((size for size in bandwidth if size <= result["bytes"]), default=min(bandwidth))
    return max(result["bytes"] / bandwidth[working_set], result["flops"] / peak)


def allowed_ms(target, peer_ms):
    """For a target that is a ratio, a time, or with a plus sign a time beyond a multiple of the peer's."""
    match = re.fullmatch(r"(?:(?P<times>\d+)x)?(?P<plus>\+?)(?P<number>[\d.]+)(?P<unit>[a-z]*)", target)
    if not match:
        return None
    number = float(match["number"])
    if not match["unit"]:
        return peer_ms and peer_ms / number
    ms = number * MILLISECONDS[match["unit"]]
    return peer_ms and int(match["times"] or 1) * peer_ms + ms if match["plus"] else ms


def share_of_target(target, ms, peer_ms, of_limit, memory):
    """The least over the parts of `target`, or None if one of them cannot be judged."""
    def share(part):
        if part.endswith("%"):
            return of_limit and of_limit * 100 / float(part[:-1])
        if part.endswith("MiB"):
            return float(part[:-3]) * 2**20 / max(memory, 1)
        allowed = allowed_ms(part, peer_ms)
        return allowed and allowed / ms

    shares = [share(part) for part in target.split(",")]
    return min(shares) if all(shares) else None


def rows_of(workloads, results):
    machine = rates(results)
    for workload in workloads:
        result = results.get(workload.name, {"ms": {}})
        if "Weft" not in result["ms"]:
            continue
        ms = best(result, "Weft")
        peer_ms, peer = min(((best(result, peer), peer) for peer in result["ms"] if peer not in ("Weft", COMPILED)),
                            default=(None, None))
        ratio, of_limit, to_compiled = (other and other / ms for other in (
            peer_ms, limit_ms(workload, result, *machine), best(result, COMPILED) if COMPILED in result["ms"] else None))
        memory = result.get("memory")
        of_target = share_of_target(workload.target, ms, peer_ms, of_limit, memory)
        yield Row(workload.name, ms, peer, ratio, workload.target, of_target, of_limit, memory, to_compiled)


def duration(ms):
    unit = next((unit for unit, size in MILLISECONDS.items() if ms < 999.5 * size), "s")
    return f"{ms / MILLISECONDS[unit]:.3g} {unit}"


def table(rows):
    def shown(value, form):
        return "" if value is None else form.format(value)

    lines = [("Workload", "Weft", "Best peer", "Its time", "Ratio", "Target", "Of target", "Of limit", "Memory",
              "To compiled")]
    lines += [(row.name, duration(row.ms), row.peer or "", duration(row.ms * row.ratio) if row.ratio else "",
               shown(row.ratio, "{:.2f}"), row.target,
               shown(row.of_target, "**{:.2f}**" if (row.of_target or 0) < 1 else "{:.2f}"),
               shown(row.of_limit, "{:.0%}"), shown(row.memory and row.memory / 2**20, "{:.1f} MiB"),
               shown(row.to_compiled, "{:.2f}")) for row in rows]
    columns = []
    for cells in zip(*lines):
        width, is_text = max(map(len, cells)), cells[0] in ("Workload", "Best peer")
        padded = [cell.ljust(width) if is_text else cell.rjust(width) for cell in cells]
        if any(cells[1:]):
            columns.append([padded[0], "-" * (width - 1) + ("-" if is_text else ":"), *padded[1:]])
    return "".join(f"| {' | '.join(line)} |\n" for line in zip(*columns))


def growth(workloads, results):
    """For each kind, how far the time per element varies among sizes that are out of cache."""
    costs = {}
    for workload in workloads:
        size, result = math.prod(workload.sizes), results.get(workload.name, {"ms": {}})
        if size >= 2**23 - 1 and "Weft" in result["ms"]:
            costs.setdefault(workload.kind, []).append(best(result, "Weft") / size)
    return ", ".join(f"{kind} {max(values) / min(values):.2f}" for kind, values in costs.items())


def summary(title, workloads, results):
    rows = list(rows_of(workloads, results))
    ratios = [row.ratio for row in rows if row.ratio]
    judged = [row for row in rows if row.of_target]
    notes = [f"{sum(row.of_target >= 1 for row in judged)} of {len(judged)} targets are met."]
    if len(ratios) > 1:
        notes.append(f"The geometric mean of {len(ratios)} ratios is {statistics.geometric_mean(ratios):.2f}.")
    if ratios and title == "ttc":
        notes.append(f"Their arithmetic mean is {statistics.mean(ratios):.2f}, for a target of 0.75.")
    layers = {workload.name for workload in workloads if workload.kind in IMAGE_LAYERS}
    if of_layers := [row.ratio for row in rows if row.ratio and row.name in layers]:
        notes.append(f"That of the {len(of_layers)} layers of images is {statistics.geometric_mean(of_layers):.2f}, "
                     "for a target of 1.1.")
    if title == "cliffs" and judged:
        kinds = {workload.name: workload.kind for workload in workloads}
        shown = {kind: itertools.count() for kind in kinds.values()}
        rows = [row for row in sorted(judged, key=lambda row: row.of_target)
                if next(shown[kinds[row.name]]) < WORST_OF_A_KIND]
        notes.append(f"The table has the worst {WORST_OF_A_KIND} of each kind.")
        if spread := growth(workloads, results):
            notes.append(f"From 2^23 elements up, the most time per element over the least is: {spread}.")
    return table(rows) + "\n" + "\n".join(notes) + "\n"


def least_times(rounds):
    """The least time of each case that ran in every round."""
    return {name: min(times[name] for times in rounds) for name in rounds[0] if all(name in times for times in rounds)}


def efficiency(simulated_ms, threads, rounds):
    """`simulated_ms(count)` gives the time of each case on `count` threads. The least of the rounds counts."""
    runs = [(simulated_ms(1), simulated_ms(threads)) for _ in range(rounds)]
    alone, shared = map(least_times, zip(*runs))
    shares = sorted((alone[name] / shared[name] / threads, name) for name in alone.keys() & shared.keys())
    if not shares:
        return "No case ran in every round.\n"
    return ("| Case | Efficiency |\n|---|--:|\n" + "".join(f"| {name} | {share:.0%} |\n" for share, name in shares[:SHOWN])
            + f"\nA simulation of {threads} threads, bandwidth aside, with the worst first. The median of "
            f"{len(shares)} is {statistics.median(share for share, _ in shares):.0%}, and "
            f"{sum(share >= LEAST_EFFICIENCY for share, _ in shares)} reach {LEAST_EFFICIENCY:.0%}.\n")


def machine_text(results):
    flops, bandwidth = rates(results)
    peaks = ", ".join(f"{rate / 1e6:.0f} GFLOP/s ({name.removeprefix('fma_')})" for name, rate in flops.items())
    streams = ", ".join(f"{rate / 1e6:.0f} GB/s ({size / 2**20:.3g} MiB)" for size, rate in sorted(bandwidth.items()))
    return f"FMA peak: {peaks}.\nBandwidth by working set: {streams}.\n" if flops else ""


def chart(rows):
    """An SVG of each ratio as a bar from 1 on a logarithmic axis, with a mark at its target."""
    rows = sorted((row for row in rows if row.ratio), key=lambda row: -row.ratio)
    left, width, top, pitch = 130, 520, 52, 18
    marks = [ratio for row in rows for ratio in (row.ratio, row.ratio / (row.of_target or 1))]
    low, high = math.floor(math.log2(min(0.5, *marks))), math.ceil(math.log2(max(2, *marks)))
    bottom = top + pitch * len(rows)

    def x(ratio):
        return round(left + width * (math.log2(ratio) - low) / (high - low), 1)

    def text(at, y, words, anchor):
        return f'<text x="{at}" y="{y}" text-anchor="{anchor}">{words}</text>'

    mean = statistics.geometric_mean(row.ratio for row in rows)
    parts = ['<rect width="100%" height="100%" fill="white"/>',
             text(10, 20, f"The best peer's time over Weft's: the geometric mean is {mean:.2f}. "
                  "Black marks are targets.", "start")]
    for tick in (2.0**power for power in range(low, high + 1)):
        parts += [f'<path d="M{x(tick)} {top - 4}V{bottom}" stroke="#ccc"/>',
                  text(x(tick), top - 9, f"{tick:g}x", "middle")]
    for y, row in zip(range(top, bottom, pitch), rows):
        colour = "#2b7bba" if row.ratio >= 1 else "#d9822b"
        parts += [text(left - 8, y + 12, row.name, "end"),
                  f'<path d="M{x(1)} {y + 8}H{x(row.ratio)}" stroke="{colour}" stroke-width="12"/>',
                  text(left + width + 10, y + 12, f"{row.ratio:.2f}x {row.peer}", "start")]
        if row.of_target:
            parts.append(f'<path d="M{x(row.ratio / row.of_target)} {y}v16" stroke="black" stroke-width="2"/>')
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 130}" height="{bottom + 10}" '
                      'font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])
