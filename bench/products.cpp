// Weft's side of the dense, inline and sparse products.
#include "arrays.hpp"

namespace bench {
namespace {

template <std::size_t Rank, class T>
ArrayView<const T, Rank> factor(const Problem& p, std::size_t i) {
    const auto stored = input<Rank, T>(p, i);
    if constexpr (Rank > 1) {
        if (p.flag(i)) return matrix_transpose(stored);
    }
    return stored;
}

template <class T, std::size_t LeftRank, std::size_t RightRank>
void dense(Problem& p) {
    const auto a = factor<LeftRank, T>(p, 0);
    const auto b = factor<RightRank, T>(p, 1);
    time_assignment(p, [&] { return matmul(a, b); });
}

template <class F>
void linear(Problem& p, F activation) {
    const auto x = input<2>(p, 0), w = input<2>(p, 1);
    const auto b = input<1>(p, 2);
    time_assignment(p, [&] { return activation(matmul(x, w) + b); });
}

void inline4(Problem& p) {
    using Matrix = InlineTensor<float, 4, 4>;
    const auto count = static_cast<std::size_t>(p.sizes[0]);
    std::vector<Matrix> a(count), b(count), c(count), y(count);
    for (std::size_t i = 0; i < count; ++i) {
        std::copy_n(p.in(0) + 16 * i, 16, a[i].data());
        std::copy_n(p.in(1) + 16 * i, 16, b[i].data());
        std::copy_n(p.in(2) + 16 * i, 16, c[i].data());
    }
    p.time("weft", y[0].data(), [&] {
        for (std::size_t i = 0; i < count; ++i) y[i] = matmul(a[i], b[i]) + c[i];
    });
}

void sparse(Problem& p) {
    const auto list = [&]<class T>(const T* data) {
        return std::vector<T>(data, data + p.inputs[0].shape[0]);
    };
    const auto matrix = Csr<float>::from_triplets(shape(p.sizes[0], p.sizes[0]), list(p.in<Index>(0)),
                                                  list(p.in<Index>(1)), list(p.in(2)));
    const auto multiply = [&](const auto& x) {
        time_assignment(p, [&] { return matmul(p.flag(0) ? transpose(matrix) : matrix, x); });
    };
    p.sizes[2] == 1 ? multiply(input<1>(p, 3)) : multiply(input<2>(p, 3));
}

const bool added = solve({
    {"matmul", dense<float, 2, 2>},
    {"matmul_f64", dense<double, 2, 2>},
    {"gemv", dense<float, 2, 1>},
    {"bmm", dense<float, 3, 3>},
    {"linear_gelu", [](Problem& p) { linear(p, [](const auto& x) { return gelu_tanh(x); }); }},
    {"linear_relu", [](Problem& p) { linear(p, [](const auto& x) { return relu(x); }); }},
    {"inline4", inline4},
    {"banded", sparse},
    {"power_law", sparse},
});

}  // namespace
}  // namespace bench
