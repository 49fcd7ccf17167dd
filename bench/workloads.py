"""Lists the workloads: those of workloads.txt, the sweep for cliffs, and transpositions from a file."""

import itertools
import json
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent
EXAMPLES = BENCH.parent / "docs/examples"
SUITE = ("elementwise", "products", "reductions")


class Workload(NamedTuple):
    name: str
    group: str
    kind: str
    target: str
    sizes: tuple = ()
    options: tuple = ()

    def __str__(self):
        return " ".join([*self[:4], *(",".join(map(str, numbers)) for numbers in self[4:])])

    def nudged(self, step):
        """With each size of at least 100 moved by `step`. Shorter axes are what the workload is about."""
        if self.group == "machine":
            return self
        return self._replace(sizes=tuple(size + step * (size >= 100) for size in self.sizes))


def read(path=BENCH / "workloads.txt"):
    rows = (line.split() for line in Path(path).read_text().splitlines() if not line.startswith("#"))
    return [Workload(*row[:4], *(tuple(map(int, word.split(","))) for word in row[4:])) for row in rows if row]


def transpositions(path):
    """From a JSON file of the form {"cases": [{"shape": [3, 4], "axes": [1, 0]}, ...]}."""
    cases = json.loads(Path(path).read_text())["cases"]
    return [Workload(f"ttc{number:02}_{''.join(map(str, case['axes']))}", "ttc", "update", "0.5",
                     tuple(case["shape"]), tuple(case["axes"])) for number, case in enumerate(cases, 1)]


def everything(cases):
    listed = read()
    unoptimised = [workload._replace(name=f"O0_{workload.name}", group="unoptimised", target="-")
                   for workload in listed if workload.group in SUITE]
    return [*listed, *unoptimised, *cliffs(), *(transpositions(cases) if cases else ())]


def cliffs():
    def case(kind, sizes, options=()):
        name = "_".join(filter(None, [kind, "x".join(map(str, sizes)), "".join(map(str, options))]))
        return Workload(name, "cliffs", kind, "+100ns", sizes, options)

    for power, step in itertools.product(range(4, 27), (-1, 0, 1)):
        yield case("add", (2**power + step,))
        yield case("sum_all", (1, 2**power + step))
        if power % 2 == 0:
            yield case("transpose", (2**(power // 2) + step,) * 2, (1, 0))
    for kind in ("transpose_u8", "transpose_i16", "transpose", "transpose_f64"):
        for shape, axes in itertools.product([(5, 6, 7, 9), (31, 32, 33, 34)], itertools.permutations(range(4))):
            yield case(kind, shape, axes)
    for inner in range(1, 18):
        yield case("norm_last", (1, 1, 50000, inner))
        yield case("transpose", (50000, inner), (1, 0))
        yield case("transpose", (inner, 50000), (1, 0))
        yield case("sum_rows", (50000, inner))
        yield case("sum_cols", (50000, inner))
    for side, down, across in itertools.product((8, 64, 1000), (1, -1, 2), (1, -1, 2, -2, 3, 7)):
        yield case("strided", (side, side), (down, across))
