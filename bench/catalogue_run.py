"""Runs the group `catalogue`: every public operation beside NumPy, PyTorch and JAX, with the worst ratios first."""

import contextlib
import fnmatch
import itertools
import json
import os
import signal
import statistics
import subprocess
import sys

import report
from catalogue.cases import cases
from contenders import INHERITED, MODULES, PEER_MALLOC, PEERS
from workloads import BENCH

LEAST_RATIO, MEAN_RATIO = 0.9, 1.5


@contextlib.contextmanager
def timer_of(contenders, contender, python, simulated_threads):
    """Gives a function from the name of a case to its milliseconds, or None."""
    folder = contenders.build / "catalogue"
    folder.mkdir(exist_ok=True)
    command = [python, "-B", BENCH / "catalogue/contender.py", contender, folder]
    if contender == "Weft":
        command += [contenders.target("bench/libcatalogue.so"), str(simulated_threads)]
    settings = INHERITED | contenders.settings | ({} if contender == "Weft" else {"GLIBC_TUNABLES": PEER_MALLOC})
    # A group with a stopped process is hung up once its parent has gone. That must be this process, not the shell.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=settings,
                          preexec_fn=os.setpgrp) as process:
        def time(name):
            process.send_signal(signal.SIGCONT)
            print(name, file=process.stdin, flush=True)
            answer = process.stdout.readline() or sys.exit(f"{name}: {contender} has crashed")
            process.send_signal(signal.SIGSTOP)  # or its idle threads would spin beside the next contender
            return 1e3 * float(answer) if answer.strip() else None

        process.send_signal(signal.SIGSTOP)
        try:
            yield time
        finally:
            process.kill()


def times_of(contenders, chosen, names, simulated_threads=0):
    """The `chosen` contenders take turns on each case, since a shared machine changes its speed by the minute."""
    pythons = {contender: contenders.python_with("scipy" if contender in ("Weft", "NumPy") else MODULES[contender])
               for contender in chosen}
    if not pythons["Weft"]:
        sys.exit("the catalogue needs NumPy 2 and SciPy")
    times = {contender: {} for contender in chosen}
    with contextlib.ExitStack() as stack:
        timers = {contender: stack.enter_context(timer_of(contenders, contender, python, simulated_threads))
                  for contender, python in pythons.items() if python}
        print(f"catalogue: {', '.join(timers)}", file=sys.stderr)
        for name, contender in itertools.product(names, timers):
            if ms := timers[contender](name):
                times[contender][name] = ms
    contenders.failures += [f"{name}: the result is wrong" for name in names if name not in times["Weft"]]
    return times


def simulation(contenders, names, threads, rounds):
    names = [name for name in names if not name.endswith(".small")]
    return report.efficiency(lambda count: times_of(contenders, ["Weft"], names, count)["Weft"], threads, rounds)


def run(contenders, arguments):
    """Returns the report, and the peers that it names."""
    patterns = arguments.names[1:] or ["*"]
    # In this order, neighbours share their operands.
    names = [case.name for case in sorted(cases(), key=lambda case: (case.entry.form, *case[1:]))
             if any(fnmatch.fnmatchcase(case.name, pattern) or case.entry.name.rstrip("~") == pattern for pattern in patterns)]
    if not names:
        sys.exit(f"no case of the catalogue is named {' or '.join(patterns)}")
    if arguments.simulate:
        return simulation(contenders, names, arguments.simulate, arguments.rounds), []

    stored = arguments.build / f"catalogue-{arguments.isa}-{arguments.threads}.json"
    times = json.loads(stored.read_text()) if stored.exists() else {}
    peers = [peer for peer in PEERS["catalogue"] if peer == "NumPy" or peer.lower() in (arguments.peers or [peer.lower()])]
    chosen = [*peers * (not arguments.weft_only), "Weft"]
    rounds = [times_of(contenders, chosen, names) for _ in range(arguments.rounds)]
    for contender in chosen:
        times[contender] = {name: ms for name, ms in times.get(contender, {}).items() if name not in names}
        times[contender] |= report.least_times([each[contender] for each in rounds])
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
