// For timing the compiler: the fused product of expressions.cpp in Eigen's Tensor module, also on threads.
#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

using Matrix = Eigen::Tensor<float, 2, Eigen::RowMajor>;

void layer(Matrix& y, const Matrix& x, const Matrix& w, const Matrix& b,
           const Eigen::ThreadPoolDevice& pool) {
    const std::array<Eigen::IndexPair<Eigen::Index>, 1> inner{{{1, 0}}};
    y.device(pool) =
        (x.contract(w, inner) + b.broadcast(std::array<Eigen::Index, 2>{x.dimension(0), 1})).cwiseMax(0.0f);
}
