// Eigen's side of the smallest workloads, which is built with the same flags as Weft's.
#include <Eigen/Core>

#include "../problem.hpp"

namespace bench {
namespace {

void inline4(Problem& p) {
    using Matrix = Eigen::Matrix<float, 4, 4, Eigen::RowMajor>;
    const long count = p.sizes[0];
    std::vector<Matrix> a, b, c, y(count);
    for (long i = 0; i < count; ++i) {
        a.emplace_back(p.in(0) + 16 * i);
        b.emplace_back(p.in(1) + 16 * i);
        c.emplace_back(p.in(2) + 16 * i);
    }
    p.time("core", y[0].data(), [&] {
        for (long i = 0; i < count; ++i) y[i].noalias() = a[i] * b[i] + c[i];
    });
}

void add(Problem& p) {
    Eigen::ArrayXf a = Eigen::ArrayXf::Map(p.in(0), p.size()), b = Eigen::ArrayXf::Map(p.in(1), p.size()),
                   y = a;
    p.time("core", y.data(), [&] { y = a + b; });
}

const bool added = solve({{"inline4", inline4}, {"add", add}});

}  // namespace
}  // namespace bench
