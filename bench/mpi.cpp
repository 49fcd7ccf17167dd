// Times sharded arrays beside hand-written MPI, and a stencil on several processes beside one with threads.
//
// usage: mpiexec -n COUNT weft_bench_mpi NAME KIND PLANES ROWS COLUMNS
#include <iostream>
#include <weft/mpi.hpp>

#include "../docs/examples/mpi_session.hpp"

namespace {

using namespace weft;
using Grid = Sharded<float, 3>;
using Variant = std::pair<const char*, std::function<void()>>;

constexpr int least_runs = 7;
constexpr double budget_seconds = 0.4;
constexpr double least_run_seconds = 5e-3;  // far above the cost of the barrier

struct Workload {
    std::string name;
    Index planes, rows, columns;
    int process, processes;

    /// Small whole numbers, so that every variant's result is exact.
    float value(Index plane, Index row, Index column) const {
        return static_cast<float>((((plane + planes) % planes * rows + row) * columns + column) % 1021);
    }

    /// The values from the given plane and row on.
    Array<float, 3> part(const Shape<dyn, dyn, dyn>& extents, Index first_plane, Index first_row = 0) const {
        return generate(extents, [this, first_plane, first_row](Index plane, Index row, Index column) {
            return value(first_plane + plane, first_row + row, column);
        });
    }

    Grid grid(const ShardOptions& options) const {
        Grid u(MPI_COMM_WORLD, shape(planes, rows, columns), options);
        u.local() = part(u.local().shape(), u.first());
        return u;
    }

    void check(const char* variant, bool right) const {
        if (right) return;
        std::cerr << name << " (" << variant << "): the result is wrong\n";
        MPI_Abort(MPI_COMM_WORLD, 1);
    }

    /// Prints the least time of a call, where a run lasts until the slowest process is done.
    void time(const char* variant, const std::function<void()>& call) const {
        const auto run = [&](long calls) {
            MPI_Barrier(MPI_COMM_WORLD);
            const double start = MPI_Wtime();
            for (long k = 0; k < calls; ++k) call();
            double seconds = MPI_Wtime() - start;
            MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
            return seconds;
        };
        long calls = 1;
        while (run(calls) < least_run_seconds) calls *= 2;
        double least = INFINITY, spent = 0;
        for (int runs = 0; runs < least_runs || spent < budget_seconds; ++runs) {
            const double seconds = run(calls);
            least = std::min(least, seconds);
            spent += seconds;
        }
        if (process > 0) return;
        std::cout << name << '\t' << variant << "\tms=" << 1e3 * least / static_cast<double>(calls)
                  << std::endl;
    }
};

void time_exchange(const Workload& w) {
    Grid u = w.grid({.halo = 1, .periodic = true});
    const Index count = u.local().shape()[0];
    const auto plane = static_cast<int>(w.rows * w.columns);
    const auto at = [first = u.with_halo().data(), plane](Index k) { return first + k * plane; };
    const int before = (w.process + w.processes - 1) % w.processes, after = (w.process + 1) % w.processes;

    const auto blocking = [&] {
        MPI_Sendrecv(at(1), plane, MPI_FLOAT, before, 0, at(count + 1), plane, MPI_FLOAT, after, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(at(count), plane, MPI_FLOAT, after, 1, at(0), plane, MPI_FLOAT, before, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    };
    const auto immediate = [&] {
        MPI_Request requests[4];
        MPI_Status statuses[4];
        MPI_Irecv(at(0), plane, MPI_FLOAT, before, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Irecv(at(count + 1), plane, MPI_FLOAT, after, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Isend(at(1), plane, MPI_FLOAT, before, 0, MPI_COMM_WORLD, &requests[2]);
        MPI_Isend(at(count), plane, MPI_FLOAT, after, 1, MPI_COMM_WORLD, &requests[3]);
        MPI_Waitall(4, requests, statuses);
    };
    for (const auto& [variant, call] : {Variant("weft", [&] { u.exchange(); }),
                                        Variant("MPI_Sendrecv", blocking), Variant("MPI_Isend", immediate)}) {
        for (const Index halo : {Index{0}, count + 1}) std::fill_n(at(halo), plane, -1.F);
        w.time(variant, call);
        w.check(variant, array_equal(u.with_halo(), w.part(u.with_halo().shape(), u.first() - 1)));
    }
}

/// Where each process's share of `extent` starts, and then the end.
std::vector<Index> cuts_of(Index extent, int processes) {
    std::vector<Index> cuts;
    for (Index k = 0; k <= processes; ++k)
        cuts.push_back(extent / processes * k + std::min(k, extent % processes));
    return cuts;
}

void time_reshard(const Workload& w) {
    const Grid u = w.grid({});
    const Grid v = reshard(u, 1);
    const auto expected = w.part(v.local().shape(), 0, v.first());
    w.time("weft", [&] { static_cast<void>(reshard(u, 1)); });
    w.check("weft", array_equal(v.local(), expected));

    // The usual way: pack each process's rows together, so that both sides of the call are contiguous.
    const auto plane_cuts = cuts_of(w.planes, w.processes), row_cuts = cuts_of(w.rows, w.processes);
    const Index planes = u.local().shape()[0], rows = v.local().shape()[1];
    std::vector<int> sent, sent_from, received, received_at;
    for (std::size_t k = 0; k + 1 < row_cuts.size(); ++k) {
        sent.push_back(static_cast<int>(planes * (row_cuts[k + 1] - row_cuts[k]) * w.columns));
        sent_from.push_back(static_cast<int>(planes * row_cuts[k] * w.columns));
        received.push_back(static_cast<int>((plane_cuts[k + 1] - plane_cuts[k]) * rows * w.columns));
        received_at.push_back(static_cast<int>(plane_cuts[k] * rows * w.columns));
    }
    Array<float, 3> packed(u.local().shape()), result(v.local().shape());
    const float* const source = u.local().data();
    w.time("MPI_Alltoallv", [&] {
        float* next = packed.data();
        for (std::size_t k = 0; k + 1 < row_cuts.size(); ++k) {
            for (Index plane = 0; plane < planes; ++plane) {
                next = std::copy_n(source + (plane * w.rows + row_cuts[k]) * w.columns,
                                   (row_cuts[k + 1] - row_cuts[k]) * w.columns, next);
            }
        }
        MPI_Alltoallv(packed.data(), sent.data(), sent_from.data(), MPI_FLOAT, result.data(), received.data(),
                      received_at.data(), MPI_FLOAT, MPI_COMM_WORLD);
    });
    w.check("MPI_Alltoallv", array_equal(result, expected));
}

/// The seven-point Laplacian of all but the faces of `u`, into the same part of `result`.
void laplacian(const ArrayView<float, 3>& u, const ArrayView<float, 3>& result) {
    const auto low = range(0, -2), inner = range(1, -1), high = range(2, none);
    slice(result, inner, inner, inner) = slice(u, low, inner, inner) + slice(u, high, inner, inner) +
                                         slice(u, inner, low, inner) + slice(u, inner, high, inner) +
                                         slice(u, inner, inner, low) + slice(u, inner, inner, high) -
                                         6 * slice(u, inner, inner, inner);
}

/// One process stands for a program without MPI: its halos are the fixed ends, and nothing is sent.
void time_stencil(const Workload& w, const char* variant) {
    Grid u = w.grid({.halo = 1}), result = u;
    w.time(variant, [&] {
        u.exchange();
        laplacian(u.with_halo(), result.with_halo());
    });
    // The first and the last plane are those that read the halos.
    const auto at = [&](Index plane, Index row, Index column) {
        return plane < 0 || plane == w.planes ? 0 : w.value(plane, row, column);
    };
    for (const Index k : {Index{0}, u.local().shape()[0] - 1}) {
        const Index p = u.first() + k;
        w.check(variant, result.local()(k, 1, 1) == at(p - 1, 1, 1) + at(p + 1, 1, 1) + at(p, 0, 1) +
                                                        at(p, 2, 1) + at(p, 1, 0) + at(p, 1, 2) -
                                                        6 * at(p, 1, 1));
    }
}

}  // namespace

int main(int argc, char** argv) {
    const std::map<std::string, void (*)(const Workload&)> kinds{
        {"exchange", time_exchange},
        {"reshard", time_reshard},
        {"laplacian", [](const Workload& w) { time_stencil(w, "weft"); }},
        {"one-process", [](const Workload& w) { time_stencil(w, "threads"); }}};
    if (argc != 6 || !kinds.contains(argv[2])) {
        std::cerr << "Run this through bench/run.py: ./run bench mpi\n";
        return 2;
    }
    const MpiSession session;
    Workload workload{argv[1], std::stol(argv[3]), std::stol(argv[4]), std::stol(argv[5]), session.process,
                      0};
    MPI_Comm_size(MPI_COMM_WORLD, &workload.processes);
    kinds.at(argv[2])(workload);
}
