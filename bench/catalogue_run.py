"""Runs the group `catalogue`: every public operation beside NumPy, PyTorch and JAX, with the worst ratios first."""

import fnmatch
import json
import statistics
import subprocess
import sys

import report
from catalogue.cases import cases
from contenders import INHERITED, MODULES, PEER_MALLOC, PEERS
from workloads import BENCH

LEAST_RATIO, MEAN_RATIO = 0.9, 1.5


def times_of(contenders, contender, names, simulated_threads=0):
    folder = contenders.build / "catalogue"
    folder.mkdir(exist_ok=True)
    python = contenders.python_with("scipy" if contender in ("Weft", "NumPy") else MODULES[contender])
    if not python:
        return {} if contender in ("PyTorch", "JAX") else sys.exit("the catalogue needs NumPy 2 and SciPy")
    command = [python, "-B", BENCH / "catalogue/contender.py", contender, folder]
    if contender == "Weft":
        command += [contenders.target("bench/libcatalogue.so"), str(simulated_threads)]
    print(f"catalogue: {contender}", file=sys.stderr)
    lines = subprocess.run(command, input=" ".join(names), stdout=subprocess.PIPE, text=True, check=True,
                           env=INHERITED | contenders.settings
                           | ({} if contender == "Weft" else {"GLIBC_TUNABLES": PEER_MALLOC})).stdout
    times = {name: 1e3 * float(seconds) for name, seconds in map(str.split, lines.splitlines())}
    if contender == "Weft":
        contenders.failures += [f"{name}: the result is wrong" for name in names if name not in times]
    return times


def simulation(contenders, names, threads, rounds):
    names = [name for name in names if not name.endswith(".small")]
    return report.efficiency(lambda count: times_of(contenders, "Weft", names, count), threads, rounds)


def run(contenders, arguments):
    """Returns the report, and the peers that it names."""
    patterns = arguments.names[1:] or ["*"]
    names = [case.name for case in cases()
             if any(fnmatch.fnmatchcase(case.name, pattern) or case.entry.name.rstrip("~") == pattern for pattern in patterns)]
    if not names:
        sys.exit(f"no case of the catalogue is named {' or '.join(patterns)}")
    if arguments.simulate:
        return simulation(contenders, names, arguments.simulate, arguments.rounds), []

    stored = arguments.build / f"catalogue-{arguments.isa}-{arguments.threads}.json"
    times = json.loads(stored.read_text()) if stored.exists() else {}
    peers = [peer for peer in PEERS["catalogue"] if peer == "NumPy" or peer.lower() in (arguments.peers or [peer.lower()])]
    for contender in [*peers * (not arguments.weft_only), "Weft"]:
        rounds = [times_of(contenders, contender, names) for _ in range(arguments.rounds)]
        times[contender] = {name: ms for name, ms in times.get(contender, {}).items() if name not in names}
        times[contender] |= report.least_times(rounds)
        stored.write_text(json.dumps(times))

    rows = []
    for name in filter(times["Weft"].__contains__, names):
        if others := [(times[peer][name], peer) for peer in peers if name in times.get(peer, {})]:
            ms, (peer_ms, peer) = times["Weft"][name], min(others)
            rows.append(report.Row(name, ms, peer, peer_ms / ms, "", None, None, None))
    rows.sort(key=lambda row: row.ratio)
    return (f"{report.table(rows if arguments.docs else rows[:report.SHOWN])}\nThe geometric mean of {len(rows)} ratios is "
            f"{statistics.geometric_mean(row.ratio for row in rows):.2f}, for a target of {MEAN_RATIO}. "
            f"{sum(row.ratio < LEAST_RATIO for row in rows)} are under {LEAST_RATIO}.\n"), peers
