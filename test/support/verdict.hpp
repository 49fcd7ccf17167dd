// Compares results with the oracle's, and says where they first differ.
#pragma once

#include <iosfwd>

#include "support/oracle.hpp"

namespace support {

/// The outcome of a check. Catch2 prints the `reason` of one that fails.
struct Verdict {
    bool passed = true;
    std::string reason;

    explicit operator bool() const { return passed; }
};

std::ostream& operator<<(std::ostream& out, const Verdict& verdict);

/// Allows an error of `absolute + relative * |expected|`.
struct Tolerance {
    double relative = 0;
    double absolute = 0;
};

Verdict compare(const oracle::Plain& actual, const oracle::Plain& expected, Tolerance tolerance);

/// Runs `work` in an arena of that many threads, however few processors there are.
void on_threads(int count, const std::function<void()>& work);

/// Runs `work`, which must not throw, on a thread that can use only so many bytes of stack.
void on_stack_of(std::size_t bytes, const std::function<void()>& work);

/// Compares what `compute` gives, with and without fusion, and its bits on 1, 2 and 7 threads.
Verdict compare_every_way(const std::function<oracle::Plain()>& compute, const oracle::Plain& expected,
                          Tolerance tolerance = {});

}  // namespace support
