// The main function of every C++ benchmark: checks each result, then times it with Google Benchmark.
#include <benchmark/benchmark.h>
#include <sys/mman.h>

#include <chrono>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <regex>
#include <sstream>

#include "problem.hpp"

namespace bench {
namespace {

constexpr int probes = 256;
constexpr int least_runs = 7;
constexpr double least_run_seconds = 5e-4;  // far above the clock's own cost

constinit Timer own_timer = nullptr;

Solvers& all_solvers() {
    static Solvers solvers;
    return solvers;
}

std::string setting(const char* name, const char* otherwise) {
    const char* const value = std::getenv(name);
    return value ? value : otherwise;
}

Sizes parse_sizes(std::string text) {
    std::replace(text.begin(), text.end(), ',', ' ');
    std::istringstream in(text);
    return {std::istream_iterator<long>(in), std::istream_iterator<long>()};
}

std::vector<Workload> read_workloads(const std::string& path) {
    std::ifstream file(path);
    if (!file) throw std::runtime_error("cannot read " + path);
    std::vector<Workload> workloads;
    for (std::string line; std::getline(file, line);) {
        std::string name, group, kind, target, sizes, options;
        std::istringstream(line) >> name >> group >> kind >> target >> sizes >> options;
        if (!name.empty() && name[0] != '#')
            workloads.push_back({name, kind, parse_sizes(sizes), parse_sizes(options)});
    }
    return workloads;
}

/// The most resident memory since the last call.
long peak_bytes() {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != "VmHWM:";) {
    }
    long kibibytes = 0;
    status >> kibibytes;
    std::ofstream("/proc/self/clear_refs") << 5;  // resets the peak
    return kibibytes * 1024;
}

void check(const Problem& problem, const char* variant, const std::function<double(long)>& result) {
    std::mt19937_64 random;
    std::uniform_int_distribution<long> position(0, problem.size() - 1);
    for (long probe = 0; probe < std::min<long>(probes, problem.size()); ++probe) {
        const long i = probe == 0 ? position.max() : probe == 1 ? 0 : position(random);
        const double expected = problem.expected(i);
        if (std::abs(result(i) - expected) <= problem.tolerance) continue;
        std::ostringstream message;
        message << problem.name << " (" << variant << "): element " << i << " is " << result(i) << ", not "
                << expected;
        throw std::runtime_error(message.str());
    }
}

struct Fastest : benchmark::BenchmarkReporter {
    double seconds = INFINITY;

    bool ReportContext(const Context&) override { return true; }
    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            if (run.run_type != Run::RT_Iteration) continue;
            seconds = std::min(seconds, run.real_accumulated_time / static_cast<double>(run.iterations));
        }
    }
};

double least_seconds(const std::string& name, const std::function<void(long)>& repeat) {
    long calls = 1;
    double seconds = 0;
    for (;; calls *= 2) {
        const auto start = std::chrono::steady_clock::now();
        repeat(calls);
        seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        if (seconds >= least_run_seconds) break;
    }
    const double budget = std::stod(setting("WEFT_BENCH_SECONDS", "0.4"));
    const auto run = [&](benchmark::State& state) {
        while (state.KeepRunningBatch(calls)) repeat(calls);
    };
    benchmark::RegisterBenchmark(name.c_str(), run)
        ->Iterations(calls)
        ->Repetitions(std::max(least_runs, static_cast<int>(budget / seconds)))
        ->UseRealTime();
    Fastest fastest;
    benchmark::RunSpecifiedBenchmarks(&fastest, ".");
    benchmark::ClearRegisteredBenchmarks();
    return fastest.seconds;
}

}  // namespace

std::shared_ptr<void> allocate(std::size_t bytes) {
    constexpr std::size_t page = 4096;
    bytes = (bytes / page + 1) * page;
    void* const data = std::aligned_alloc(page, bytes);
    if (!data) throw std::bad_alloc();
    madvise(data, bytes, MADV_HUGEPAGE);
    return {std::memset(data, 0, bytes), std::free};
}

bool solve(Solvers solvers) {
    all_solvers().merge(solvers);
    return true;
}

bool time_with(Timer timer) {
    own_timer = timer;
    return true;
}

void Problem::measure(const char* variant, const std::function<void(long)>& repeat,
                      const std::function<double(long)>& result, std::size_t element_size) const {
    peak_bytes();
    const long before = peak_bytes();
    repeat(1);
    const long memory = peak_bytes() - before;
    check(*this, variant, result);
    const double bytes = input_bytes + static_cast<double>(size()) * static_cast<double>(element_size);
    const double seconds = own_timer ? own_timer([&] { repeat(1); }) : least_seconds(name, repeat);
    std::cout << name << '\t' << variant << "\tms=" << seconds * 1e3 << "\tbytes=" << bytes
              << "\tflops=" << flops << "\tmemory=" << memory << std::endl;
}

}  // namespace bench

int main(int argc, char** argv) try {
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
    const std::regex filter(benchmark::GetBenchmarkFilter());
    for (const auto& workload : bench::read_workloads(bench::setting("WEFT_WORKLOADS", DEFAULT_WORKLOADS))) {
        const auto solver = bench::all_solvers().find(workload.kind);
        if (solver == bench::all_solvers().end() || !std::regex_search(workload.name, filter)) continue;
        bench::Problem problem(workload);
        solver->second(problem);
    }
} catch (const std::exception& error) {
    std::cerr << argv[0] << ": " << error.what() << '\n';
    return 1;
}
