// Eigen's side of the sparse products, which it runs in parallel for a row-major matrix.
#include <Eigen/SparseCore>

#include "../problem.hpp"

namespace bench {
namespace {

template <class Dense>
void multiply(Problem& p) {
    // A transposed matrix is stored that way beforehand, as Weft does on first use.
    const std::int64_t *rows = p.in<std::int64_t>(p.flag(0)), *columns = p.in<std::int64_t>(!p.flag(0));
    std::vector<Eigen::Triplet<float>> entries;
    for (long k = 0; k < p.inputs[0].shape[0]; ++k) entries.emplace_back(rows[k], columns[k], p.in(2)[k]);
    Eigen::SparseMatrix<float, Eigen::RowMajor> a(p.sizes[0], p.sizes[0]);
    a.setFromTriplets(entries.begin(), entries.end());
    Eigen::Map<Dense> x(p.in(3), p.shape[0], p.shape[1]), y(p.out(), p.shape[0], p.shape[1]);
    p.time("sparse", y.data(), [&] { y.noalias() = a * x; });
}

void sparse(Problem& p) {
    using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    p.sizes[2] == 1 ? multiply<Eigen::VectorXf>(p) : multiply<Rows>(p);
}

const bool added = solve({{"banded", sparse}, {"power_law", sparse}});

}  // namespace
}  // namespace bench
