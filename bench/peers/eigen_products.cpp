// Eigen's side of the dense products.
#include "eigen.hpp"

namespace bench {
namespace {

const std::array<Eigen::IndexPair<Index>, 1> inner{{{1, 0}}};

template <class T>
void gemm(Problem& p) {
    const Index m = p.sizes[0], k = p.sizes[1], n = p.sizes[2];
    T *a = p.in<T>(0), *b = p.in<T>(1), *y = p.out<T>();
    p.time("tensor", y,
           [&] { tensor(y, m, n).device(pool()) = tensor(a, m, k).contract(tensor(b, k, n), inner); });
    p.time("core", y, [&] { matrix(y, m, n).noalias() = matrix(a, m, k) * matrix(b, k, n); });
}

void gemv(Problem& p) {
    const Index k = p.sizes[1];
    float *a = p.in(0), *x = p.in(1), *y = p.out();
    p.time("core+omp", y, [&] {
        share(p.sizes[0], [&](Index begin, Index length) {
            Eigen::VectorXf::Map(y + begin, length).noalias() =
                matrix(a + begin * k, length, k) * Eigen::VectorXf::Map(x, k);
        });
    });
}

template <int N>
void fixed_batch(Problem& p) {
    if (p.sizes != Sizes{p.sizes[0], N, N, N}) return;
    float *a = p.in(0), *b = p.in(1), *y = p.out();
    const auto at = [](float* data, Index i) { return Matrix<N, N>::MapAligned(data + i * N * N); };
    p.time("core+omp, fixed size", y, [&] {
        parallel(p.sizes[0], [=](Index i) { at(y, i).noalias() = at(a, i).lazyProduct(at(b, i)); });
    });
}

void batch(Problem& p) {
    const Index m = p.sizes[1], k = p.sizes[2], n = p.sizes[3];
    float *a = p.in(0), *b = p.in(1), *y = p.out();
    p.time("core+omp", y, [&] {
        parallel(p.sizes[0], [&](Index i) {
            matrix(y + i * m * n, m, n).noalias() = matrix(a + i * m * k, m, k) * matrix(b + i * k * n, k, n);
        });
    });
    fixed_batch<4>(p);
    fixed_batch<16>(p);
}

template <class F>
void linear(Problem& p, F activation) {
    const Index m = p.sizes[0], k = p.sizes[1], n = p.sizes[2];
    float *x = p.in(0), *w = p.in(1), *bias = p.in(2), *y = p.out();
    const auto finish = [&](float* values, Index column, Index length) {
        row(values, length) += row(bias + column, length);
        row(values, length) = activation(row(values, length));
    };
    // The contraction sees a row-major result as its column-major transpose.
    const auto kernel = [&](const auto& tile, const auto&, Index column, Index, Index columns, Index rows) {
        for (Index i = 0; i < rows; ++i) finish(&tile(0, i), column, columns);
    };
    p.time("tensor, output kernel", y, [&] {
        tensor(y, m, n).device(pool()) = tensor(x, m, k).contract(tensor(w, k, n), inner, kernel);
    });
    const Index panels = std::max<Index>(m / 256, 1);
    p.time("core+omp", y, [&] {
        parallel(panels, [&](Index i) {
            const Index begin = m * i / panels, rows = m * (i + 1) / panels - begin;
            matrix(y + begin * n, rows, n).noalias() = matrix(x + begin * k, rows, k) * matrix(w, k, n);
            for (Index j = begin; j < begin + rows; ++j) finish(y + j * n, 0, n);
        });
    });
}

const bool added = solve({
    {"matmul", gemm<float>},
    {"matmul_f64", gemm<double>},
    {"gemv", gemv},
    {"bmm", batch},
    {"linear_gelu", [](Problem& p) { linear(p, [](const auto& x) { return gelu(x); }); }},
    {"linear_relu", [](Problem& p) { linear(p, [](const auto& x) { return x.max(0.0f); }); }},
});

}  // namespace
}  // namespace bench
