// What the machine can do at best: its bandwidth for a working set, and its peak rate of FMA.
#ifdef __AVX__
#include <immintrin.h>
#endif

#include "parallel.hpp"

namespace bench {
namespace {

#if defined(__AVX512F__)
constexpr long vector_bytes = 64;
#elif defined(__AVX__)
constexpr long vector_bytes = 32;
#else
constexpr long vector_bytes = 16;
#endif

template <class T>
using Vector [[gnu::vector_size(vector_bytes)]] = T;
using Floats = Vector<float>;

void store_past_cache(Floats* to, Floats value) {
#if defined(__AVX512F__)
    _mm512_stream_ps(reinterpret_cast<float*>(to), value);
#elif defined(__AVX__)
    _mm256_stream_ps(reinterpret_cast<float*>(to), value);
#else
    *to = value;
#endif
}

/// Reads eight streams at once, which keeps more misses in flight than one.
float total(const Floats* x, long count) {
    Floats sums[8] = {};
    const long length = count / 8;
    for (long i = 0; i < length; ++i)
        for (long j = 0; j < 8; ++j) sums[j] += x[j * length + i];
    Floats sum = std::accumulate(x + 8 * length, x + count, std::accumulate(sums, sums + 8, Floats{}));
    return std::accumulate(&sum[0], &sum[0] + vector_bytes / 4, 0.0f);
}

void stream(Problem& p) {
    const long n = p.sizes[0], count = n * 4 / vector_bytes;
    float* const x = p.in(0);
    Floats *from = p.in<Floats>(0), *to = from + count / 2;

    p.expected = [sum = std::accumulate(x, x + n, 0.0)](long) { return sum; };
    p.tolerance = 1e-7 * static_cast<double>(n);
    std::vector<float> parts(omp_get_max_threads());
    float sum = 0;
    p.time("read, one thread", &sum, [&] { sum = total(from, count); });
    p.time("read", &sum, [&] {
        share(count,
              [&](long begin, long length) { parts[omp_get_thread_num()] = total(from + begin, length); });
        sum = std::accumulate(parts.begin(), parts.end(), 0.0f);
    });

    p.shape = {n / 2};
    p.input_bytes /= 2;
    p.expected = [x](long i) { return -x[i]; };
    p.tolerance = 0;
    const auto copy = [&](const char* variant, auto store) {
        p.time(variant, x + n / 2, [&] {
            share(count / 2, [&](long begin, long length) {
                for (long i = begin; i < begin + length; ++i) store(to + i, -from[i]);
            });
        });
    };
    copy("copy", [](Floats* at, Floats value) { *at = value; });
    copy("copy past the cache", [](Floats* at, Floats value) { store_past_cache(at, value); });
}

template <class T>
void fma(Problem& p) {
    constexpr long chains = 12;  // more than the units times their latency, and fewer than the registers
    const long steps = p.sizes[0], threads = omp_get_max_threads();
    p.shape = {threads};
    p.flops = 2.0 * static_cast<double>(threads * steps * chains * vector_bytes / sizeof(T));
    p.expected = [](long) { return 2.0 * chains; };  // each chain settles at 2
    const float* const x = p.in(0);
    T* const y = p.out<T>();
    p.time("fma", y, [&] {
        parallel(threads, [&](long thread) {
            Vector<T> values[chains];
            for (long j = 0; j < chains; ++j) values[j] = Vector<T>{} + T{x[j]};
            for (long i = 0; i < steps; ++i) {
#pragma GCC unroll 12
                for (auto& value : values) value = value * T{0.5} + T{1};
            }
            Vector<T> sum{};
            for (const auto& value : values) sum += value;
            y[thread] = sum[thread % static_cast<long>(vector_bytes / sizeof(T))];
        });
    });
}

const bool added = solve({{"stream", stream}, {"fma", fma<float>}, {"fma_f64", fma<double>}});

}  // namespace
}  // namespace bench
