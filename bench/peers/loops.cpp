// The obvious hand-written loop for each kind of workload in the sweep for cliffs, and for stencils.
#include "../problem.hpp"

namespace bench {
namespace {

/// The loop's arguments are copies, so that the compiler keeps them in registers.
template <class T = float, class F, class... Extents>
void time_loop(Problem& p, F loop, Extents... extents) {
    T *x = p.in<T>(0), *y = p.out<T>();
    p.time("loop", y, [=] { loop(x, y, extents...); });
}

void add(Problem& p) {
    const auto loop = [b = p.in(1)](const float* a, float* y, long n) {
        for (long i = 0; i < n; ++i) y[i] = a[i] + b[i];
    };
    time_loop(p, loop, p.size());
}

void normalise(Problem& p) {
    const auto loop = [m = p.in(1), s = p.in(2)](const float* x, float* y, long rows, long n) {
        for (long i = 0; i < rows; ++i)
            for (long j = 0; j < n; ++j) y[i * n + j] = (x[i * n + j] - m[j]) * s[j];
    };
    time_loop(p, loop, p.size() / p.sizes[3], p.sizes[3]);
}

template <class T>
void transposition(Problem& p) {
    using Four = std::array<long, 4>;
    Four extents{1, 1, 1, 1}, strides{};
    const std::size_t missing = 4 - p.sizes.size();
    for (std::size_t axis = 0; axis < p.sizes.size(); ++axis) {
        extents[missing + axis] = p.shape[axis];
        strides[missing + axis] = product({p.sizes.begin() + p.options[axis] + 1, p.sizes.end()});
    }
    const auto loop = [](const T* x, T* y, Four n, Four s) {
        for (long i = 0; i < n[0]; ++i)
            for (long j = 0; j < n[1]; ++j)
                for (long k = 0; k < n[2]; ++k)
                    for (long l = 0; l < n[3]; ++l) *y++ = x[i * s[0] + j * s[1] + k * s[2] + l * s[3]];
    };
    time_loop<T>(p, loop, extents, strides);
}

void strided(Problem& p) {
    const auto [rows, columns] = first<2>(p.inputs[0].shape);
    const long start = (p.options[0] < 0 ? (rows - 1) * columns : 0) + (p.options[1] < 0 ? columns - 1 : 0);
    const auto loop = [start](const float* x, float* y, long m, long n, long down, long across) {
        for (long i = 0; i < m; ++i)
            for (long j = 0; j < n; ++j) y[i * n + j] = 2 * x[start + i * down + j * across];
    };
    time_loop(p, loop, p.sizes[0], p.sizes[1], p.options[0] * columns, p.options[1]);
}

void sum_rows(const float* x, float* y, long m, long n) {
    for (long i = 0; i < m; ++i) {
        float total = 0;
        for (long j = 0; j < n; ++j) total += x[i * n + j];
        y[i] = total;
    }
}

void sum_columns(const float* x, float* y, long m, long n) {
    std::fill_n(y, n, 0.0f);
    for (long i = 0; i < m; ++i)
        for (long j = 0; j < n; ++j) y[j] += x[i * n + j];
}

void stencil(const float* u, float* y, long m, long n) {
    for (long i = 1; i < m - 1; ++i) {
        for (const float* at = u + i * n + 1; at < u + i * n + n - 1; ++at)
            *y++ = *at + 0.1f * (at[-n] + at[n] + at[-1] + at[1] - 4 * *at);
    }
}

void stencil3(const float* u, float* y, long n) {
    for (long i = 1; i < n - 1; ++i) {
        for (long j = 1; j < n - 1; ++j) {
            for (const float *at = u + (i * n + j) * n + 1, *end = at + n - 2; at < end; ++at)
                *y++ = *at + 0.1f * (at[-n * n] + at[n * n] + at[-n] + at[n] + at[-1] + at[1] - 6 * *at);
        }
    }
}

const bool added = solve({
    {"stencil", [](Problem& p) { time_loop(p, stencil, p.sizes[0], p.sizes[1]); }},
    {"stencil3", [](Problem& p) { time_loop(p, stencil3, p.sizes[0]); }},
    {"add", add},
    {"norm_last", normalise},
    {"transpose", transposition<float>},
    {"transpose_u8", transposition<std::uint8_t>},
    {"transpose_i16", transposition<std::int16_t>},
    {"transpose_f64", transposition<double>},
    {"strided", strided},
    {"sum_all", [](Problem& p) { time_loop(p, sum_rows, 1L, product(p.sizes)); }},
    {"sum_rows", [](Problem& p) { time_loop(p, sum_rows, p.sizes[0], p.sizes[1]); }},
    {"sum_cols", [](Problem& p) { time_loop(p, sum_columns, p.sizes[0], p.sizes[1]); }},
});

}  // namespace
}  // namespace bench
