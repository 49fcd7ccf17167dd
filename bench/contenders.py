"""Finds, builds and runs Weft and its peers. Each yields lines of a workload, a variant and its figures."""

import functools
import os
import resource
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from workloads import BENCH, EXAMPLES, SUITE

PEERS = {
    **dict.fromkeys(SUITE, ("Eigen", "xtensor", "OpenBLAS", "NumPy", "PyTorch", "JAX")),
    "blas": ("OpenBLAS",),
    "sparse": ("Eigen",),
    "small": ("Eigen",),
    "statements": (),
    "values": (),
    "unoptimised": ("-O2",),
    "ttc": (),
    "cliffs": ("loops",),
    "stencils": ("loops",),
    "threads": ("one-thread",),
    "mpi": ("one-process",),
    "compile": ("Eigen", "forward"),
    "encoder": ("NumPy", "PyTorch"),
    "gradients": ("PyTorch",),
    "models": ("PyTorch", "torch.compile"),
    "schedule": (),
    "examples": ("NumPy",),
    "machine": ("machine",),
    "catalogue": ("NumPy", "PyTorch", "JAX"),
}
MODULES = {"NumPy": "numpy", "PyTorch": "torch", "torch.compile": "torch", "JAX": "jax"}
PACKAGES = {"cxx": "eigen xtensor xtensor-blas xsimd tbb-devel openblas", "py": "python=3.12 numpy scipy pytorch-cpu jax"}
HEADERS = {"Eigen": "Eigen/Core", "xtensor": "xtensor/containers/xtensor.hpp", "OpenBLAS": "openblas_config.h"}
LIBRARIES = {"xtensor": ["-ltbb", "-lopenblas"], "OpenBLAS": ["-lopenblas"]}

# malloc uses huge pages and keeps what is freed, so that no peer pays page faults for its results.
PEER_MALLOC = ":".join(f"glibc.malloc.{setting}" for setting in
                       ("hugetlb=1", "mmap_max=0", "arena_max=1", f"trim_threshold={8 << 30}"))
AVX2_CAPS = {
    "WEFT_ISA": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_L2_SIZE": "512",  # without it, the Haswell dgemm crashes on some later processors
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL AVX512_SPR",
}
# Open MPI's processes stay on the cores that run.py has chosen, also as root and where cores have two threads.
MPI_SETTINGS = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_hwloc_base_binding_policy": "none",
                "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}
# A cap that was left in the environment would hold back one contender.
INHERITED = {name: value for name, value in os.environ.items() if name not in AVX2_CAPS}
CXX = shlex.split(os.environ.get("CXX", "c++"))


def succeeds(*command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


class Contenders:
    def __init__(self, build, isa, threads):
        self.build = build
        self.threads = threads
        self.folder = build / "peers"
        self.folder.mkdir(exist_ok=True)
        self.table = self.folder / "workloads.txt"
        self.prefixes = {language: os.path.abspath(os.environ.get(f"WEFT_PEERS_{language.upper()}",
                                                                  self.folder / language)) for language in PACKAGES}
        headers = f"{self.prefixes['cxx']}/include"
        self.includes = [f"-isystem{folder}" for folder in (headers, f"{headers}/eigen3", "/usr/include/eigen3")]
        self.machine_flags = ["-march=haswell", "-mtune=native"] if isa == "avx2" else ["-march=native"]
        self.settings = {f"{library}_NUM_THREADS": str(threads) for library in ("WEFT", "OMP", "OPENBLAS")}
        self.settings |= {"WEFT_WORKLOADS": str(self.table), "JAX_PLATFORMS": "cpu",
                          "PYTHONPATH": f"{BENCH}:{EXAMPLES}"}
        self.settings |= AVX2_CAPS if isa == "avx2" else {}
        self.failures = []

    def install(self):
        if not shutil.which("micromamba"):
            sys.exit("--install-peers needs micromamba")
        for language, packages in PACKAGES.items():
            verb = "install" if os.path.isdir(f"{self.prefixes[language]}/conda-meta") else "create"
            subprocess.run(["micromamba", verb, "-y", "-p", self.prefixes[language], "-c", "conda-forge",
                            *packages.split()], check=True)

    @functools.cache
    def python_with(self, module):
        finds = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))"
        pythons = (f"{self.prefixes['py']}/bin/python", sys.executable, "/usr/bin/python3")
        return next((python for python in pythons if succeeds(python, "-c", finds)), None)

    @functools.cache
    def installed(self, peer):
        if peer in MODULES:
            return bool(self.python_with(MODULES[peer]))
        return peer not in HEADERS or succeeds(*CXX, "-std=c++20", "-E", "-xc++", *self.includes,
                                               "-include", HEADERS[peer], os.devnull)

    def release(self, peer):
        """The peer's name, with its version if it is in one of the two environments."""
        prefix = Path(self.prefixes["py" if peer in MODULES else "cxx"])
        package = next(prefix.glob(f"conda-meta/{peer.lower()}-[0-9]*.json"), None)
        return f"{peer} {package.name.split('-')[1]}" if package else peer

    def run(self, contender, workloads):
        """Times `workloads`, which are of one group."""
        group = workloads[0].group
        self.table.write_text("".join(f"{workload}\n" for workload in workloads))
        settings = {"WEFT_BENCH_SECONDS": "0.01"} if group == "cliffs" else {}
        if group == "compile":
            yield from self.compile_times(contender, workloads)
        elif group == "mpi":
            yield from self.mpi_times(contender, workloads)
        elif group == "models":
            yield from self.model_times(contender)
        elif contender in ("Weft", "one-thread", "-O2"):
            settings |= {"WEFT_NUM_THREADS": "1"} if contender == "one-thread" or group == "stencils" else {}
            # A process each, so that the peak memory is the workload's own.
            for workload in workloads:
                yield from self.lines(self.weft_command(contender, workload), settings)
        else:
            command = ([self.python_with(MODULES[contender]), BENCH / "peers/python_peers.py", contender]
                       if contender in MODULES else [self.native(contender, group)])
            yield from self.lines(command, settings | {"GLIBC_TUNABLES": PEER_MALLOC})

    def simulated_ms(self, workloads, threads):
        self.table.write_text("".join(f"{workload}\n" for workload in workloads))
        lines = self.lines([self.target("bench/weft_bench")], {"WEFT_BENCH_SIMULATE": str(threads)})
        return {name: float(ms.removeprefix("ms=")) for name, variant, ms, *_ in (line.split("\t") for line in lines)
                if variant == "weft"}

    def model_times(self, contender):
        if not self.installed("PyTorch"):
            sys.exit("the group models needs PyTorch, which gives the right results; see --install-peers")
        command = [self.python_with("torch"), BENCH / "peers/torch_models.py", contender]
        if contender == "Weft":
            return self.lines([*command, self.target("bench/weft_bench")], {})
        return self.lines(command, {"GLIBC_TUNABLES": PEER_MALLOC})

    def lines(self, command, settings):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                              env=INHERITED | self.settings | settings) as process:
            yield from process.stdout
        if process.returncode != 0:
            self.failures.append(shlex.join(map(str, command)))

    @functools.cache
    def target(self, path):
        subprocess.run(["ninja", "-C", self.build, "--quiet", path], check=True, stdout=sys.stderr)
        return self.build / path

    def weft_command(self, contender, workload):
        if workload.group in ("encoder", "examples"):
            return [self.python_with("numpy") or sys.executable, EXAMPLES / "check.py",
                    self.target(f"docs/examples/{workload.kind}"), "--time"]
        program = "weft_bench_O0" if (contender, workload.group) == ("Weft", "unoptimised") else "weft_bench"
        return [self.target(f"bench/{program}"), f"--benchmark_filter=^{workload.name}$"]

    def mpi_times(self, contender, workloads):
        """Weft has a process for each thread. The peer of a stencil is one process with all the threads."""
        program = self.target("bench/weft_bench_mpi")
        for name, _, kind, _, sizes, _ in workloads:
            if contender == "Weft":
                yield from self.lines(["mpiexec", "-n", str(self.threads), program, name, kind, *map(str, sizes)],
                                      MPI_SETTINGS | {"WEFT_NUM_THREADS": "1"})
            elif kind == "laplacian":
                yield from self.lines(["mpiexec", "-n", "1", program, name, contender, *map(str, sizes)], MPI_SETTINGS)

    def native(self, peer, group):
        """Builds a C++ peer, by way of ccache if that is installed."""
        name = f"eigen_{group}" if peer == "Eigen" else peer.lower()
        flags = ["-O2"] if group == "small" else ["-O3", *self.machine_flags, "-ffp-contract=fast"]
        program, libraries = self.folder / name, f"{self.prefixes['cxx']}/lib"
        cache = ["ccache"] if shutil.which("ccache") and "ccache" not in CXX else []
        subprocess.run([*cache, *CXX, "-std=c++20", *flags, "-DNDEBUG", "-fopenmp", *self.includes,
                        "-c", f"peers/{name}.cpp", "-o", f"{program}.o"], cwd=BENCH, check=True)
        linked = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", *LIBRARIES[peer]] if peer in LIBRARIES else []
        subprocess.run([*CXX, "-fopenmp", f"{program}.o", self.target("bench/libharness.a"), "-lbenchmark",
                        *linked, "-o", program], check=True)
        return program

    @functools.cache
    def compile_ms(self, source, count):
        """The least processor time of three compilations."""
        def once():
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run([*CXX, "-std=c++20", "-O2", f"-DCOUNT={count}", f"-I{BENCH.parent}/include",
                            *self.includes, "-c", source, "-o", self.folder / "compiled.o"],
                           check=True, env=os.environ | {"CCACHE_DISABLE": "1"})
            return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return 1e3 * min(once() for _ in range(3))

    def compile_times(self, contender, workloads):
        for name, _, kind, _, (count,), most in workloads:
            source = BENCH / "compile" / (f"{kind}.cpp" if contender == "Weft" else f"{kind}_{contender.lower()}.cpp")
            if contender != "Weft" and (most or not source.exists()):
                continue
            ms = self.compile_ms(source, count)
            if most:
                ms = (self.compile_ms(source, most[0]) - ms) / (most[0] - count)
            yield f"{name}\t{contender.lower()}\tms={ms}"
