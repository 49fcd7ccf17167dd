"""Times Weft beside its peers, and reports the ratios. docs/benchmarks.md has the method."""

import argparse
import fnmatch
import itertools
import json
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import catalogue_run
import report
from contenders import CXX, PEERS, Contenders
from workloads import BENCH, SUITE, everything


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"groups: {' '.join(PEERS)}")
    add = parser.add_argument
    add("build", type=Path, help="a Meson build folder with -Dbench=true")
    add("names", nargs="*", help=f"groups, workloads or shell patterns of them (default: {' '.join(SUITE)})")
    add("--list", action="store_true", help="print the chosen workloads, and time nothing")
    add("--peers", type=lambda text: text.lower().split(","), help="only these, such as eigen,numpy")
    add("--install-peers", action="store_true", help="first get the peers from conda-forge, with micromamba")
    add("--weft-only", action="store_true", help="time Weft alone, and compare with the peers' last times")
    add("--isa", choices=("native", "avx2"), default="native", help="cap Weft and the peers at AVX2")
    add("--threads", type=int, default=2)
    add("--rounds", type=int, default=1, metavar="N", help="time everything N times over, and keep the least")
    add("--nudge", type=int, default=0, metavar="N", help="add N to each size of at least 100")
    add("--cases", metavar="FILE", help="the transpositions of the group ttc, as JSON")
    add("--simulate", type=int, metavar="N", help="time each tile of the suite or the catalogue, and replay them on N threads")
    add("--docs", action="store_true", help="rewrite the chosen groups' tables in bench/results")
    arguments = parser.parse_intermixed_args()
    arguments.build = arguments.build.resolve()
    known = {peer.lower() for peers in PEERS.values() for peer in peers}
    if not known.issuperset(arguments.peers or ()):
        parser.error(f"--peers takes some of {','.join(sorted(known))}")
    if not 1 <= arguments.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))} here")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if "ttc" in arguments.names and not arguments.cases:
        parser.error("the group ttc needs --cases")
    partial = arguments.weft_only or arguments.nudge or arguments.peers or not PEERS.keys() >= set(arguments.names)
    if arguments.docs and (partial or 0 < len(set(SUITE) & set(arguments.names)) < len(SUITE)):
        parser.error("--docs needs whole tables, at their own sizes and beside all peers")
    return arguments


def choose(workloads, names):
    def matching(name):
        found = [workload for workload in workloads
                 if fnmatch.fnmatchcase(workload.name, name) or workload.group == name]
        return found or sys.exit(f"no workload or group is named {name}; --list '*' prints them all")

    chosen = {workload for name in names for workload in matching(name)}
    return [workload for workload in workloads if workload in chosen]


def record(results, contender, line):
    """Stores one line of a contender. Variants in Weft's program that are not Weft count as peers."""
    name, variant, *fields = line.rstrip().split("\t")
    figures = {key: float(value) for key, value in (field.split("=") for field in fields)}
    ms = figures.pop("ms")
    if contender == "Weft" and variant != "weft":
        contender = variant
    times = results[name]["ms"].setdefault(contender, {})
    times[variant] = min(ms, times.get(variant, ms))
    if contender in ("Weft", "machine"):
        results[name] |= figures
    print(f"  {name:28}{report.duration(ms):>10}  {variant}", file=sys.stderr)


def measure(contenders, workloads, results, arguments):
    jobs = []
    for group, members in itertools.groupby(workloads, lambda workload: workload.group):
        peers = [peer for peer in PEERS[group] if not arguments.weft_only and
                 (group == "machine" or not arguments.peers or peer.lower() in arguments.peers)]
        members = list(members)
        jobs += [(contender, members) for contender in ["Weft"] * (group != "machine") + peers]
        for workload in members:
            if arguments.weft_only and workload.name in results:
                results[workload.name]["ms"] = {peer: times for peer, times in results[workload.name]["ms"].items()
                                                if peer in PEERS[group]}
            else:
                results[workload.name] = {"ms": {}}
    jobs *= arguments.rounds
    for number, (contender, members) in enumerate(jobs, 1):
        installed = contenders.installed(contender)
        print(f"[{number}/{len(jobs)}] {members[0].group}: {contender}" + ("" if installed else " is not installed"),
              file=sys.stderr)
        for line in contenders.run(contender, members) if installed else ():
            record(results, contender, line)


def simulate(contenders, workloads, arguments):
    if any(workload.group not in SUITE for workload in workloads):
        sys.exit("--simulate is for the suite and the catalogue")
    return report.efficiency(lambda count: contenders.simulated_ms(workloads, count), arguments.simulate,
                             arguments.rounds)


def conditions(contenders, arguments, peers):
    processor = re.search(r"model name\s*: (.*)\n", Path("/proc/cpuinfo").read_text())
    compiler = subprocess.check_output([*CXX, "--version"], text=True).splitlines()[0]
    return (f"{processor[1] if processor else platform.machine()}, {arguments.threads} threads, "
            f"{arguments.isa} instruction set, {compiler}.\n"
            f"Beside {', '.join(map(contenders.release, sorted(peers))) or 'no peer'}.\n")


def main():
    arguments = parse_arguments()
    workloads = everything(arguments.cases)
    is_catalogue = arguments.names[:1] == ["catalogue"]
    chosen = [] if is_catalogue else choose([workload.nudged(arguments.nudge) for workload in workloads],
                                            arguments.names or SUITE)
    if arguments.list:
        return print(*chosen or [case.name for case in catalogue_run.cases()], sep="\n")

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:arguments.threads])
    contenders = Contenders(arguments.build, arguments.isa, arguments.threads)
    if arguments.install_peers:
        contenders.install()
    if is_catalogue or arguments.simulate:
        table, peers = catalogue_run.run(contenders, arguments) if is_catalogue else (simulate(contenders, chosen, arguments), [])
        body = f"{conditions(contenders, arguments, peers)}\n{table}"
        print(body)
        if arguments.docs and not contenders.failures:
            title = "catalogue" if is_catalogue else "suite"
            publish(f"{title} --simulate {arguments.simulate}" if arguments.simulate else title, body, [], arguments)
        sys.exit("\n".join(contenders.failures) or None)
    nudge = f"-nudged{arguments.nudge:+}" if arguments.nudge else ""
    stored = arguments.build / f"results-{arguments.isa}-{arguments.threads}{nudge}.json"
    results = json.loads(stored.read_text()) if stored.exists() else {}
    needs_rates = not arguments.names or arguments.docs or not all(report.rates(results))
    rates = [workload for workload in workloads if workload.group == "machine" and workload not in chosen]
    measure(contenders, chosen + rates * needs_rates, results, arguments)
    stored.write_text(json.dumps(results, indent=1) + "\n")

    sections = {}
    for workload in chosen:
        if workload.group != "machine":
            sections.setdefault("suite" if workload.group in SUITE else workload.group, []).append(workload)
    for title, members in sections.items():
        peers = {peer for workload in members for peer in results[workload.name]["ms"]} - {"Weft"}
        body = f"{conditions(contenders, arguments, peers)}\n{report.summary(title, members, results)}"
        print(f"\n{title}: {body}")
        rows = [row for row in report.rows_of(members, results) if row.ratio]
        if title == "suite" and rows:
            stored.with_suffix(".svg").write_text(report.chart(rows))
        if arguments.docs and not contenders.failures:
            publish(title, body + report.machine_text(results) * (title == "suite"), rows, arguments)
    print(f"{report.machine_text(results)}The times are in {stored}, and the suite's chart is beside it.")
    if contenders.failures:
        sys.exit("These failed:\n" + "\n".join(contenders.failures))


def publish(title, body, rows, arguments):
    capped = arguments.isa != "native"
    command = ["./run bench", title.removeprefix("suite").strip(), "--cases FILE" * (title == "ttc"),
               f"--rounds {arguments.rounds}" * (arguments.rounds != 1),
               f"--isa {arguments.isa}" * capped, f"--threads {arguments.threads}" * (arguments.threads != 2)]
    if title == "suite" and rows and not capped:
        (BENCH.parent / "docs/performance.svg").write_text(report.chart(rows))
    page = BENCH / "results" / (re.sub(r"\W+", "_", title) + f"_{arguments.isa}" * capped + ".md")
    page.parent.mkdir(exist_ok=True)
    page.write_text(f"# {title}\n\n`{' '.join(filter(None, command))}` on {body}")


if __name__ == "__main__":
    main()
