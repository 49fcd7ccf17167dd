// The heat equation in a periodic cube, on any number of processes, with the bits of one.
#include <iostream>
#include <weft/mpi.hpp>

#include "mpi_session.hpp"

using namespace weft;

/// One step for the planes `here`, given the planes before and after each.
auto step(const auto& before, const auto& here, const auto& after) {
    const auto beside = roll<1>(here, 1) + roll<1>(here, -1) + roll<2>(here, 1) + roll<2>(here, -1);
    return here + 0.1 * (before + after + beside - 6 * here);
}

int main() {
    const MpiSession session;
    constexpr Index side = 32, steps = 20;
    const auto start = random_uniform<double>(shape(side, side, side), 1);

    Sharded<double, 3> u(MPI_COMM_WORLD, start.shape(), {.axis = 0, .halo = 1, .periodic = true});
    const Index planes = u.local().shape()[0];
    u.local() = narrow<0>(start, u.first(), planes);
    Sharded<double, 3> next = u;
    for (Index k = 0; k < steps; ++k) {
        u.exchange();
        const auto padded = u.with_halo();
        next.local() = step(narrow<0>(padded, 0, planes), u.local(), narrow<0>(padded, 2, planes));
        swap(u, next);
    }

    Array<double, 3> alone = start;
    for (Index k = 0; k < steps; ++k) alone = step(roll<0>(alone, 1), alone, roll<0>(alone, -1));
    const bool same = array_equal(all_gather(u), alone);
    if (session.process == 0) std::cout << (same ? "the same bits" : "other bits") << " as on one process\n";
    return same ? 0 : 1;
}
