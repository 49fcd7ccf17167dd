// OpenBLAS's side of the products.
#include <cblas.h>

#include "parallel.hpp"

namespace bench {
namespace {

CBLAS_TRANSPOSE layout(const Problem& p, std::size_t i) { return p.flag(i) ? CblasTrans : CblasNoTrans; }
int leading(const Problem& p, std::size_t i) { return static_cast<int>(p.inputs[i].shape.back()); }

void gemv(Problem& p) {
    const auto [rows, columns] = first<2, int>(p.inputs[0].shape);
    float *a = p.in(0), *x = p.in(1), *y = p.out();
    p.time("gemv", y,
           [&] { cblas_sgemv(CblasRowMajor, layout(p, 0), rows, columns, 1, a, columns, x, 1, 0, y, 1); });
}

template <class T, auto Gemm>
void gemm(Problem& p) {
    const auto [m, k, n] = first<3, int>({p.sizes.end() - 3, p.sizes.end()});
    const long batch = p.size() / m / n;
    T *a = p.in<T>(0), *b = p.in<T>(1), *y = p.out<T>();
    const auto multiply = [&](long i) {
        Gemm(CblasRowMajor, layout(p, 0), layout(p, 1), m, n, k, 1, a + i * m * k, leading(p, 0),
             b + i * k * n, leading(p, 1), 0, y + i * m * n, n);
    };
    // The threads share out a batch, or else one product.
    openblas_set_num_threads(batch > 1 ? 1 : omp_get_max_threads());
    p.time("gemm", y, [&] { batch > 1 ? parallel(batch, multiply) : multiply(0); });
}

const bool added = solve({
    {"matmul", gemm<float, cblas_sgemm>},
    {"matmul_f64", gemm<double, cblas_dgemm>},
    {"bmm", gemm<float, cblas_sgemm>},
    {"gemv", gemv},
});

}  // namespace
}  // namespace bench
