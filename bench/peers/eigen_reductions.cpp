// Eigen's side of the reductions and the fused chains.
#include "eigen.hpp"

namespace bench {
namespace {

void softmax_row(float* x, float* y, Index n) {
    row(y, n) = (row(x, n) - row(x, n).maxCoeff()).exp();
    row(y, n) *= 1 / row(y, n).sum();
}

template <class F>
void by_rows(Problem& p, F body) {
    const Index n = p.sizes[1];
    float *x = p.in(0), *y = p.out();
    p.time("core+omp", y, [&] { parallel(p.sizes[0], [&](Index i) { body(x + i * n, y + i * n, n); }); });
}

void layer_norm(Problem& p) {
    by_rows(p, [gain = p.in(1), bias = p.in(2)](float* x, float* y, Index n) {
        const float mean = row(x, n).mean(),
                    scale = 1 / std::sqrt((row(x, n) - mean).square().mean() + 1e-5f);
        row(y, n) = (row(x, n) - mean) * scale * row(gain, n) + row(bias, n);
    });
}

void attention(Problem& p) {
    const Index n = p.sizes[1], d = p.sizes[2];
    float* const y = p.out();
    p.time("core+omp", y, [&] {
        parallel(p.sizes[0], [&](Index i) {
            const auto head = [&](float* data) { return matrix(data + i * n * d, n, d); };
            Matrix<> scores = 0.125f * head(p.in(0)) * head(p.in(1)).transpose();
            for (Index j = 0; j < n; ++j) softmax_row(&scores(j, 0), &scores(j, 0), n);
            head(y).noalias() = scores * head(p.in(2));
        });
    });
}

void sum_all(Problem& p) {
    const Index n = product(p.sizes);
    float *x = p.in(0), *y = p.out();
    Eigen::ArrayXf parts(omp_get_max_threads());
    p.time("tensor", y, [&] { tensor(y).device(pool()) = tensor(x, n).sum(); });
    p.time("core+omp", y, [&] {
        share(n,
              [&](Index begin, Index length) { parts[omp_get_thread_num()] = row(x + begin, length).sum(); });
        *y = parts.sum();
    });
}

void sum_rows(Problem& p) {
    const Index m = p.sizes[0], n = p.sizes[1];
    float *x = p.in(0), *y = p.out();
    p.time("tensor", y, [&] { tensor(y, m).device(pool()) = tensor(x, m, n).sum(list(fixed<1>)); });
    p.time("core+omp", y, [&] { parallel(m, [&](Index i) { y[i] = row(x + i * n, n).sum(); }); });
}

void sum_columns(Problem& p) {
    const Index m = p.sizes[0], n = p.sizes[1];
    float *x = p.in(0), *y = p.out();
    Matrix<> parts(omp_get_max_threads(), n);
    p.time("tensor", y, [&] { tensor(y, n).device(pool()) = tensor(x, m, n).sum(list(fixed<0>)); });
    p.time("core+omp", y, [&] {
        share(m, [&](Index begin, Index length) {
            auto part = row(&parts(omp_get_thread_num(), 0), n).setZero();
            for (Index i = begin; i < begin + length; ++i) part += row(x + i * n, n);
        });
        row(y, n) = parts.colwise().sum();
    });
}

/// `Features` is `Dynamic`, or the width that an expert would compile in.
template <int Features>
void nearest(Problem& p) {
    using Points = Eigen::Map<Matrix<Dynamic, Features>>;
    const Points x(p.in(0), p.sizes[0], p.sizes[1]), centres(p.in(1), p.sizes[2], p.sizes[1]);
    Index* const y = p.out<Index>();
    p.time("core+omp", y, [&] {
        parallel(x.rows(),
                 [&](Index i) { (centres.rowwise() - x.row(i)).rowwise().squaredNorm().minCoeff(y + i); });
    });
}

const bool added = solve({
    {"softmax", [](Problem& p) { by_rows(p, softmax_row); }},
    {"layernorm", layer_norm},
    {"attention", attention},
    {"sum_all", sum_all},
    {"sum_rows", sum_rows},
    {"sum_cols", sum_columns},
    {"nearest", [](Problem& p) { p.sizes[1] == 32 ? nearest<32>(p) : nearest<Dynamic>(p); }},
});

}  // namespace
}  // namespace bench
