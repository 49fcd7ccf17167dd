// Times a call, for the examples that report their speed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>

/// The least of at least 7 runs that take at least `budget` milliseconds in all.
template <class F>
double best_milliseconds(F call, double budget) {
    double best = INFINITY;
    for (int run = 0; run < 7 || budget > 0; ++run) {
        const auto start = std::chrono::steady_clock::now();
        static_cast<void>(call());
        const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
        best = std::min(best, taken.count());
        budget -= taken.count();
    }
    return best;
}
