// A workload with its inputs and expected result, which Weft and each C++ peer solve and time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace bench {

using Sizes = std::vector<long>;

inline long product(const Sizes& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), 1L, std::multiplies<>());
}

template <std::size_t Count, class T = long>
std::array<T, Count> first(const Sizes& sizes) {
    std::array<T, Count> result{};
    for (std::size_t i = 0; i != Count; ++i) result[i] = static_cast<T>(sizes.at(i));
    return result;
}

/// Zeroed, and on huge pages where the kernel agrees.
std::shared_ptr<void> allocate(std::size_t bytes);

/// A row of workloads.txt.
struct Workload {
    std::string name;
    std::string kind;
    Sizes sizes;
    Sizes options;

    bool flag(std::size_t i) const { return i < options.size() && options[i] != 0; }
};

struct Input {
    Sizes shape;
    std::shared_ptr<void> data;  // row-major
};

/// What an output holds before the call that is checked.
inline constexpr int unwritten = 77;

struct Problem : Workload {
    explicit Problem(const Workload& workload);

    std::vector<Input> inputs;
    Sizes shape;                           ///< Of the output.
    std::function<double(long)> expected;  ///< By flat position.
    double tolerance = 1e-5;
    double input_bytes = 0;
    double flops = 0;

    long size() const { return product(shape); }

    template <class T = float>
    T* in(std::size_t i) const {
        return static_cast<T*>(inputs.at(i).data.get());
    }

    /// An output for a library that does not allocate its own.
    template <class T = float>
    T* out() {
        if (!output_) output_ = allocate(sizeof(T) * static_cast<std::size_t>(size()));
        return static_cast<T*>(output_.get());
    }

    /// Checks what `call` writes to `output`, then times it and prints a line.
    template <class T, class F>
    void time(const char* variant, T* output, F call) const {
        std::fill_n(output, size(), T{unwritten});
        const auto repeat = [&](long calls) {
            for (long i = 0; i < calls; ++i) {
                call();
                asm volatile("" : : "r"(output) : "memory");
            }
        };
        measure(
            variant, repeat, [&](long i) { return static_cast<double>(output[i]); }, sizeof(T));
    }

    /// The same for a `result` that is read by flat position.
    void measure(const char* variant, const std::function<void(long)>& repeat,
                 const std::function<double(long)>& result, std::size_t element_size) const;

private:
    std::shared_ptr<void> output_;
};

using Solvers = std::map<std::string, std::function<void(Problem&)>>;

/// Adds to the kinds that this program runs. It returns a value so that it can initialise a static.
bool solve(Solvers solvers);

using Timer = double (*)(const std::function<void()>& call);

/// Takes the place of Google Benchmark, and returns a value for the same reason.
bool time_with(Timer timer);

}  // namespace bench
