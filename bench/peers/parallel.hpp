// The hand-written OpenMP loops that the peers are given.
#pragma once

#include <omp.h>

#include "../problem.hpp"

namespace bench {

template <class F>
void parallel(long count, F body) {
#pragma omp parallel for schedule(static)
    for (long i = 0; i < count; ++i) body(i);
}

/// Calls `body(begin, length)` on each thread's share of `count`.
template <class F>
void share(long count, F body) {
#pragma omp parallel
    {
        const long thread = omp_get_thread_num(), threads = omp_get_num_threads();
        const long begin = count * thread / threads;
        body(begin, count * (thread + 1) / threads - begin);
    }
}

}  // namespace bench
