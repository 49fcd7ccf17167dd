// Connects an example to check.py, which gives it the inputs of its NumPy original and compares the results.
#pragma once

#include <iostream>
#include <weft/weft.hpp>

#include "timing.hpp"

class Example {
public:
    Example(int argc, char** argv) : timed_(argc == 3) {
        if (argc < 2) {
            std::cerr << "Run this through NumPy: python3 docs/examples/check.py " << argv[0] << '\n';
            std::exit(2);
        }
        folder_ = argv[1];
    }

    template <std::size_t Rank, class T = float>
    weft::Array<T, Rank> input(const std::string& name) const {
        return weft::load_npy<T, Rank>(folder_ / (name + ".npy"));
    }

    /// Saves the tensor that `compute` returns, and prints its time if that is asked for.
    template <class F>
    void run(F compute) const {
        weft::save_npy(folder_ / "result.npy", compute());
        if (timed_) std::cout << best_milliseconds(compute, 400) << '\n';
    }

private:
    bool timed_;
    std::filesystem::path folder_;
};
